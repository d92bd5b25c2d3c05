#pragma once

#include "core/numbers.hpp"

#include <kshard/array/reducers.hpp>

namespace kshard::detail {

/// A product of floating-point numbers, as `mantissa` times 2^(500 `steps`). A part of a product may leave the range
/// of a double although the whole does not, and would then make the result depend on the order of the factors.
template <class Wide>
struct alignas(16) ScaledProduct {
  ScaledProduct() = default;

  KOKKOS_FORCEINLINE_FUNCTION explicit ScaledProduct(const Wide& value, Index scale = 0)
      : mantissa(value), steps(scale) {
    for (; size() > 0x1p500 && size() < HUGE_VAL; ++steps) mantissa *= 0x1p-500;
    for (; size() < 0x1p-500 && size() > 0; --steps) mantissa *= 0x1p500;
  }

  KOKKOS_FORCEINLINE_FUNCTION ScaledProduct operator*(const ScaledProduct& other) const {
    return ScaledProduct(mantissa * other.mantissa, steps + other.steps);
  }

  KOKKOS_FORCEINLINE_FUNCTION Wide value() const {
    constexpr int past_the_range = 4;
    Wide result = mantissa;
    for (int i = 0; i < past_the_range && (i < steps || i < -steps); ++i) result *= steps > 0 ? 0x1p500 : 0x1p-500;
    return result;
  }

  Wide mantissa;
  Index steps;

 private:
  KOKKOS_FORCEINLINE_FUNCTION double size() const {
    if constexpr (is_complex<Wide>) {
      return std::fmax(std::fabs(mantissa.real()), std::fabs(mantissa.imag()));
    } else {
      return std::fabs(mantissa);
    }
  }
};

/// The type in which `Combine` takes up elements of type `T`, and the conversions to and from it.
template <class T, class Combine, class = void>
struct Totals {
  using Total = Accumulator<T>;

  KOKKOS_FORCEINLINE_FUNCTION static Total identity() { return Total(std::is_same_v<Combine, Add> ? 0 : 1); }
  KOKKOS_FORCEINLINE_FUNCTION static Total of(const T& element) { return Convert<Total>()(element); }
  KOKKOS_FORCEINLINE_FUNCTION static T rounded(const Total& total) { return Convert<T>()(total); }
};

template <class T>
struct Totals<T, Multiply, std::enable_if_t<is_complex<T> || std::is_floating_point_v<T>>> {
  using Total = ScaledProduct<Widened<T>>;

  KOKKOS_FORCEINLINE_FUNCTION static Total identity() { return of(T(1)); }
  KOKKOS_FORCEINLINE_FUNCTION static Total of(const T& element) { return Total(widen(element)); }
  KOKKOS_FORCEINLINE_FUNCTION static T rounded(const Total& total) { return Convert<T>()(total.value()); }
};

template <class Wide>
struct Totals<ScaledProduct<Wide>, Multiply> {
  using Total = ScaledProduct<Wide>;

  KOKKOS_FORCEINLINE_FUNCTION static Total identity() { return Total(Wide(1)); }
  KOKKOS_FORCEINLINE_FUNCTION static Total of(const Total& element) { return element; }
  KOKKOS_FORCEINLINE_FUNCTION static Total rounded(const Total& total) { return total; }
};

/// Calls `f` with the `Reducer` that multiplies totals of a type: integers of 64 bits, or a `ScaledProduct`.
template <class F>
void with_product_reducer(const ElementType& type, const F& f) {
  const auto offer = [&](auto identity) {
    if (type.bytes == sizeof identity) f(Reducer{identity, Multiply()});
  };
  offer(Index{1});
  offer(Totals<double, Multiply>::identity());
  offer(Totals<Kokkos::complex<double>, Multiply>::identity());
}

}  // namespace kshard::detail
