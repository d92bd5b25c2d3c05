#pragma once

// Parts of arrays. Each subscript is a `Range`, or an index that drops its axis; axes without one are taken whole.
// `slice(a, 3, Range(0, none, 2))` is NumPy's `a[3, 0::2]`, as a copy. All are collective.

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/movement_plan.hpp>

#include <initializer_list>

namespace kshard {

/// What `on` returns.
template <class S>
struct OnAxis {
  Axis axis;    ///< Where the subscript applies.
  S subscript;  ///< An index or a `Range`.
};

/// As in "on(1, 2:)".
/// @param given What to describe.
template <class S>
std::string to_string(const OnAxis<S>& given) {
  using std::to_string;
  return "on(" + to_string(given.axis) + ", " + to_string(given.subscript) + ")";
}

/// A subscript for the axis with some name or number, wherever it stands: `slice(a, on("time", 3))`.
/// @param axis By number or name.
/// @param subscript An index, which drops the axis, or a `Range`.
template <class S>
OnAxis<S> on(const Axis& axis, const S& subscript) {
  return {axis, subscript};
}

namespace detail {

template <class S>
inline constexpr bool drops_axis = std::is_integral_v<S>;

template <class S>
inline constexpr bool drops_axis<OnAxis<S>> = drops_axis<S>;

template <int Rank, class... Subscripts>
inline constexpr int sliced_rank = Rank - (0 + ... + (drops_axis<Subscripts> ? 1 : 0));

using GivenSubscript = std::pair<std::optional<Axis>, Subscript>;

template <class S>
GivenSubscript subscript(const S& value) {
  static_assert(std::is_integral_v<S> || std::is_same_v<S, Range>, "kshard: a subscript is an index or a Range");
  return {std::nullopt, static_cast<std::conditional_t<std::is_integral_v<S>, Index, Range>>(value)};
}

template <class S>
GivenSubscript subscript(const OnAxis<S>& value) {
  return {value.axis, subscript(value.subscript).second};
}

/// One for each axis. Those without an axis of their own take the leading ones. Throws if an axis has two.
std::vector<Subscript> in_axis_order(const AnyArray& array, std::initializer_list<GivenSubscript> given);

template <int PartRank, class T, int Rank, class... Subscripts>
std::vector<Subscript> subscripts(const Array<T, Rank>& array, const Subscripts&... values) {
  static_assert(sizeof...(Subscripts) <= Rank, "kshard: there are more subscripts than axes");
  static_assert(sliced_rank<Rank, Subscripts...> == PartRank || sizeof...(Subscripts) > Rank,
                "kshard: the slice has another rank than this array");
  return in_axis_order(array.erased(), {subscript(values)...});
}

/// The owned cells that the subscripts select.
Strided selected_cells(const char* call, const AnyArray& array, const std::vector<Subscript>& subscripts);

void get_element(const AnyArray& array, const Dims& index, void* value);
std::vector<Subscript> subscripts_of(const Dims& index);
AnyArray stack(const std::vector<AnyArray>& arrays, int axis);

}  // namespace detail

/// A copy of a part of an array, without ghosts. Each axis is cut over the mesh axes that cut it in the source, evenly
/// unless it is taken whole. Collective. Throws if an index is out of range.
/// @param array The source, which stays as it is.
/// @param subscripts For each leading axis a `Range`, or an index that drops it; or `on(axis, ...)`. Other axes are
///   taken whole.
template <class T, int Rank, class... Subscripts>
auto slice(const Array<T, Rank>& array, const Subscripts&... subscripts) {
  constexpr int rank = detail::sliced_rank<Rank, Subscripts...>;
  static_assert(rank > 0 || sizeof...(Subscripts) > Rank, "kshard: a slice keeps at least one axis; use get_element");
  return detail::NewArray<T, std::max(rank, 1)>(
      detail::move_to_new(detail::slicing(array.erased(), detail::subscripts<rank>(array, subscripts...))));
}

/// `target[...] = source[subscripts]`, on any shardings. Collective.
/// @param target With the shape of the slice. Its ghosts are left alone.
/// @param source It may share memory with the target.
/// @param subscripts For each leading axis a `Range`, or an index that drops it; or `on(axis, ...)`. Other axes are
///   taken whole.
template <class T, int PartRank, class U, int Rank, class... Subscripts>
void slice_into(const Array<T, PartRank>& target, const Array<U, Rank>& source, const Subscripts&... subscripts) {
  detail::move_into(detail::writable(target), detail::slicing(detail::readable_as<T>(source),
                                                              detail::subscripts<PartRank>(source, subscripts...)));
}

/// `target[subscripts] = source`, on any shardings. Collective.
/// @param target Its other cells are left alone.
/// @param source With the shape of the slice. It may share memory with the target.
/// @param subscripts For each leading axis a `Range`, or an index that drops it; or `on(axis, ...)`. Other axes are
///   taken whole.
template <class T, int Rank, class U, int PartRank, class... Subscripts>
void assign_slice(const Array<T, Rank>& target, const Array<U, PartRank>& source, const Subscripts&... subscripts) {
  detail::move_into(detail::writable(target),
                    detail::assigning(target.erased(), detail::subscripts<PartRank>(target, subscripts...),
                                      detail::readable_as<T>(source)));
}

/// `target[subscripts] = value`. Every rank calls it, and sets the cells that it owns.
/// @param target Its other cells are left alone.
/// @param value The same on every rank, and converted as by `fill`.
/// @param subscripts For each leading axis a `Range`, or an index that drops it; or `on(axis, ...)`. Other axes are
///   taken whole.
template <class T, int Rank, class U = detail::Value<T>, class... Subscripts>
void fill_slice(const Array<T, Rank>& target, const U& value, const Subscripts&... subscripts) {
  const auto selected = detail::subscripts<detail::sliced_rank<Rank, Subscripts...>>(target, subscripts...);
  const detail::ProfilingRegion region("fill_slice");
  detail::fill_cells(detail::queue_of(target.mesh()),
                     detail::selected_cells("fill_slice", detail::writable(target), selected),
                     detail::convert_scalar<T>("fill_slice", value));
}

/// One element, on every rank. Collective, and it waits for the device.
/// @param array The source, which stays as it is.
/// @param index Global, and the same on every rank. A negative number counts from the end. Throws if it is out of
///   range.
template <class T, int Rank>
std::remove_const_t<T> get_element(const Array<T, Rank>& array, const Point<Rank>& index) {
  std::remove_const_t<T> value{};
  detail::get_element(array.erased(), index, &value);
  return value;
}

/// Sets one element, in every replica. Every rank calls it.
/// @param array The target.
/// @param index Global, and the same on every rank. A negative number counts from the end. Throws if it is out of
///   range.
/// @param value The same on every rank, and converted as by `fill`.
template <class T, int Rank, class U = detail::Value<T>>
void set_element(const Array<T, Rank>& array, const Point<Rank>& index, const U& value) {
  const detail::ProfilingRegion region("set_element");
  detail::fill_cells(detail::queue_of(array.mesh()),
                     detail::selected_cells("set_element", detail::writable(array), detail::subscripts_of(index)),
                     detail::convert_scalar<T>("set_element", value));
}

/// NumPy's stack: joins arrays of one shape along a new, uncut axis. The others are cut as in the first array.
/// Collective.
/// @param arrays At least one, all of one shape and over the same processes.
/// @param axis The place of the new axis in the result, from its end if it is negative.
template <class T, int Rank>
detail::NewArray<T, Rank + 1> stack(const std::vector<Array<T, Rank>>& arrays, int axis = 0) {
  return detail::NewArray<T, Rank + 1>(detail::stack(detail::all_erased(arrays), axis));
}

/// The same for arrays in braces: `stack({a, b})`. Collective.
/// @param arrays At least one, all of one shape and over the same processes.
/// @param axis The place of the new axis in the result, from its end if it is negative.
template <class T, int Rank>
detail::NewArray<T, Rank + 1> stack(std::initializer_list<Array<T, Rank>> arrays, int axis = 0) {
  return detail::NewArray<T, Rank + 1>(detail::stack(detail::all_erased(arrays), axis));
}

/// The plan of `slice_into`.
class SlicePlan : public MovementPlan {
 public:
  /// Throws unless the target has the shape of the slice. Not collective.
  /// @param target,source Models of the arrays that it will run on. They are not kept.
  /// @param subscripts For each leading axis a `Range`, or an index that drops it; or `on(axis, ...)`. Other axes are
  ///   taken whole.
  template <class T, int PartRank, class U, int Rank, class... Subscripts>
  SlicePlan(const Array<T, PartRank>& target, const Array<U, Rank>& source, const Subscripts&... subscripts)
      : MovementPlan(detail::writable(target), detail::slicing(detail::readable_as<T>(source),
                                                               detail::subscripts<PartRank>(source, subscripts...))) {}
};

/// The plan of `assign_slice`.
class AssignSlicePlan : public MovementPlan {
 public:
  /// Throws unless the source has the shape of the slice. Not collective.
  /// @param target,source Models of the arrays that it will run on. They are not kept.
  /// @param subscripts For each leading axis a `Range`, or an index that drops it; or `on(axis, ...)`. Other axes are
  ///   taken whole.
  template <class T, int Rank, class U, int PartRank, class... Subscripts>
  AssignSlicePlan(const Array<T, Rank>& target, const Array<U, PartRank>& source, const Subscripts&... subscripts)
      : MovementPlan(detail::writable(target),
                     detail::assigning(target.erased(), detail::subscripts<PartRank>(target, subscripts...),
                                       detail::readable_as<T>(source))) {}
};

}  // namespace kshard
