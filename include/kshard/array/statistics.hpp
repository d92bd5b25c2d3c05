#pragma once

// NumPy's reductions. They are collective, return the same value on every rank, count replicated elements once, and
// treat NaN as NumPy does. Sums of reals accumulate in double.
//
// Those that take `along...` give an array. Its arguments are axes, by number or name, and options: `mean(a, 0, 2)`,
// `variance(a, "x", Ddof(1), keepdims)`. The other axes keep their cuts and names, and the result is replicated over
// the mesh axes that cut the reduced ones. With `keepdims` and no axis, all are reduced.

#include <kshard/array/detail/along_axes.hpp>
#include <kshard/array/reduce.hpp>

#include <cmath>

namespace kshard {

/// `|a - b| <= absolute + relative * |b|`.
struct Tolerance {
  double relative = 1e-5;  ///< As a share of the magnitude of `b`.
  double absolute = 1e-8;  ///< In the units of the elements.
  bool equal_nan = false;  ///< Whether two NaNs count as close.
};

/// Its members, by name.
/// @param tolerance What to describe.
std::string to_string(const Tolerance& tolerance);

namespace detail {

template <class T, int Rank>
const AnyArray& numbers(const Array<T, Rank>& array) {
  static_assert(is_number<T>, "kshard: the elements must be bool, integers, float, double or Kokkos::complex");
  return array.erased();
}

template <class T, int Rank>
const AnyArray& reals(const Array<T, Rank>& array) {
  static_assert(!is_complex<T>, "kshard: complex numbers have no order");
  return numbers(array);
}

void expect_elements(const char* call, const Dims& shape);

/// These write a value of the type that the public function returns.
void sum(const AnyArray& array, void* result);
void exact_sum(const AnyArray& array, void* result);
void prod(const AnyArray& array, void* result);
void extreme(const AnyArray& array, bool is_min, void* result);

Kokkos::complex<double> mean(const char* call, const AnyArray& array);
double variance(const AnyArray& array, Index ddof);
Index place_of_extreme(const AnyArray& array, bool is_min);
Index count_nonzero(const char* call, const AnyArray& array);

AnyArray sum_along(const AnyArray& array, const AlongAxes& along);
AnyArray prod_along(const AnyArray& array, const AlongAxes& along);
AnyArray extreme_along(const AnyArray& array, const AlongAxes& along, bool is_min);
AnyArray place_of_extreme_along(const AnyArray& array, const AlongAxes& along, bool is_min);
AnyArray truth_along(const AnyArray& array, const AlongAxes& along, bool is_all);
AnyArray mean_along(const AnyArray& array, const AlongAxes& along);
AnyArray variance_along(const AnyArray& array, const AlongAxes& along);
AnyArray standard_deviation_along(const AnyArray& array, const AlongAxes& along);

template <class T>
using MeanOf = std::conditional_t<std::is_integral_v<T>, double, std::remove_const_t<T>>;

template <class T>
using VarianceOf =
    std::conditional_t<scalar_of<MeanOf<T>>() == Scalar::f32 || scalar_of<MeanOf<T>>() == Scalar::c64, float, double>;

struct IsFar {
  Tolerance tolerance;

  template <class T, class U>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& a, const U& b) const {
    using Wide = std::conditional_t<is_complex<T> || is_complex<U>, Kokkos::complex<double>, double>;
    const Wide x = Convert<Wide>()(a);
    const Wide y = Convert<Wide>()(b);
    if (x == y || (tolerance.equal_nan && is_nan(x) && is_nan(y))) return false;
    const double distance = magnitude(x - y);
    return !(distance <= tolerance.absolute + tolerance.relative * magnitude(y) && distance < HUGE_VAL);
  }
};

}  // namespace detail

/// The sum of all elements: as `T`, or in 64 bits for integers. Reals accumulate in double. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
template <class T, int Rank>
detail::SumOf<T> sum(const Array<T, Rank>& array) {
  detail::SumOf<T> result{};
  detail::sum(detail::numbers(array), &result);
  return result;
}

/// The sums along some axes, as a new array. The other axes keep their cuts and names. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto sum(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<detail::SumOf<T>, Rank, 0>(detail::sum_along, detail::numbers(array), first, along...);
}

/// The true sum, rounded once to the nearest `T`. It has the same bits on any ranks, threads and backend. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
template <class T, int Rank>
detail::SumOf<T> exact_sum(const Array<T, Rank>& array) {
  detail::SumOf<T> result{};
  detail::exact_sum(detail::numbers(array), &result);
  return result;
}

/// The product of all elements, in the types of `sum`. Integers wrap around. Collective.
/// @param array Real or complex numbers. An empty one gives 1.
template <class T, int Rank>
detail::SumOf<T> prod(const Array<T, Rank>& array) {
  detail::SumOf<T> result{};
  detail::prod(detail::numbers(array), &result);
  return result;
}

/// The products along some axes, as a new array. Collective.
/// @param array Real or complex numbers.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto prod(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<detail::SumOf<T>, Rank, 0>(detail::prod_along, detail::numbers(array), first, along...);
}

/// The mean of all elements: as `T`, or as double for integers. NaN for an empty array. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
template <class T, int Rank>
detail::MeanOf<T> mean(const Array<T, Rank>& array) {
  const Kokkos::complex<double> result = detail::mean("mean", detail::numbers(array));
  if constexpr (detail::is_complex<T>) {
    return detail::Convert<detail::MeanOf<T>>()(result);
  } else {
    return static_cast<detail::MeanOf<T>>(result.real());
  }
}

/// The means along some axes, as a new array. The other axes keep their cuts and names. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto mean(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<detail::MeanOf<T>, Rank, 0>(detail::mean_along, detail::numbers(array), first, along...);
}

