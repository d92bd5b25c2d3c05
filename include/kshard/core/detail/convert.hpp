#pragma once

#include <kshard/core/element.hpp>

#include <cstring>

namespace kshard::detail {

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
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

}  // namespace kshard::detail
