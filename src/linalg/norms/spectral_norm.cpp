// Golub and Kahan's bidiagonalisation from a fixed random vector. The largest singular value of the bidiagonal matrix
// rises to that of `a`, and does so although rounding spoils the orthogonality of the vectors.

#include "array/storage.hpp"
#include "linalg/arguments.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/norms/norms.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/linalg/matmul.hpp>
#include <kshard/random/arrays.hpp>

namespace kshard::detail {
namespace {

struct DividedBy {
  double divisor;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(double x) const { return x / divisor; }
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

void divide_into(const AnyArray& target, const AnyArray& source, double divisor) {
  with_real(target.element_type(), [&](auto zero) {
    using T = decltype(zero);
    assign<T>(queue_of(target), "kshard::norm", as_real(cells_of(target)), DividedBy{divisor},
              operand<const T>(as_real(cells_of(source))));
  });
}

/// Scales a vector to length 1, and returns its length before.
double normalize(const AnyArray& x) {
  const double length = norm(x, Norm::two);
  divide_into(x, x, length);
  return length;
}

/// For a matrix whose `largest` magnitude is far from both ends of the range.
double largest_singular_value(const AnyArray& a, double largest) {
  AnyArray next = borrow_along(a, 0, a.element_type());
  AnyArray last = borrow_along(a, 1, a.element_type());
  const AnyArray drawn = borrow_along(a, 1, real_part(a.element_type()));
  draw_normal(drawn, random::key(0));
  clear(queue_of(a), cells_of(last));
  copy(queue_of(a), real_parts(cells_of(last)), cells_of(drawn));
  normalize(last);

  const double epsilon = epsilon_of(a.element_type());
  std::vector<double> bidiagonal;
  double estimate = 0;
  // Without rounding, two products for each singular value would do.
  const auto max_products = static_cast<std::size_t>(1000 + 100 * std::min(a.shape()[0], a.shape()[1]));
  // The estimate can rest for a while at a singular value just below the largest, so it must stand for long.
  for (std::size_t check = 16; bidiagonal.size() < max_products; std::swap(next, last)) {
    MatmulOptions options;
    options.a = bidiagonal.size() % 2 == 0 ? Form::plain : Form::adjoint;
    options.beta = bidiagonal.empty() ? 0 : -bidiagonal.back();
    matmul_into(next, a, last, options);
    const double length = normalize(next);
    const bool is_exhausted = length <= epsilon * epsilon * largest;
    if (is_exhausted) return bidiagonal.empty() ? 0 : largest_eigenvalue(bidiagonal);
    bidiagonal.push_back(length);
    if (bidiagonal.size() < check) continue;
    const double before = std::exchange(estimate, largest_eigenvalue(bidiagonal));
    if (estimate <= before * (1 + 16 * epsilon)) return estimate;
    check += std::max<std::size_t>(16, check / 2);
  }
  fail(ErrorCode::unsupported,
       "norm: the two-norm has not converged in {} products; Norm::frobenius bounds it from above", max_products);
}

}  // namespace

double spectral_norm(const AnyArray& a, double largest) {
  const int exponent = std::ilogb(largest);
  if (std::abs(exponent) <= safe_exponent(a.element_type()) / 2) return largest_singular_value(a, largest);
  const double unit = std::ldexp(1.0, exponent);
  const AnyArray scaled = allocate("norm", a.element_type(), a.shape(), a.sharding(), {}, Zeroed::nothing);
  divide_into(scaled, a, unit);
  return largest_singular_value(scaled, largest / unit) * unit;
}

}  // namespace kshard::detail
