// Hager's estimate of a one-norm, with Higham's safeguards, which LAPACK's xGECON uses too.

#include "linalg/arguments.hpp"
#include "linalg/conditioning/condition.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/solvers/substitution.hpp"

#include <kshard/array/statistics.hpp>
#include <kshard/linalg/matmul.hpp>
#include <kshard/linalg/norm.hpp>

namespace kshard::detail {
namespace {

struct Phase {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Widened<T> operator()(const T& x) const {
    const double size = magnitude(widen(x));
    return size > 0 ? widen(x) / size : Widened<T>(1);
  }
};

/// A column of the identity; or, without one, a ramp from 1 to 2 of alternating signs.
struct TrialVector {
  Index column;
  double slope;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index index) const {
    if (column >= 0) return index == column ? 1 : 0;
    return (index % 2 == 0 ? 1 : -1) * (1 + slope * static_cast<double>(index));
  }
};

struct TimesRoot {
  bool divides;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(double x, double square) const {
    return x * (divides ? 1 / std::sqrt(square) : std::sqrt(square));
  }
};

void set_to(const AnyArray& x, const TrialVector& trial) {
  clear(queue_of(x), cells_of(x));
  with_real(x.element_type(), [&](auto zero) {
    assign<decltype(zero)>(queue_of(x), "kshard::condition", real_parts(cells_of(x)), trial, flat_indices(x));
  });
}

void keep_phases(const AnyArray& x) {
  with_number(x.element_type(), [&](auto zero) {
    using T = decltype(zero);
    assign<T>(queue_of(x), "kshard::condition", cells_of(x), Phase(), operand<const T>(cells_of(x)));
  });
}

Index place_of_largest(const AnyArray& x) {
  const AnyArray magnitudes = borrow_along(x, 0, element_type<double>());
  magnitudes_into(queue_of(x), cells_of(magnitudes), cells_of(x));
  return argmax(Array<double, 1>(magnitudes));
}

void apply_roots(const AnyArray& x, const TimesRoot& f, const AnyArray& squares) {
  const Strided reals = as_real(as_column(cells_of(x)));
  with_real(reals.type, [&](auto zero) {
    using T = decltype(zero);
    const Operand<const T*> of_rows{operand<T>(cells_of(squares)).first, {reals.extents[1], 0}};
    assign<T>(queue_of(x), "kshard::condition", reals, f, operand<const T>(reals), of_rows);
  });
}

}  // namespace

double estimate_one_norm(const AnyArray& x, InPlaceProduct multiply) {
  constexpr int max_columns = 4;
  const auto n = static_cast<double>(x.shape()[0]);
  const auto norm_of_product = [&](Form form) {
    multiply(x, form);
    const double size = norm(x, form == Form::plain ? Norm::one : Norm::infinity);
    return is_finite(size) ? size : HUGE_VAL;
  };
  if (n == 0) return 0;
  fill_with(queue_of(x), cells_of(x), 1 / n);
  double estimate = norm_of_product(Form::plain);
  // The gradient of the norm points to the column that promises most.
  for (int tried = 0; tried < max_columns && is_finite(estimate); ++tried) {
    keep_phases(x);
    const double promise = norm_of_product(Form::adjoint);
    if (!is_finite(promise)) return promise;
    if (tried > 0 && promise <= estimate) break;
    set_to(x, {place_of_largest(x), 0});
    estimate = std::max(estimate, norm_of_product(Form::plain));
  }
  // This catches the matrices whose columns cancel in the vectors above.
  set_to(x, {-1, 1 / std::max(n - 1, 1.0)});
  return std::max(estimate, norm_of_product(Form::plain) / (1.5 * n));
}

/// The permutation only reorders the columns of the inverse, and is left out.
double condition_of_lu(const Factorization& lu, const AnyArray& a, const Scaling& scaling) {
  if (!lu.pivots.are_in_range(a.element_type())) return HUGE_VAL;
  const AnyArray work = borrow_along(a, 0, a.element_type());
  const double of_inverse = estimate_one_norm(work, [&](const AnyArray& x, Form form) {
    const Triangular l{Triangle::lower, form, true};
    const Triangular u{Triangle::upper, form};
    substitute_in_place({lu.factors, form == Form::plain ? std::vector{l, u} : std::vector{u, l}}, x);
  });
  return of_inverse * scaled_one_norm(a, scaling);
}

double condition_of_cholesky(const Factorization& cholesky, const AnyArray& diagonal) {
  const ElementType& type = diagonal.element_type();
  const AnyArray work = borrow_along(diagonal, 0, type);
  const double of_inverse = estimate_one_norm(work, [&](const AnyArray& x, Form /*form*/) {
    apply_roots(x, {false}, diagonal);
    substitute_in_place({cholesky.factors, {{Triangle::lower}, {Triangle::lower, Form::adjoint}}}, x);
    apply_roots(x, {false}, diagonal);
  });
  // No element of the scaled matrix exceeds 1. Its true norm takes a copy of the factor, and is seldom needed.
  const double bound = of_inverse * static_cast<double>(diagonal.shape()[0]);
  if (bound * epsilon_of(type) < 1) return bound;
  const AnyArray l = triangle_of("solve", cholesky, Triangle::lower, cholesky.sharding);
  MatmulOptions adjoint;
  adjoint.a = Form::adjoint;
  return of_inverse * estimate_one_norm(work, [&](const AnyArray& x, Form /*form*/) {
           apply_roots(x, {true}, diagonal);
           matmul_into(x, l, x, adjoint);
           matmul_into(x, l, x, MatmulOptions());
           apply_roots(x, {true}, diagonal);
         });
}

void expect_well_conditioned(const char* call, double condition, const Factorization& factorization) {
  const ElementType& type = factorization.factors.type();
  const Index pivot = factorization.pivots.smallest_at;
  if (condition * epsilon_of(type) < 1) return;
  throw PivotError(
      fmt::format("{}: the matrix is singular to the precision of {}: even equilibrated, its condition "
                  "number is about {:.0e}, and pivot {} is the smallest; to insist, call lu(a).solve(b) or "
                  "lu(a).inverse()",
                  call, to_string(type), condition, pivot),
      pivot);
}

}  // namespace kshard::detail
