#include "core/strided.hpp"
#include "linalg/local/elementwise.hpp"

#include <kshard/array/detail/assign.hpp>

namespace kshard::detail {
namespace {

/// A real factor multiplies each part of a complex number by itself, so that an infinite part spoils no other.
template <class T>
struct Times {
  T factor;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& x) const {
    if constexpr (is_complex<T>) {
      if (factor.imag() == 0) return T(factor.real() * x.real(), factor.real() * x.imag());
    }
    return factor * x;
  }
};

template <class T>
struct Combination {
  Times<T> alpha;
  Times<T> beta;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& x, const T& y) const { return alpha(x) + beta(y); }
};

struct Conjugate {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& x) const {
    return conjugate(x);
  }
};

struct ZeroWherePositive {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(T& x, Index distance) const {
    if (distance > 0) x = T(0);
  }
};

}  // namespace

void axpby(const Strided& y, const Number& alpha, const Strided& x, const Number& beta) {
  static const std::string label = "kshard::axpby";
  with_number(y.type, [&](auto zero) {
    using T = decltype(zero);
    const Times<T> times_alpha{narrow<T>(alpha)};
    if (beta == 0.0) return assign<T>(label, y, times_alpha, operand<const T>(x));
    assign<T>(label, y, Combination<T>{times_alpha, {narrow<T>(beta)}}, operand<const T>(x), operand<const T>(y));
  });
}

void rescale(const Strided& y, const Number& beta) {
  if (beta == 0.0) return clear(unconverted_queue(), y);
  if (beta != 1.0) axpby(y, beta, y, 0);
}

void conjugate_into(const Strided& y, const Strided& x) {
  with_number(y.type, [&](auto zero) {
    using T = decltype(zero);
    assign<T>("kshard::conjugate", y, Conjugate(), operand<const T>(x));
  });
}

void fill_with(const Strided& cells, const Number& value) {
  with_number(cells.type, [&](auto zero) { fill_cells(cells, narrow<decltype(zero)>(value)); });
}

void keep_triangle(const Strided& a, Triangle triangle, const Dims& origin) {
  const Index sign = triangle == Triangle::lower ? 1 : -1;
  const Operand<Counter> past_diagonal{{sign * (origin[1] - origin[0])}, {-sign, sign}};
  with_number(a.type, [&](auto zero) {
    launch(unconverted_queue(), "kshard::triangle",
           element_loop(a.extents, ZeroWherePositive(), operand<decltype(zero)>(a), past_diagonal));
  });
}

}  // namespace kshard::detail
