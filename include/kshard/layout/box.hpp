#pragma once

#include <kshard/core/index.hpp>

#include <type_traits>

namespace kshard {

/// One number per axis: the extents of an array. It is usable in kernels.
template <int Rank>
struct Shape {
  static_assert(Rank >= 1 && Rank <= max_rank, "kshard: an array has 1 to 5 axes");

  Index values[Rank] = {};  ///< The slowest axis first.

  constexpr Shape() = default;

  /// As in `Shape<3>{64, 64, 32}`.
  /// @param numbers Exactly `Rank` integers, of any types.
  template <class... Integers, std::enable_if_t<(std::is_integral_v<Integers> && ...), int> = 0>
  KSHARD_FUNCTION constexpr Shape(Integers... numbers) {
    static_assert(sizeof...(Integers) == Rank, "kshard: a shape or an index needs one number for each axis");
    int d = 0;
    ((values[d++] = static_cast<Index>(numbers)), ...);
  }

  /// The number of one axis, to write.
  /// @param axis From 0; it is not checked.
  KSHARD_FUNCTION constexpr Index& operator[](int axis) { return values[axis]; }

  /// The number of one axis.
  /// @param axis From 0; it is not checked.
  KSHARD_FUNCTION constexpr const Index& operator[](int axis) const { return values[axis]; }

  /// The product of the extents.
  KSHARD_FUNCTION constexpr Index size() const {
    std::uint64_t product = 1;  // unsigned, because a zero may follow extents whose product overflows
    for (int d = 0; d < Rank; ++d) product *= static_cast<std::uint64_t>(values[d]);
    return static_cast<Index>(product);
  }

  /// Whether they agree on every axis.
  /// @param a,b The two to compare.
  KSHARD_FUNCTION friend constexpr bool operator==(const Shape& a, const Shape& b) {
    for (int d = 0; d < Rank; ++d) {
      if (a[d] != b[d]) return false;
    }
    return true;
  }

  /// Whether they differ on some axis.
  /// @param a,b The two to compare.
  KSHARD_FUNCTION friend constexpr bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }
};

/// The index of one element.
template <int Rank>
using Point = Shape<Rank>;

/// The indices from `lo[d]` up to but excluding `hi[d]` on each axis. An aggregate, usable in kernels.
template <int Rank>
struct Box {
  Point<Rank> lo;  ///< The first index inside.
  Point<Rank> hi;  ///< One past the last, on each axis.

  /// `hi - lo` on one axis, or 0 if that is negative.
  /// @param axis From 0; it is not checked.
  KSHARD_FUNCTION constexpr Index extent(int axis) const { return hi[axis] > lo[axis] ? hi[axis] - lo[axis] : 0; }

  /// The extent on each axis.
  KSHARD_FUNCTION constexpr Shape<Rank> shape() const {
    Shape<Rank> extents{};
    for (int d = 0; d < Rank; ++d) extents[d] = extent(d);
    return extents;
  }

  /// The number of indices inside.
  KSHARD_FUNCTION constexpr Index size() const { return shape().size(); }

  /// Whether the extent of some axis is 0.
  KSHARD_FUNCTION constexpr bool empty() const { return size() == 0; }

  /// Whether `lo <= index < hi` on every axis.
  /// @param index Any point.
  KSHARD_FUNCTION constexpr bool contains(const Point<Rank>& index) const {
    for (int d = 0; d < Rank; ++d) {
      if (index[d] < lo[d] || index[d] >= hi[d]) return false;
    }
    return true;
  }

  /// Whether the corners agree. Two empty boxes may differ.
  /// @param a,b The two to compare.
  KSHARD_FUNCTION friend constexpr bool operator==(const Box& a, const Box& b) { return a.lo == b.lo && a.hi == b.hi; }

  /// Whether a corner differs.
  /// @param a,b The two to compare.
  KSHARD_FUNCTION friend constexpr bool operator!=(const Box& a, const Box& b) { return !(a == b); }
};

/// The position of `index` in a row-major array of the given shape.
/// @param index A point within the shape; it is not checked.
/// @param shape The array's extents.
template <int Rank>
KSHARD_FUNCTION constexpr Index flat_index(const Point<Rank>& index, const Shape<Rank>& shape) {
  Index flat = index[0];
  for (int d = 1; d < Rank; ++d) flat = flat * shape[d] + index[d];
  return flat;
}

/// The inverse of `flat_index`.
/// @param flat From 0 to `shape.size() - 1`; it is not checked.
/// @param shape The array's extents.
template <int Rank>
KSHARD_FUNCTION constexpr Point<Rank> unravel_index(Index flat, const Shape<Rank>& shape) {
  Point<Rank> index{};
  for (int d = Rank - 1; d > 0; --d) {
    index[d] = flat % shape[d];
    flat /= shape[d];
  }
  index[0] = flat;
  return index;
}

}  // namespace kshard
