// The calls that equilibrate a matrix before they factor it, and judge its condition.

#include "linalg/arguments.hpp"
#include "linalg/conditioning/condition.hpp"

#include <kshard/linalg/lu.hpp>

namespace kshard::detail {
namespace {

struct EquilibratedLu {
  Factorization lu;
  double condition;
};

EquilibratedLu factor_scaled(const char* call, const AnyArray& a, const FactorOptions& options, const AnyArray& rows) {
  const Scaling scaling{rows, normalizing_exponents(a, 1, rows)};
  Factorization lu = factor_lu(call, a, options, scaling);
  const double condition = condition_of_lu(lu, a, scaling);
  return {std::move(lu), condition};
}

/// Normalises the rows and then the columns, as LAPACK does. In a matrix with many zeros, that mistakes a large column
/// for large rows. So where the rows differ much and the outcome is poor, it tries two scalings of the columns first.
EquilibratedLu equilibrate_and_factor(const char* call, const AnyArray& a, const FactorOptions& options) {
  constexpr double harmless_spread = 8;
  const ProfilingRegion region = begin_call(call, {&a}, to_string(options));
  expect_square(call, a);
  expect_finite(call, a);
  const AnyArray rows = normalizing_exponents(a, 0);
  EquilibratedLu best = factor_scaled(call, a, options, rows);
  // The square of the order is more than a random matrix has.
  const double usual =
      std::min(std::pow(static_cast<double>(a.shape()[0]), 2), 1 / std::sqrt(epsilon_of(a.element_type())));
  const auto is_poor = [&] { return best.condition > usual; };
  const auto try_after = [&](const AnyArray& columns) {
    EquilibratedLu other = factor_scaled(call, a, options, normalizing_exponents(a, 0, columns));
    if (other.condition < best.condition) best = std::move(other);
  };
  if (!is_poor() || spread_of(rows) <= harmless_spread) return best;
  try_after(normalizing_exponents(a, 1));
  if (is_poor()) try_after(geometric_column_exponents(a));
  return best;
}

}  // namespace

AnyFactor AnyFactor::well_conditioned_lu(const char* call, const AnyArray& a, const FactorOptions& options) {
  EquilibratedLu best = equilibrate_and_factor(call, a, options);
  const Diagonal& pivots = best.lu.pivots;
  if (const Index pivot = pivots.first_bad; pivot != Diagonal::nowhere) {
    if (!pivots.is_zero) expect_pivots_in_range(call, best.lu);
    throw PivotError(fmt::format("{}: the matrix is singular: pivot {} is zero; lu(a).solve(b) insists, unless its own "
                                 "rounding gives a zero too",
                                 call, pivot),
                     pivot);
  }
  expect_well_conditioned(call, best.condition, best.lu);
  return AnyFactor(std::make_shared<const Factorization>(std::move(best.lu)));
}

AnyArray solve(const AnyArray& a, const AnyArray& b, const FactorOptions& options) {
  const ProfilingRegion region = begin_call("solve", {&a, &b});
  expect_right_side("solve", a.shape(), b);
  return AnyFactor::well_conditioned_lu("solve", a, options).solve(b);
}

double estimate_condition(const AnyArray& a, const FactorOptions& options) {
  return equilibrate_and_factor("estimate_condition", a, options).condition;
}

}  // namespace kshard::detail
