#pragma once

// Arrays of JAX's random numbers, the same bit for bit on any sharding and backend. Each rank draws its own shard. The
// `_into` functions set the owned cells, and are not collective. All ranks that draw one array give the same key: if
// they do not, the call throws, or for an `_into` function the next reduction, gather, save or new array does.

#include <kshard/array/create.hpp>
#include <kshard/random/key.hpp>

namespace kshard {
namespace detail {

/// Begins a collective call that draws a new array.
void enter_draw(const char* call, const Mesh& mesh, const random::Key& key, double lo = 0, double hi = 1);

void draw_bits(const AnyArray& array, const random::Key& key);
void draw_uniform(const AnyArray& array, const random::Key& key, double lo, double hi);
void draw_normal(const AnyArray& array, const random::Key& key);

template <class T, int Rank>
const AnyArray& writable_reals(const Array<T, Rank>& array) {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "kshard: random reals are float or double");
  return array.erased();
}

}  // namespace detail

namespace random {

/// Draws `bits` into an array that exists. Not collective.
/// @param array Its owned cells are set, and its ghosts left alone.
/// @param key The same on every rank.
template <class T, int Rank>
void bits_into(const Array<T, Rank>& array, const Key& key) {
  static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4, "kshard: random bits are std::uint32_t or std::uint64_t");
  detail::draw_bits(detail::writable(array), key);
}

/// Draws `uniform` into an array that exists. Not collective.
/// @param array Its owned cells are set, and its ghosts left alone.
/// @param key The same on every rank.
/// @param lo,hi The values lie from `lo` up to `hi`. Throws unless `lo <= hi` and the difference is finite.
template <class T, int Rank>
void uniform_into(const Array<T, Rank>& array, const Key& key, detail::Value<T> lo = 0, detail::Value<T> hi = 1) {
  detail::draw_uniform(detail::writable_reals(array), key, lo, hi);
}

/// Draws `normal` into an array that exists. Not collective.
/// @param array Its owned cells are set, and its ghosts left alone.
/// @param key The same on every rank.
template <class T, int Rank>
void normal_into(const Array<T, Rank>& array, const Key& key) {
  static_assert(std::is_floating_point_v<detail::RealOf<T>> && detail::is_number<T>,
                "kshard: normal draws are float, double or their Kokkos::complex");
  detail::draw_normal(detail::writable(array), key);
}

/// JAX's `random.bits`, for `std::uint32_t` or `std::uint64_t`. Collective.
/// @param key The same on every rank.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank>
Array<T, Rank> bits(const Key& key, const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("random::bits");
  detail::enter_draw("random::bits (all ranks give the same key)", sharding.mesh(), key);
  auto array = detail::make<T>("bits", shape, sharding, ghosts, detail::Zeroed::ghosts);
  bits_into(array, key);
  return array;
}

/// JAX's `random.uniform`, for `float` or `double`. Collective.
/// @param key The same on every rank.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param lo,hi The values lie from `lo` up to `hi`. Throws unless `lo <= hi` and the difference is finite.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank>
Array<T, Rank> uniform(const Key& key, const Shape<Rank>& shape, const Sharding& sharding, detail::Value<T> lo,
                       detail::Value<T> hi, const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("random::uniform");
  detail::enter_draw("random::uniform (all ranks give the same key)", sharding.mesh(), key, lo, hi);
  auto array = detail::make<T>("uniform", shape, sharding, ghosts, detail::Zeroed::ghosts);
  uniform_into(array, key, lo, hi);
  return array;
}

/// `uniform` from 0 up to 1. Collective.
/// @param key The same on every rank.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank>
Array<T, Rank> uniform(const Key& key, const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts = {}) {
  return uniform<T>(key, shape, sharding, 0, 1, ghosts);
}

/// JAX's `random.normal`, with mean 0 and variance 1, for `float`, `double` or their `Kokkos::complex`, of which
/// each part has the variance 1/2. Collective.
/// @param key The same on every rank.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank>
Array<T, Rank> normal(const Key& key, const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("random::normal");
  detail::enter_draw("random::normal (all ranks give the same key)", sharding.mesh(), key);
  auto array = detail::make<T>("normal", shape, sharding, ghosts, detail::Zeroed::ghosts);
  normal_into(array, key);
  return array;
}

}  // namespace random
}  // namespace kshard
