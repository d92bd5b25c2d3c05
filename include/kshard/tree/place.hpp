#pragma once

// Resharding whole trees. All are collective, check every leaf before they move any, and keep names and ghost widths.
// An array that has moved has zeros in its ghosts.

#include <kshard/tree/rules.hpp>

namespace kshard {

/// New arrays on these shardings. Only a leaf without a sharding is not copied. Collective.
/// @param tree The arrays, which stay as they are.
/// @param shardings One entry for each leaf, or for a branch above it.
Tree device_put(const Tree& tree, const ShardingTree& shardings);

/// New arrays, all on one sharding. Collective.
/// @param tree The arrays, which stay as they are.
/// @param of_every_leaf It must suit every shape.
Tree device_put(const Tree& tree, const Sharding& of_every_leaf);

/// New arrays on the shardings that their names give. A leaf that is ignored is not copied. Collective.
/// @param tree The arrays, which stay as they are.
/// @param mesh The ranks.
/// @param rules Which mesh axes cut which names; by default those of the same name.
/// @param unnamed Whether a leaf without any name is an `Error`.
Tree device_put(const Tree& tree, const Mesh& mesh, const Rules& rules = {}, Unnamed unnamed = Unnamed::refuse);

/// As `device_put`, but an array that already has the right box on every rank shares its memory with the result.
/// Collective.
/// @param tree The arrays, which stay as they are.
/// @param shardings One entry for each leaf, or for a branch above it.
Tree constrain(const Tree& tree, const ShardingTree& shardings);

/// `constrain` to one sharding. Collective.
/// @param tree The arrays, which stay as they are.
/// @param of_every_leaf It must suit every shape.
Tree constrain(const Tree& tree, const Sharding& of_every_leaf);

/// `constrain` to the shardings that the names give. Collective.
/// @param tree The arrays, which stay as they are.
/// @param mesh The ranks.
/// @param rules Which mesh axes cut which names; by default those of the same name.
/// @param unnamed Whether a leaf without any name is an `Error`.
Tree constrain(const Tree& tree, const Mesh& mesh, const Rules& rules = {}, Unnamed unnamed = Unnamed::refuse);

/// One array on a sharding: the same memory if every rank has the right box, and otherwise a copy. Collective.
/// @param array It stays as it is.
/// @param sharding Over the same processes.
template <class T, int Rank>
Array<T, Rank> constrain(const Array<T, Rank>& array, const Sharding& sharding) {
  return Array<T, Rank>(constrain(Tree{{"array", array.erased()}}, sharding).at("array"));
}

/// The same, on the sharding that its names give. Collective.
/// @param array Throws if none of its axes has a name.
/// @param mesh The ranks.
/// @param rules Which mesh axes cut which names; by default those of the same name.
template <class T, int Rank>
Array<T, Rank> constrain(const Array<T, Rank>& array, const Mesh& mesh, const Rules& rules = {}) {
  return Array<T, Rank>(constrain(Tree{{"array", array.erased()}}, mesh, rules).at("array"));
}

}  // namespace kshard
