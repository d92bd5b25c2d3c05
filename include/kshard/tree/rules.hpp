#pragma once

// Shardings from the names of axes. Nothing here communicates.

#include <kshard/tree/abstract.hpp>

namespace kshard {

/// Says which mesh axes cut the array axes of each name. Other array axes stay whole.
class Rules {
 public:
  using Rule = std::pair<std::string, SpecEntry>;

  /// A name goes to the mesh axis of the same name, if there is one.
  Rules() = default;

  /// Only these rules hold, as in `Rules{{"batch", "x"}, {"hidden", axes("y", "z")}}`. Throws if a name has two.
  Rules(std::initializer_list<Rule> rules) : Rules(std::vector<Rule>(rules)) {}
  explicit Rules(std::vector<Rule> rules);

  /// Throws if two axes would go to one mesh axis, or a rule for one of them names an axis that the mesh lacks.
  Sharding sharding(const AxisNames& names, const Mesh& mesh) const;

  /// Throws if any rule names an axis that the mesh lacks.
  void expect_on(const Mesh& mesh) const;

 private:
  SpecEntry entry_for(const std::string& name, const Mesh& mesh) const;

  std::optional<std::vector<Rule>> rules_;
};

/// What becomes of a leaf none of whose axes has a name.
enum class Unnamed { refuse, ignore };

/// A leaf without a sharding leaves its array as it is. Where a tree of arrays has a branch, it may have one leaf for
/// all of that branch.
using ShardingTree = BasicTree<std::optional<Sharding>>;

/// The sharding of each leaf by its names, and none for one that is ignored. An `Error` gives the leaf's path.
ShardingTree shardings(const AbstractTree& tree, const Mesh& mesh, const Rules& rules = {},
                       Unnamed unnamed = Unnamed::refuse);
ShardingTree shardings(const Tree& tree, const Mesh& mesh, const Rules& rules = {}, Unnamed unnamed = Unnamed::refuse);

/// The same tree with these shardings. Throws if the paths do not match, or a sharding does not suit its leaf.
AbstractTree with_shardings(const AbstractTree& tree, const ShardingTree& shardings);

}  // namespace kshard