/// The sum of squared distances from the mean, over their number less `ddof`. It takes two passes, which keeps it
/// accurate. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
/// @param ddof `Ddof(1)` gives the unbiased estimate of the variance.
template <class T, int Rank>
detail::VarianceOf<T> variance(const Array<T, Rank>& array, Ddof ddof = Ddof(0)) {
  return static_cast<detail::VarianceOf<T>>(detail::variance(detail::numbers(array), ddof.value));
}

/// The variances along some axes, as a new array. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
/// @param first,along Axes by number or name, and perhaps a `Ddof` and `keepdims`. With `keepdims` and no axis, all are
///   reduced.
template <class T, int Rank, class First, class... Along>
auto variance(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<detail::VarianceOf<T>, Rank, 1>(detail::variance_along, detail::numbers(array), first,
                                                              along...);
}

/// The root of the variance. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
/// @param ddof `Ddof(1)` gives the unbiased estimate of the variance.
template <class T, int Rank>
detail::VarianceOf<T> standard_deviation(const Array<T, Rank>& array, Ddof ddof = Ddof(0)) {
  return static_cast<detail::VarianceOf<T>>(std::sqrt(detail::variance(detail::numbers(array), ddof.value)));
}

/// The roots of the variances along some axes, as a new array. Collective.
/// @param array Real or complex numbers. Its ghosts do not count.
/// @param first,along Axes by number or name, and perhaps a `Ddof` and `keepdims`. With `keepdims` and no axis, all are
///   reduced.
template <class T, int Rank, class First, class... Along>
auto standard_deviation(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<detail::VarianceOf<T>, Rank, 1>(detail::standard_deviation_along, detail::numbers(array),
                                                              first, along...);
}

/// The smallest element, or NaN if there is one. Collective.
/// @param array Real numbers. Throws if it is empty.
template <class T, int Rank>
std::remove_const_t<T> min(const Array<T, Rank>& array) {
  std::remove_const_t<T> result{};
  detail::extreme(detail::reals(array), true, &result);
  return result;
}

/// The smallest elements along some axes, as a new array. Collective.
/// @param array Real numbers. Throws if one of those axes is empty.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto min(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<std::remove_const_t<T>, Rank, 0>(detail::EitherReduction{detail::extreme_along, true},
                                                               detail::reals(array), first, along...);
}

/// The largest element, or NaN if there is one. Collective.
/// @param array Real numbers. Throws if it is empty.
template <class T, int Rank>
std::remove_const_t<T> max(const Array<T, Rank>& array) {
  std::remove_const_t<T> result{};
  detail::extreme(detail::reals(array), false, &result);
  return result;
}

/// The largest elements along some axes, as a new array. Collective.
/// @param array Real numbers. Throws if one of those axes is empty.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto max(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<std::remove_const_t<T>, Rank, 0>(detail::EitherReduction{detail::extreme_along, false},
                                                               detail::reals(array), first, along...);
}

/// The row-major index of the first minimum, or of the first NaN. `unravel_index` makes a point of it. Collective.
/// @param array Real numbers. Throws if it is empty.
template <class T, int Rank>
Index argmin(const Array<T, Rank>& array) {
  return detail::place_of_extreme(detail::reals(array), true);
}

/// The index of the first minimum along an axis, or the row-major one over several. Collective.
/// @param array Real numbers. Throws if one of those axes is empty.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto argmin(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<Index, Rank, 0>(detail::EitherReduction{detail::place_of_extreme_along, true},
                                              detail::reals(array), first, along...);
}

/// The row-major index of the first maximum, or of the first NaN. Collective.
/// @param array Real numbers. Throws if it is empty.
template <class T, int Rank>
Index argmax(const Array<T, Rank>& array) {
  return detail::place_of_extreme(detail::reals(array), false);
}

/// The index of the first maximum along an axis, or the row-major one over several. Collective.
/// @param array Real numbers. Throws if one of those axes is empty.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto argmax(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<Index, Rank, 0>(detail::EitherReduction{detail::place_of_extreme_along, false},
                                              detail::reals(array), first, along...);
}

/// Whether some element is other than zero. Collective.
/// @param array Numbers or bools. An empty one gives false.
template <class T, int Rank>
bool any(const Array<T, Rank>& array) {
  return detail::count_nonzero("any", detail::numbers(array)) > 0;
}

/// The same along some axes, as a new array. Collective.
/// @param array Numbers or bools.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto any(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<bool, Rank, 0>(detail::EitherReduction{detail::truth_along, false},
                                             detail::numbers(array), first, along...);
}

/// Whether every element is other than zero. Collective.
/// @param array Numbers or bools. An empty one gives true.
template <class T, int Rank>
bool all(const Array<T, Rank>& array) {
  return detail::count_nonzero("all", detail::numbers(array)) == array.size();
}

/// The same along some axes, as a new array. Collective.
/// @param array Numbers or bools.
/// @param first,along Axes by number or name, and perhaps `keepdims`. With that alone, all are reduced.
template <class T, int Rank, class First, class... Along>
auto all(const Array<T, Rank>& array, const First& first, const Along&... along) {
  return detail::reduce_along<bool, Rank, 0>(detail::EitherReduction{detail::truth_along, true}, detail::numbers(array),
                                             first, along...);
}

/// Whether all elements are within a tolerance of each other. Collective.
/// @param a It is broadcast with `b` as in `map`.
/// @param b The reference, whose magnitude scales the relative tolerance.
/// @param tolerance By default NumPy's.
template <class T, int RankA, class U, int RankB>
bool allclose(const Array<T, RankA>& a, const Array<U, RankB>& b, const Tolerance& tolerance = {}) {
  return detail::reduce_elements("allclose", Sum(), detail::IsFar{tolerance}, a, b) == 0;
}

}  // namespace kshard
