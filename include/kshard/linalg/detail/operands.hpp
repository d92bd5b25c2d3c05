#pragma once

#include <kshard/array/array.hpp>
#include <kshard/core/detail/convert.hpp>

namespace kshard::detail {

/// Holds a value of any of the four element types of linear algebra.
using Number = Kokkos::complex<double>;

template <class T>
inline constexpr bool is_single = scalar_of<std::remove_const_t<T>>() == Scalar::f32
                                  || scalar_of<std::remove_const_t<T>>() == Scalar::c64;

template <class T>
std::remove_const_t<T> narrow(const Number& value) {
  if constexpr (is_complex<T>) {
    return Convert<std::remove_const_t<T>>()(value);
  } else {
    return static_cast<std::remove_const_t<T>>(value.real());
  }
}

template <class T>
constexpr void expect_algebraic() {
  static_assert(is_complex<T> || std::is_same_v<const T, const float> || std::is_same_v<const T, const double>,
                "kshard: linear algebra is in float, double and Kokkos::complex of those");
}

/// An operand whose elements must be of type `Target`.
template <class Target, class T, int Rank>
const AnyArray& algebraic(const Array<T, Rank>& array) {
  expect_algebraic<Target>();
  return readable_as<Target>(array);
}

template <class Target, class T, int Rank>
const AnyArray& matrix(const Array<T, Rank>& array) {
  static_assert(Rank == 2, "kshard: expected a matrix");
  return algebraic<Target>(array);
}

template <class Target, class T, int Rank>
const AnyArray& vector_or_matrix(const Array<T, Rank>& array) {
  static_assert(Rank <= 2, "kshard: expected a vector or a matrix");
  return algebraic<Target>(array);
}

}  // namespace kshard::detail
