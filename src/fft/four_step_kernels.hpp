#pragma once

// What the four-step and Bluestein's methods do to one element. With the chirp c(k) = exp(-i pi k^2 / n), the transform
// of x is c times the convolution of c x with conj(c).

#include "core/numbers.hpp"
#include "fft/roots.hpp"

namespace kshard::detail::fourier {

struct LoadElement {
  Roots chirps;  ///< Without a table, there are none.
  bool is_inverse;
  Index real_length;  ///< Of the field, if the elements are half of its spectrum; otherwise 0.

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Complex128 operator()(const T& element, Index k) const {
    Complex128 value = Convert<Complex128>()(element);
    if (is_inverse) value = conjugate(value);
    // Each bin stands for its conjugate too, which adds the same to the real part.
    if (real_length > 0) value = k == 0 || 2 * k == real_length ? Complex128(value.real()) : 2.0 * value;
    return chirps.table == nullptr ? value : value * chirps.at_square(k);
  }
};

template <class R>
struct StoreElement {
  Roots chirps;
  bool is_inverse;
  double scale;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Widened<R> operator()(const T& element, Index k) const {
    Complex128 value = scale * widen(element);
    if (chirps.table != nullptr) value = conjugate(value) * chirps.at_square(k);
    if constexpr (is_complex<R>) {
      return is_inverse ? conjugate(value) : value;
    } else {
      return value.real();
    }
  }
};

struct Twiddle {
  Roots roots;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Complex128 operator()(const T& element, Index row, Index column) const {
    return widen(element) * roots(row * column);
  }
};

/// The conjugate chirp on a circle, with the factor of the convolution's inverse transform.
struct CircularChirp {
  Roots chirps;
  Index length;

  KOKKOS_FORCEINLINE_FUNCTION Complex128 operator()(Index k) const {
    const Index distance = 2 * k < length ? k : length - k;
    if (2 * distance >= chirps.order) return {0, 0};
    return 1 / static_cast<double>(length) * conjugate(chirps.at_square(distance));
  }
};

/// Conjugated, so that a forward transform gives the conjugate of the convolution.
struct ApplyFilter {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& element, const T& filter) const {
    return conjugate(element * filter);
  }
};

}  // namespace kshard::detail::fourier
