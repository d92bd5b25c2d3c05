// The texts that `<<` writes.

#include "layout/record.hpp"

#include <kshard/tree/abstract.hpp>
#include <kshard/tree/initialize.hpp>
#include <kshard/tree/rules.hpp>

namespace kshard {

std::string to_string(const AbstractArray& array) {
  return detail::record("AbstractArray", {"type", "shape", "names", "sharding", "ghosts"}, array.type, array.shape,
                        array.names, array.sharding, array.ghosts);
}

std::string to_string(const Rules& rules) {
  return rules.rules_ ? "Rules{" + detail::FieldText::list(*rules.rules_) + '}' : "Rules()";
}

std::string to_string(Unnamed unnamed) { return detail::enumerator(unnamed, {"refuse", "ignore"}); }

std::string to_string(const ShardingTree& tree) {
  std::string text;
  tree.visit([&](const std::string& path, const auto& sharding) {
    text += path + ": " + detail::FieldText::of(sharding) + '\n';
  });
  return text;
}

std::string to_string(const ParameterTree& tree) {
  return to_string(tree.map([](const std::string& /*path*/, const Parameter& parameter) { return parameter.array; }));
}

}  // namespace kshard

namespace kshard::init {

std::string to_string(Distribution distribution) { return detail::enumerator(distribution, {"normal", "uniform"}); }

}  // namespace kshard::init
