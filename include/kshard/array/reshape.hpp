#pragma once

// NumPy's changes of shape. Each gives a new array without ghosts, so that a write to it means the same on any number
// of ranks. All are collective.

#include <kshard/array/boundary.hpp>
#include <kshard/array/detail/assign.hpp>
#include <kshard/array/detail/elementwise.hpp>
#include <kshard/array/detail/movement.hpp>

#include <initializer_list>

namespace kshard {
namespace detail {

AnyArray reshape(const AnyArray& array, const Dims& shape, const std::optional<Sharding>& sharding);
void reshape_into(const AnyArray& target, const AnyArray& source);
AnyArray concatenate(const std::vector<AnyArray>& arrays, const Axis& axis);
AnyArray pad(const AnyArray& array, const Ghosts& widths, const Boundary& boundary);
AnyArray flip(const AnyArray& array, const Axis& axis);

/// An array without its first cells along an axis, and one without its last, cut alike. The second is workspace.
std::pair<AnyArray, AnyArray> later_and_earlier(const AnyArray& array, const Axis& axis);

/// Zeroes the elements that lie beyond a diagonal of the last two axes: above it, or with `sign` -1 below it.
AnyArray triangle(const char* call, const AnyArray& array, Index diagonal, int sign);

}  // namespace detail

/// The same elements, in row-major order, under another shape. The mesh axes that cut some axes of the array cut one of
/// those that take their place. An axis that keeps its extent and its elements keeps its cuts and its name too.
/// Collective.
/// @param array The source, which stays as it is.
/// @param shape With as many elements. One extent may be `automatic`.
template <int NewRank, class T, int Rank>
detail::NewArray<T, NewRank> reshape(const Array<T, Rank>& array, const Shape<NewRank>& shape) {
  return detail::NewArray<T, NewRank>(detail::reshape(array.erased(), shape, std::nullopt));
}

/// Reshapes and reshards in one movement. Collective.
/// @param array The source, which stays as it is.
/// @param shape With as many elements. One extent may be `automatic`.
/// @param sharding That of the result, on any mesh over the same processes.
template <int NewRank, class T, int Rank>
detail::NewArray<T, NewRank> reshape(const Array<T, Rank>& array, const Shape<NewRank>& shape,
                                     const Sharding& sharding) {
  return detail::NewArray<T, NewRank>(detail::reshape(array.erased(), shape, sharding));
}

/// `reshape` into an array that exists. Collective.
/// @param target With as many elements, on any sharding over the same processes. Its ghosts are left alone.
/// @param source It may share memory with the target.
template <class T, int Rank, class U, int SourceRank>
void reshape_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source) {
  detail::reshape_into(detail::writable(target), detail::readable_as<T>(source));
}

/// Joins arrays along an axis that they have. The result is cut as the first, and evenly along that axis. Collective.
/// @param arrays At least one, over the same processes. Their other extents agree.
/// @param axis By number or name.
template <class T, int Rank>
detail::NewArray<T, Rank> concatenate(const std::vector<Array<T, Rank>>& arrays, const Axis& axis = 0) {
  return detail::NewArray<T, Rank>(detail::concatenate(detail::all_erased(arrays), axis));
}

/// The same for arrays in braces: `concatenate({a, b}, 1)`. Collective.
/// @param arrays At least one, over the same processes. Their other extents agree.
/// @param axis By number or name.
template <class T, int Rank>
detail::NewArray<T, Rank> concatenate(std::initializer_list<Array<T, Rank>> arrays, const Axis& axis = 0) {
  return detail::NewArray<T, Rank>(detail::concatenate(detail::all_erased(arrays), axis));
}

/// The array with more cells around it. Axes that grow are cut evenly. Collective.
/// @param array Numbers.
/// @param widths As in `Ghosts(2)`, `Ghosts(0, 4)` or `Ghosts::low_high(0, 8)`. Only a constant fills more than 2^16.
/// @param boundary What the new cells hold. `periodic`, `nearest` and `even` are NumPy's "wrap", "edge" and
/// "symmetric".
template <class T, int Rank>
detail::NewArray<T, Rank> pad(const Array<T, Rank>& array, const Ghosts& widths,
                              const Boundary& boundary = Boundary::constant(0)) {
  static_assert(detail::is_number<T>, "kshard: pad takes an array of numbers");
  return detail::NewArray<T, Rank>(detail::pad(array.erased(), widths, boundary));
}

/// The elements in reverse order along an axis, cut as the source is. Collective.
/// @param array The source, which stays as it is.
/// @param axis By number or name.
template <class T, int Rank>
detail::NewArray<T, Rank> flip(const Array<T, Rank>& array, const Axis& axis) {
  return detail::NewArray<T, Rank>(detail::flip(array.erased(), axis));
}

/// The same for a vector. Collective.
/// @param vector Its only axis is meant.
template <class T>
detail::NewArray<T, 1> flip(const Array<T, 1>& vector) {
  return flip(vector, 0);
}

/// `a[i + 1] - a[i]` along an axis, which is one shorter and cut evenly. Of booleans, whether they differ. Collective.
/// @param array Numbers.
/// @param axis By number or name; by default the last.
template <class T, int Rank>
detail::NewArray<T, Rank> diff(const Array<T, Rank>& array, const Axis& axis = -1) {
  static_assert(detail::is_number<T>, "kshard: diff takes an array of numbers");
  using R = std::remove_const_t<T>;
  using Difference =
      std::conditional_t<std::is_same_v<R, bool>, detail::elementwise::NotEqual, detail::elementwise::Minus>;
  const detail::ProfilingRegion region("diff");
  const auto [later, earlier] = detail::later_and_earlier(array.erased(), axis);
  const detail::Strided& cells = later.state().storage;
  detail::assign<R>(detail::queue_of(later), "kshard::diff", cells, Difference(), detail::operand<const R>(cells),
                    detail::operand<const R>(earlier.state().storage));
  return Array<R, Rank>(later);
}

/// A copy with zeros above a diagonal of the last two axes, cut as the source is. Collective.
/// @param array With at least two axes.
/// @param diagonal The last that is kept: 0 for the main one, and positive above it.
template <class T, int Rank>
detail::NewArray<T, Rank> tril(const Array<T, Rank>& array, Index diagonal = 0) {
  static_assert(Rank >= 2 && detail::is_number<T>, "kshard: tril takes matrices of numbers");
  return detail::NewArray<T, Rank>(detail::triangle("tril", array.erased(), diagonal, 1));
}

/// A copy with zeros below a diagonal of the last two axes, cut as the source is. Collective.
/// @param array With at least two axes.
/// @param diagonal The first that is kept: 0 for the main one, and positive above it.
template <class T, int Rank>
detail::NewArray<T, Rank> triu(const Array<T, Rank>& array, Index diagonal = 0) {
  static_assert(Rank >= 2 && detail::is_number<T>, "kshard: triu takes matrices of numbers");
  return detail::NewArray<T, Rank>(detail::triangle("triu", array.erased(), diagonal, -1));
}

}  // namespace kshard
