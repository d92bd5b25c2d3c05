#pragma once

#include <kshard/array/take.hpp>
#include <kshard/random/key.hpp>

namespace kshard::detail {

AnyArray shuffled(const random::Key& key, const AnyArray& array, const Axis& axis);

}  // namespace kshard::detail

namespace kshard::random {

/// JAX's `random.permutation`: the numbers from 0 up to `count`, shuffled. Collective.
/// @param key The same on every rank.
/// @param count The length of the result.
/// @param sharding How it is cut. No rank holds more than a few times its shard.
Array<Index, 1> permutation(const Key& key, Index count, const Sharding& sharding);

/// The slices of an array along one axis, shuffled as by JAX's `random.permutation`. Collective.
/// @param key The same on every rank.
/// @param array The source, which stays as it is.
/// @param axis By number or name.
template <class T, int Rank>
detail::NewArray<T, Rank> permutation(const Key& key, const Array<T, Rank>& array, const Axis& axis = 0) {
  return detail::NewArray<T, Rank>(detail::shuffled(key, array.erased(), axis));
}

}  // namespace kshard::random
