#pragma once

// Adding and dropping axes of extent 1. The result shares its elements with the array, and nothing communicates.

#include <kshard/array/array.hpp>

namespace kshard {
namespace detail {

/// An `Axis` from what may stand for one, so that `sum(a, 0.5)` and `sum(a, 0, true)` do not compile.
template <class T>
Axis as_axis(const T& value) {
  static_assert(!std::is_floating_point_v<T> && !std::is_same_v<T, bool>, "kshard: an axis is an integer or a name");
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<int>(value);
  } else {
    return value;
  }
}

AnyArray expand_dims(const AnyArray& array, const std::vector<Index>& axes);
AnyArray squeeze(const AnyArray& array, const std::vector<Axis>& axes);

}  // namespace detail

/// Adds uncut, unnamed axes of extent 1, which have these numbers in the result. A `map` repeats the array along them.
/// Not collective.
/// @param array The result shares its elements.
/// @param axis,more Distinct places in the result, from its end if they are negative.
template <class T, int Rank, class... Numbers>
auto expand_dims(const Array<T, Rank>& array, Index axis, Numbers... more) {
  static_assert((std::is_integral_v<Numbers> && ...), "kshard: a new axis is given by its number in the result");
  return Array<T, Rank + 1 + static_cast<int>(sizeof...(Numbers))>(
      detail::expand_dims(array.erased(), {axis, static_cast<Index>(more)...}));
}

/// Drops axes of extent 1. Throws if one has another extent, or ghosts. If one is cut, the elements stay on the ranks
/// that hold them, and the array must have no ghosts at all. Not collective.
/// @param array The result shares its elements.
/// @param axis,more Distinct axes, by number or name.
template <class T, int Rank, class... Axes>
auto squeeze(const Array<T, Rank>& array, const Axis& axis, const Axes&... more) {
  static_assert(sizeof...(Axes) + 1 < Rank, "kshard: an array keeps at least one axis; use get_element");
  return Array<T, Rank - 1 - static_cast<int>(sizeof...(Axes))>(
      detail::squeeze(array.erased(), {axis, detail::as_axis(more)...}));
}

}  // namespace kshard
