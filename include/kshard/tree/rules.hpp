#pragma once

// Shardings from the names of axes. Nothing here communicates.

#include <kshard/tree/abstract.hpp>

namespace kshard {

/// Says which mesh axes cut the array axes of each name. Other array axes stay whole.
class Rules {
 public:
  /// The name of an array axis, and the mesh axes that cut it.
  using Rule = std::pair<std::string, SpecEntry>;

  /// A name goes to the mesh axis of the same name, if there is one.
  Rules() = default;

  /// Only these rules hold, as in `Rules{{"batch", "x"}, {"hidden", axes("y", "z")}}`. Throws if a name has two.
  /// @param rules At most one for each name.
  Rules(std::initializer_list<Rule> rules) : Rules(std::vector<Rule>(rules)) {}

  /// The same, from a list that is made at run time. An empty one leaves every axis whole.
  /// @param rules At most one for each name.
  explicit Rules(std::vector<Rule> rules);

  /// The sharding of an array with these names. Throws if two axes would go to one mesh axis, or a rule for one of them
  /// names an axis that the mesh lacks.
  /// @param names One for each axis of the array.
  /// @param mesh The ranks.
  Sharding sharding(const AxisNames& names, const Mesh& mesh) const;

  /// Throws if any rule names an axis that the mesh lacks.
  /// @param mesh The one that the rules are meant for.
  void expect_on(const Mesh& mesh) const;

 private:
  friend std::string to_string(const Rules& rules);

  SpecEntry entry_for(const std::string& name, const Mesh& mesh) const;

  std::optional<std::vector<Rule>> rules_;
};

/// As in "Rules{"batch": x}".
/// @param rules What to describe.
std::string to_string(const Rules& rules);  // NOLINT(readability-redundant-declaration)

/// What becomes of a leaf none of whose axes has a name: it is an `Error`, or it gets no sharding.
enum class Unnamed { refuse, ignore };

/// Its name in the code.
/// @param unnamed What to describe.
std::string to_string(Unnamed unnamed);

/// A leaf without a sharding leaves its array as it is. Where a tree of arrays has a branch, it may have one leaf for
/// all of that branch.
using ShardingTree = BasicTree<std::optional<Sharding>>;

/// A line for each leaf.
/// @param tree What to describe.
std::string to_string(const ShardingTree& tree);

/// The sharding of each leaf by its names, and none for one that is ignored. An `Error` gives the leaf's path.
/// @param tree The leaves, with their names.
/// @param mesh The ranks.
/// @param rules Which mesh axes cut which names; by default those of the same name.
/// @param unnamed Whether a leaf without any name is an `Error`.
ShardingTree shardings(const AbstractTree& tree, const Mesh& mesh, const Rules& rules = {},
                       Unnamed unnamed = Unnamed::refuse);

/// The same for arrays that exist, whatever shardings they have now.
/// @param tree The leaves, with their names.
/// @param mesh The ranks.
/// @param rules Which mesh axes cut which names; by default those of the same name.
/// @param unnamed Whether a leaf without any name is an `Error`.
ShardingTree shardings(const Tree& tree, const Mesh& mesh, const Rules& rules = {}, Unnamed unnamed = Unnamed::refuse);

/// The same tree with these shardings. Throws if the paths do not match, or a sharding does not suit its leaf.
/// @param tree A leaf that is given no sharding keeps its own.
/// @param shardings One entry for each leaf, or for a branch above it.
AbstractTree with_shardings(const AbstractTree& tree, const ShardingTree& shardings);

}  // namespace kshard
