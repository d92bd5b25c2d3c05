#include "tree/leaves.hpp"

#include <kshard/tree/rules.hpp>

#include <map>

namespace kshard {

using detail::fail;

Rules::Rules(std::vector<Rule> rules) : rules_(std::move(rules)) {
  for (auto rule = rules_->begin(); rule != rules_->end(); ++rule) {
    const auto has_same_name = [&](const Rule& other) { return other.first == rule->first; };
    if (rule->first.empty()) fail("Rules: a rule needs the name of an axis");
    if (std::any_of(rules_->begin(), rule, has_same_name)) fail("Rules: there are two rules for '{}'", rule->first);
  }
}

SpecEntry Rules::entry_for(const std::string& name, const Mesh& mesh) const {
  if (!rules_) {
    const std::vector<MeshAxis>& axes = mesh.grid().axes();
    const bool is_there = std::any_of(axes.begin(), axes.end(), [&](const MeshAxis& a) { return a.name == name; });
    return is_there ? SpecEntry(name) : SpecEntry();
  }
  const auto rule = std::find_if(rules_->begin(), rules_->end(), [&](const Rule& r) { return r.first == name; });
  if (rule == rules_->end()) return none;
  for (const std::string& axis : rule->second.names) {
    detail::in_call(fmt::format("the rule for '{}'", name), [&] { mesh.grid().axis(axis); });
  }
  return rule->second;
}

Sharding Rules::sharding(const AxisNames& names, const Mesh& mesh) const {
  std::vector<SpecEntry> entries;
  std::map<std::string, std::string> user_of;
  for (const std::string& name : names) {
    entries.push_back(entry_for(name, mesh));
    for (const std::string& axis : entries.back().names) {
      const auto [user, is_first] = user_of.emplace(axis, name);
      if (!is_first)
        fail("axes '{}' and '{}' both go to mesh axis '{}', which can cut only one", user->second, name, axis);
    }
  }
  return {mesh, PartitionSpec(std::move(entries))};
}

void Rules::expect_on(const Mesh& mesh) const {
  if (!rules_) return;
  for (const Rule& rule : *rules_) entry_for(rule.first, mesh);
}

ShardingTree shardings(const AbstractTree& tree, const Mesh& mesh, const Rules& rules, Unnamed unnamed) {
  ShardingTree result =
      detail::map_leaves("shardings", tree, [&](const AbstractArray& leaf) -> std::optional<Sharding> {
        if (std::any_of(leaf.names.begin(), leaf.names.end(), [](const std::string& name) { return !name.empty(); })) {
          return rules.sharding(leaf.names, mesh);
        }
        if (unnamed == Unnamed::refuse) fail("none of its axes has a name; name them, or pass Unnamed::ignore");
        return std::nullopt;
      });
  detail::in_call("shardings", [&] { rules.expect_on(mesh); });
  return result;
}

ShardingTree shardings(const Tree& tree, const Mesh& mesh, const Rules& rules, Unnamed unnamed) {
  return shardings(abstract(tree), mesh, rules, unnamed);
}

AbstractTree with_shardings(const AbstractTree& tree, const ShardingTree& shardings) {
  for (const std::string& path : shardings.paths()) {
    if (!tree.contains(path)) detail::in_call("the arrays do not match the shardings", [&] { tree.at(path); });
  }
  return tree.map([&](const std::string& path, AbstractArray leaf) {
    const auto covers = [&](const std::string& other) { return detail::is_within(path, other); };
    const auto found = std::find_if(shardings.paths().begin(), shardings.paths().end(), covers);
    if (found == shardings.paths().end()) {
      detail::in_call("the shardings do not match the arrays", [&] { shardings.at(path); });
    }
    if (const std::optional<Sharding>& sharding = shardings.at(*found)) leaf.sharding = sharding;
    detail::in_call(fmt::format("leaf '{}'", path), [&] { bytes_per_rank(leaf); });
    return leaf;
  });
}

}  // namespace kshard
