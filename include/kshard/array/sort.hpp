#pragma once

// Sorting, and the quantiles that come from it. All are collective, and take cut axes as well as whole ones.

#include <kshard/array/statistics.hpp>

namespace kshard {
namespace detail {

enum class Sorted { values, positions };

AnyArray sort_along(const AnyArray& array, const Axis& axis, Sorted wanted);
std::vector<double> quantiles(const AnyArray& array, const std::vector<double>& fractions);
AnyArray quantile_along(const AnyArray& array, double fraction, const AlongAxes& along);

}  // namespace detail

/// A new array whose lines along an axis rise, with NaN last. It is cut and named as the source is. Collective.
/// @param array Real numbers. Equal ones, such as the two zeros, keep their order.
/// @param axis By number or name; by default the last.
template <class T, int Rank>
detail::NewArray<T, Rank> sort(const Array<T, Rank>& array, const Axis& axis = -1) {
  return detail::NewArray<T, Rank>(detail::sort_along(detail::reals(array), axis, detail::Sorted::values));
}

/// The indices along an axis that would sort each line. Those of equal elements rise. Collective.
/// @param array Real numbers.
/// @param axis By number or name; by default the last.
template <class T, int Rank>
Array<Index, Rank> argsort(const Array<T, Rank>& array, const Axis& axis = -1) {
  return Array<Index, Rank>(detail::sort_along(detail::reals(array), axis, detail::Sorted::positions));
}

/// Several quantiles of all elements, for the cost of one. Collective.
/// @param array Real numbers. Throws if it is empty. If one is NaN, so are the results.
/// @param fractions At most 2^16, each from 0 to 1. Between two elements it interpolates linearly, as NumPy does.
template <class T, int Rank>
std::vector<double> quantile(const Array<T, Rank>& array, const std::vector<double>& fractions) {
  return detail::quantiles(detail::reals(array), fractions);
}

/// The same for fractions in braces. Collective.
/// @param array Real numbers.
/// @param fractions As in `{0.25, 0.75}`.
template <class T, int Rank>
std::vector<double> quantile(const Array<T, Rank>& array, std::initializer_list<double> fractions) {
  return detail::quantiles(detail::reals(array), fractions);
}

/// One quantile: of all elements as a number, or along one axis as a new array. Collective.
/// @param array Real numbers.
/// @param fraction From 0 to 1.
/// @param along Nothing; or an axis by number or name, and perhaps `keepdims`.
template <class T, int Rank, class... Along>
auto quantile(const Array<T, Rank>& array, double fraction, const Along&... along) {
  if constexpr (sizeof...(Along) == 0) {
    return static_cast<detail::MeanOf<T>>(detail::quantiles(detail::reals(array), {fraction}).front());
  } else {
    static_assert(sizeof...(Along) - detail::occurrences<KeepDims, Along...> == 1,
                  "kshard: a quantile is of all elements or along one axis; reshape to join axes");
    const auto reduce = [&](const AnyArray& reals, const detail::AlongAxes& axes) {
      return detail::quantile_along(reals, fraction, axes);
    };
    return detail::reduce_along<detail::MeanOf<T>, Rank, 0>(reduce, detail::reals(array), along...);
  }
}

/// The quantile at one half. Collective.
/// @param array Real numbers.
/// @param along Nothing; or an axis by number or name, and perhaps `keepdims`.
template <class T, int Rank, class... Along>
auto median(const Array<T, Rank>& array, const Along&... along) {
  return quantile(array, 0.5, along...);
}

}  // namespace kshard
