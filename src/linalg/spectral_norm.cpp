// Golub and Kahan's bidiagonalisation from a fixed random vector. The largest singular value of the bidiagonal matrix
// rises to that of `a`, and does so although rounding spoils the orthogonality of the vectors.

#include "array/storage.hpp"
#include "linalg/elementwise.hpp"
#include "linalg/spectral_norm.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/linalg/matmul.hpp>
#include <kshard/linalg/norm.hpp>
#include <kshard/random/draw.hpp>

namespace kshard::detail {
namespace {

struct DrawAt {
  random::Key key;

  KOKKOS_FUNCTION float operator()(Index index) const { return random::normal_at<float>(key, index); }
};

struct DividedBy {
  double divisor;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Widened<T> operator()(const T& x) const {
    return widen(x) / divisor;
  }
};

/// The largest eigenvalue of the symmetric matrix with a zero diagonal and these elements beside it, by bisection.
double largest_eigenvalue(const std::vector<double>& beside) {
  const double unit = *std::max_element(beside.begin(), beside.end());
  const auto is_above_all = [&](double x) {
    double pivot = x;
    for (const double element : beside) {
      pivot = x - element / unit * (element / unit) / pivot;
      if (pivot <= 0) return false;
    }
    return true;
  };
  double low = 1;
  double high = 2;
  for (int bit = 0; bit < std::numeric_limits<double>::digits; ++bit) {
    const double middle = (low + high) / 2;
    (is_above_all(middle) ? high : low) = middle;
  }
  return low * unit;
}

/// Scales a vector to length 1, and returns its length before.
double normalize(const AnyArray& x) {
  const double length = norm(x, Norm::two);
  const Strided& cells = x.state().interior;
  with_number(cells.type, [&](auto zero) {
    using T = decltype(zero);
    assign<T>("kshard::norm", cells, DividedBy{length}, operand<const T>(cells));
  });
  return length;
}

}  // namespace

double spectral_norm(const AnyArray& a) {
  const auto vector_along = [&](int dim) {
    return borrow_array(a.element_type(), {a.shape()[dim]}, {a.mesh(), a.sharding().partition().select({dim})});
  };
  AnyArray next = vector_along(0);
  AnyArray last = vector_along(1);
  with_number(a.element_type(), [&](auto zero) {
    assign<decltype(zero)>("kshard::norm", last.state().interior, DrawAt{random::key(0)}, flat_indices(last));
  });
  normalize(last);

  const double epsilon = epsilon_of(a.element_type());
  std::vector<double> bidiagonal;
  double estimate = 0;
  // The estimate can rest for a while at a singular value just below the largest, so it must stand for long.
  for (std::size_t check = 16;; std::swap(next, last)) {
    MatmulOptions options;
    options.a = bidiagonal.size() % 2 == 0 ? Form::plain : Form::adjoint;
    options.beta = bidiagonal.empty() ? 0 : -bidiagonal.back();
    matmul_into(next, a, last, options);
    const double length = normalize(next);
    if (!is_finite(length)) return HUGE_VAL;
    if (length == 0) return bidiagonal.empty() ? 0 : largest_eigenvalue(bidiagonal);
    bidiagonal.push_back(length);
    if (bidiagonal.size() < check) continue;
    const double before = std::exchange(estimate, largest_eigenvalue(bidiagonal));
    if (estimate <= before * (1 + 16 * epsilon)) return estimate;
    check += std::max<std::size_t>(16, check / 2);
  }
}

}  // namespace kshard::detail
