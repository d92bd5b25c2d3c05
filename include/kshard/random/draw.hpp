#pragma once

// Single draws, for kernels and for the host. Draw number `index` of a key is the element with that row-major index in
// an array drawn with the key, whatever its shape and sharding.

#include <kshard/random/detail/erfinv.hpp>
#include <kshard/random/key.hpp>

namespace kshard {
namespace random {

/// One element of `bits`. `T` is `std::uint32_t` or `std::uint64_t`.
/// @param key The stream.
/// @param index The number of the draw, from 0.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T bits_at(const Key& key, Index index) {
  static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4, "kshard: random bits are std::uint32_t or std::uint64_t");
  const Key block = detail::threefry(key, index);
  if constexpr (sizeof(T) == 4) {
    return block.words[0] ^ block.words[1];
  } else {
    return T{block.words[0]} << 32U | block.words[1];
  }
}

/// One element of `uniform`. `T` is `float` or `double`.
/// @param key The stream.
/// @param index The number of the draw, from 0.
/// @param lo,hi It lies from `lo` up to `hi`. They are not checked.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T uniform_at(const Key& key, Index index, detail::Value<T> lo = 0,
                                         detail::Value<T> hi = 1) {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "kshard: random reals are float or double");
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr unsigned sign_and_exponent = sizeof(T) == 4 ? 9 : 12;
  const T from_1_to_2 =
      detail::bit_cast<T>(bits_at<Bits>(key, index) >> sign_and_exponent | detail::bit_cast<Bits>(T(1)));
  const T value = std::fma(from_1_to_2 - 1, hi - lo, lo);
  return value < lo ? lo : value;
}

}  // namespace random

namespace detail {

inline constexpr double root_of_half = 0.70710678118654752440;

// The steps of a normal draw. They are apart so that a CPU can take each for many draws at once.

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T open_unit_draw(const random::Key& key, Index index) {
  return random::uniform_at<T>(key, index, static_cast<T>(sizeof(T) == 4 ? -1 + 0x1p-24 : -1 + 0x1p-53), 1);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T normal_from(T x, T erfinv_ratio) {
  return rounded_product(static_cast<T>(1.41421356237309504880), erfinv_ratio * x);
}

}  // namespace detail

namespace random {

/// One element of `normal`, with mean 0 and variance 1. `T` is `float`, `double` or their `Kokkos::complex`.
/// @param key The stream.
/// @param index The number of the draw, from 0.
template <class T>
KOKKOS_INLINE_FUNCTION T normal_at(const Key& key, Index index) {
  if constexpr (detail::is_complex<T>) {
    using Real = detail::RealOf<T>;
    const auto factor = static_cast<Real>(detail::root_of_half);
    return {detail::rounded_product(factor, normal_at<Real>(fold_in(key, 0), index)),
            detail::rounded_product(factor, normal_at<Real>(fold_in(key, 1), index))};
  } else {
    const T x = detail::open_unit_draw<T>(key, index);
    const T depth = detail::erfinv_depth(x);
    return detail::normal_from(
        x, depth < detail::center_depth<T> ? detail::erfinv_center(depth) : detail::erfinv_tail(depth));
  }
}

}  // namespace random
}  // namespace kshard
