#pragma once

// Resharding whole trees. All are collective, check every leaf before they move any, and keep names and ghost widths.
// An array that has moved has zeros in its ghosts.

#include <kshard/tree/rules.hpp>

namespace kshard {

/// New arrays on these shardings, or on those that the names give. Only a leaf without a sharding is not copied.
Tree device_put(const Tree& tree, const ShardingTree& shardings);
Tree device_put(const Tree& tree, const Sharding& of_every_leaf);
Tree device_put(const Tree& tree, const Mesh& mesh, const Rules& rules = {}, Unnamed unnamed = Unnamed::refuse);

/// The same, but an array that already has the right box on every rank shares its memory with the result.
Tree constrain(const Tree& tree, const ShardingTree& shardings);
Tree constrain(const Tree& tree, const Sharding& of_every_leaf);
Tree constrain(const Tree& tree, const Mesh& mesh, const Rules& rules = {}, Unnamed unnamed = Unnamed::refuse);

template <class T, int Rank>
Array<T, Rank> constrain(const Array<T, Rank>& array, const Sharding& sharding) {
  return Array<T, Rank>(constrain(Tree{{"array", array.erased()}}, sharding).at("array"));
}

template <class T, int Rank>
Array<T, Rank> constrain(const Array<T, Rank>& array, const Mesh& mesh, const Rules& rules = {}) {
  return Array<T, Rank>(constrain(Tree{{"array", array.erased()}}, mesh, rules).at("array"));
}

}  // namespace kshard
