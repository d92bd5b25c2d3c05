#pragma once

#include <kshard/core/element.hpp>

#include <cmath>

namespace kshard::detail {

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);  // under HIP, `std::memcpy` is for the host
  return to;
}

/// A `static_cast` to `R` that also takes any number to a complex one.
template <class R>
struct Convert {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION R operator()(const T& value) const {
    static_assert(is_complex<R> || !is_complex<T>, "kshard: use map to say which part of a complex number is meant");
    if constexpr (is_complex<R> && is_complex<T>) {
      return R(static_cast<typename R::value_type>(value.real()), static_cast<typename R::value_type>(value.imag()));
    } else if constexpr (is_complex<R>) {
      return R(static_cast<typename R::value_type>(value));
    } else {
      return static_cast<R>(value);
    }
  }
};

template <class T>
struct Parts {
  using Real = T;
};

template <class T>
struct Parts<Kokkos::complex<T>> {
  using Real = T;
};

template <class T>
using RealOf = typename Parts<std::remove_const_t<T>>::Real;

/// Whether converting a `T` to an `R` would drop a fraction or an imaginary part.
template <class R, class T>
inline constexpr bool truncates = (is_complex<T> && std::is_arithmetic_v<R>) ||
                                  (std::is_floating_point_v<T> && (std::is_integral_v<R> || std::is_enum_v<R>));

KOKKOS_FORCEINLINE_FUNCTION double magnitude(double x) { return std::fabs(x); }
KOKKOS_FORCEINLINE_FUNCTION double magnitude(const Kokkos::complex<double>& z) {
  return std::hypot(z.real(), z.imag());
}

}  // namespace kshard::detail
