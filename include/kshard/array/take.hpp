#pragma once

// Picks elements by arrays of indices or by masks, which may be cut in any way over the same processes. The result is a
// new array without ghosts, cut by the mesh axes that cut the source, and evenly where its extent is new.

#include <kshard/array/expression.hpp>

namespace kshard {
namespace detail {

AnyArray take(const AnyArray& array, const AnyArray& indices, const Axis& axis);
AnyArray compress(const AnyArray& mask, const AnyArray& array, const Axis& axis);
AnyArray compress_all(const AnyArray& mask, const AnyArray& array);

template <class Mask>
auto as_mask(Mask&& mask) {
  static_assert(std::is_same_v<const typename std::decay_t<Mask>::value_type, const bool>,
                "kshard: a mask holds bools, as a > 0 does; take picks by indices");
  return as_array(std::forward<Mask>(mask));
}

}  // namespace detail

/// The parts of an array at some indices along an axis, as NumPy's `a[indices]` for the first. Collective.
/// @param array Of any element type.
/// @param indices A vector of integers, in any order and with any repeats. Negative ones count from the end. Throws if
///   one is out of range.
/// @param axis By number or name.
template <class T, int Rank, class I, int IndexRank>
detail::NewArray<T, Rank> take(const Array<T, Rank>& array, const Array<I, IndexRank>& indices, const Axis& axis = 0) {
  static_assert(IndexRank == 1 && std::is_integral_v<I> && !std::is_same_v<const I, const bool>,
                "kshard: take needs a vector of integers; compress picks by a mask");
  return detail::NewArray<T, Rank>(detail::take(array.erased(), indices.erased(), axis));
}

/// The parts of an array along an axis at which a mask is true, in their order. Collective.
/// @param mask A vector of bools as long as the axis, or an expression that gives one.
/// @param array Of any element type.
/// @param axis By number or name.
template <class Mask, class T, int Rank, detail::IfArrays<Mask> = 0>
detail::NewArray<T, Rank> compress(Mask&& mask, const Array<T, Rank>& array, const Axis& axis) {
  static_assert(std::decay_t<Mask>::rank == 1, "kshard: along an axis, the mask is a vector");
  return detail::NewArray<T, Rank>(
      detail::compress(detail::as_mask(std::forward<Mask>(mask)).erased(), array.erased(), axis));
}

/// NumPy's `a[mask]`. A mask of the array's shape gives a vector of elements, in row-major order, and a vector picks
/// along the first axis. Collective.
/// @param mask Bools, or an expression that gives them, as in `compress(a > 0, a)`.
/// @param array Of any element type.
template <class Mask, class T, int Rank, detail::IfArrays<Mask> = 0>
auto compress(Mask&& mask, const Array<T, Rank>& array) {
  if constexpr (std::decay_t<Mask>::rank == 1) {
    return compress(std::forward<Mask>(mask), array, 0);
  } else {
    return detail::NewArray<T, 1>(detail::compress_all(
        detail::of_rank<Rank>(detail::as_mask(std::forward<Mask>(mask))).erased(), array.erased()));
  }
}

}  // namespace kshard
