// Hager's estimate of a one-norm, with Higham's safeguards, which LAPACK's xGECON uses too.

#include "array/cells.hpp"
#include "array/storage.hpp"
#include "linalg/conditioning/condition.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/norms/line_sums.hpp"
#include "linalg/solvers/substitution.hpp"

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

struct IndexIfAtLeast {
  double bound;
  Index otherwise;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const T& x, Index index) const {
    return magnitude(widen(x)) >= bound ? index : otherwise;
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

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Widened<T> operator()(const T& x, const T& square) const {
    const double root = std::sqrt(real_of(widen(square)));
    return widen(x) * (divides ? 1 / root : root);
  }
};

void set_to(const AnyArray& x, const TrialVector& trial) {
  with_number(x.element_type(), [&](auto zero) {
    assign<decltype(zero)>("kshard::condition", x.state().interior, trial, flat_indices(x));
  });
}

void keep_phases(const AnyArray& x) {
  const Strided& cells = x.state().interior;
  with_number(cells.type, [&](auto zero) {
    assign<decltype(zero)>("kshard::condition", cells, Phase(), operand<const decltype(zero)>(cells));
  });
}

Index first_at_least(const AnyArray& x, double bound) {
  const Strided& cells = x.state().interior;
  return with_number(cells.type, [&](auto zero) {
    return accumulate("condition", x.mesh(), x.layout(), Min(),
                      element_loop(cells.extents, IndexIfAtLeast{bound, x.shape()[0]},
                                   operand<const decltype(zero)>(cells), flat_indices(x)));
  });
}

void apply_roots(const AnyArray& x, const TimesRoot& f, const AnyArray& squares) {
  const Strided& cells = x.state().interior;
  with_number(cells.type, [&](auto zero) {
    using T = decltype(zero);
    assign<T>("kshard::condition", cells, f, operand<const T>(cells), operand<const T>(squares.state().interior));
  });
}

void solve_in_place(const CyclicMatrix& factors, const AnyArray& x, const Triangular& first, const Triangular& second) {
  RightSides sides(factors, x);
  sides.solve(first);
  sides.solve(second);
  sides.store(x);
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
  fill_with(x.state().interior, 1 / n);
  double estimate = norm_of_product(Form::plain);
  // The gradient of the norm points to the column that promises most.
  for (int tried = 0; tried < max_columns && is_finite(estimate); ++tried) {
    keep_phases(x);
    const double promise = norm_of_product(Form::adjoint);
    if (!is_finite(promise)) return promise;
    if (tried > 0 && promise <= estimate) break;
    set_to(x, {first_at_least(x, promise), 0});
    estimate = std::max(estimate, norm_of_product(Form::plain));
  }
  // This catches the matrices whose columns cancel in the vectors above.
  set_to(x, {-1, 1 / std::max(n - 1, 1.0)});
  return std::max(estimate, norm_of_product(Form::plain) / (1.5 * n));
}

/// The permutation only reorders the columns of the inverse, and is left out.
double condition_of_lu(const Factorization& lu, const AnyArray& a, const Scaling& scaling) {
  if (!lu.pivots.are_in_range(a.element_type())) return HUGE_VAL;
  const AnyArray work = borrow_array(a.element_type(), {a.shape()[0]}, sharding_along(a, 0));
  const double of_inverse = estimate_one_norm(work, [&](const AnyArray& x, Form form) {
    const Triangular l{Triangle::lower, form, true};
    const Triangular u{Triangle::upper, form};
    solve_in_place(lu.factors, x, form == Form::plain ? l : u, form == Form::plain ? u : l);
  });
  return of_inverse * scaled_one_norm(a, scaling);
}

double condition_of_cholesky(const Factorization& cholesky, const AnyArray& diagonal) {
  const ElementType& type = diagonal.element_type();
  const AnyArray work = borrow_array(type, diagonal.shape(), diagonal.sharding());
  const double of_inverse = estimate_one_norm(work, [&](const AnyArray& x, Form /*form*/) {
    apply_roots(x, {false}, diagonal);
    solve_in_place(cholesky.factors, x, {Triangle::lower}, {Triangle::lower, Form::adjoint});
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
