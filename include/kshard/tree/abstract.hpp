#pragma once

// Arrays and trees without their memory, for planning it. Only `zeros` communicates.

#include <kshard/tree/tree.hpp>

#include <iosfwd>

namespace kshard {

/// JAX's ShapeDtypeStruct, with axis names and ghosts.
struct AbstractArray {
  ElementType type;                       ///< Of its elements.
  Dims shape;                             ///< The global extents.
  AxisNames names = {};                   ///< One for each axis, or none.
  std::optional<Sharding> sharding = {};  ///< Empty until it is decided.
  Ghosts ghosts = {};                     ///< By default there are none.
};

/// Its members, by name.
/// @param array What to describe.
std::string to_string(const AbstractArray& array);

/// The description of a `Tree`, without its memory.
using AbstractTree = BasicTree<AbstractArray>;

/// As in `abstract<float>({512, 64}, {"vocabulary", "embedding"})`.
/// @param shape The global extents.
/// @param names One for each axis, or none.
/// @param sharding How it is cut, if that is decided.
/// @param ghosts Their widths.
template <class T>
AbstractArray abstract(const Dims& shape, AxisNames names = {}, std::optional<Sharding> sharding = {},
                       const Ghosts& ghosts = {}) {
  return {element_type<T>(), shape, std::move(names), std::move(sharding), ghosts};
}

/// The type, shape, names, sharding and ghosts of an array.
/// @param array It is not kept alive.
AbstractArray abstract(const AnyArray& array);

/// The same for each leaf.
/// @param tree Its arrays are not kept alive.
AbstractTree abstract(const Tree& tree);

/// The same for a typed array, whose elements may be const.
/// @param array It is not kept alive.
template <class T, int Rank>
AbstractArray abstract(const Array<T, Rank>& array) {
  return abstract(array.erased());
}

/// The bytes of the largest shard, with its ghosts, and of the whole array if it has no sharding.
/// @param array Throws if its names, sharding or ghosts do not suit its shape.
Index bytes_per_rank(const AbstractArray& array);

/// The sum of that over the leaves, which no rank exceeds.
/// @param tree What is to be allocated.
Index bytes_per_rank(const AbstractTree& tree);

/// The same for arrays that exist.
/// @param tree Leaves that share memory are each counted.
Index bytes_per_rank(const Tree& tree);

/// Allocates each leaf, with zeros in its cells and ghosts. Collective.
/// @param tree Throws before it allocates unless every leaf has a sharding.
Tree zeros(const AbstractTree& tree);

/// A table with a line for each leaf: its path, type, shape and names, sharding, and bytes per rank.
/// @param tree What to describe.
std::string to_string(const AbstractTree& tree);

/// The same table for arrays that exist. It shows no values, and is not collective.
/// @param tree What to describe.
std::string to_string(const Tree& tree);

}  // namespace kshard
