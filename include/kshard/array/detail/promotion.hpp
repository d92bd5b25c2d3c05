#pragma once

// The type of a result of arithmetic, by the rules of NumPy 2.

#include <kshard/core/detail/convert.hpp>

namespace kshard::detail {

/// Booleans, integers, reals and complex numbers, in this order.
template <class T>
inline constexpr int kind_of = is_complex<T> ? 3
                                             : (std::is_floating_point_v<T> ? 2 : (std::is_same_v<T, bool> ? 0 : 1));

/// A pointer to the narrowest type that holds the values of both, or else to `double`.
template <class T, class U>
constexpr auto promoted() {
  if constexpr (kind_of<T> < kind_of<U> || (kind_of<T> == kind_of<U> && sizeof(T) < sizeof(U))) {
    return promoted<U, T>();
  } else if constexpr (is_complex<T>) {
    return static_cast<Kokkos::complex<std::remove_pointer_t<decltype(promoted<RealOf<T>, RealOf<U>>())>>*>(nullptr);
  } else if constexpr (kind_of<T> == 2) {
    return static_cast<std::conditional_t<kind_of<U> == 2 || sizeof(U) <= 2, T, double>*>(nullptr);
  } else if constexpr (kind_of<U> == 0 || std::is_signed_v<T> == std::is_signed_v<U> ||
                       (std::is_signed_v<T> && sizeof(T) > sizeof(U))) {
    return static_cast<T*>(nullptr);
  } else {
    using Wider =
        std::conditional_t<sizeof(T) == 1, std::int16_t, std::conditional_t<sizeof(T) == 2, std::int32_t, Index>>;
    return static_cast<std::conditional_t<sizeof(T) == 8, double, Wider>*>(nullptr);
  }
}

template <class T, class U>
using Promoted = std::remove_pointer_t<decltype(promoted<T, U>())>;

/// What a number `S` of the program becomes beside elements of type `T`: it changes their kind, but not their
/// precision.
template <class S, class T>
using WeakScalar = std::conditional_t<
    kind_of<S> <= kind_of<T>, std::conditional_t<is_complex<S>, T, RealOf<T>>,
    std::conditional_t<
        kind_of<S> == 1, Index,
        std::conditional_t<kind_of<S> == 2, double, Kokkos::complex<std::conditional_t<kind_of<T> == 2, T, double>>>>>;

/// The type in which quotients and functions of `T` are computed.
template <class T>
using Inexact = std::conditional_t<std::is_integral_v<T>, double, T>;

/// The type in which sums of `T` are. That of two booleans counts, where NumPy's would be their "or".
template <class T>
using Counting = std::conditional_t<std::is_same_v<T, bool>, Index, T>;

/// Converts to `R`, but leaves a real number real, which spares a complex product its multiplications by zero.
template <class R, class T>
KOKKOS_FORCEINLINE_FUNCTION auto as_operand_of(const T& value) {
  return Convert<std::conditional_t<is_complex<T>, R, RealOf<R>>>()(value);
}

}  // namespace kshard::detail
