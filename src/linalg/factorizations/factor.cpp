#include "linalg/arguments.hpp"
#include "linalg/conditioning/condition.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/solvers/substitution.hpp"

#include <kshard/linalg/basics.hpp>

namespace kshard::detail {
namespace {

void begin_solve(const CyclicMatrix& factors, const AnyArray& b) {
  expect_reachable("solve", factors.mesh(), b.sharding());
  begin_call("solve", {&b}, "order", factors.order(), "block", factors.block_size());
  expect_right_side("solve", {factors.order(), factors.order()}, b);
}

void solve_with(const char* call, const Factorization& f, const AnyArray& x, const AnyArray& b) {
  if (f.diagonal) {
    if (!f.condition) f.condition = condition_of_cholesky(f, *f.diagonal);
    expect_well_conditioned(call, *f.condition, f);
  }
  const bool is_lu = f.kind == Factorization::Kind::lu;
  const Triangular first{Triangle::lower, Form::plain, is_lu};
  const Triangular second = is_lu ? Triangular{Triangle::upper} : Triangular{Triangle::lower, Form::adjoint};
  substitute(call, {f.factors, {first, second}, f.permutation, f.scaling}, x, b);
}

}  // namespace

AnyArray triangle_of(const char* call, const Factorization& factorization, Triangle triangle,
                     const Sharding& sharding) {
  const CyclicMatrix& factors = factorization.factors;
  AnyArray result = allocate(call, factors.type(), {factors.order(), factors.order()}, sharding, {}, Zeroed::nothing);
  deliver(Patch(result).from(factors));
  keep_triangle(result.state().interior, triangle, result.box().lo);
  if (factorization.kind == Factorization::Kind::lu && triangle == Triangle::lower) {
    fill_with(diagonal_within(result.state().interior, result.box().lo), 1);
  }
  return result;
}

const Factorization& AnyFactor::state() const {
  if (!state_) fail("the factor was moved from, and holds nothing");
  return *state_;
}

AnyArray AnyFactor::solve(const AnyArray& b) const {
  begin_solve(state().factors, b);
  AnyArray x = allocate("solve", b.element_type(), b.shape(), b.sharding(), {}, Zeroed::nothing, b.names());
  solve_into(x, b);
  return x;
}

void AnyFactor::solve_into(const AnyArray& x, const AnyArray& b) const {
  begin_solve(state().factors, b);
  begin_call("solve", {&b, &x}, "log determinant", state().log_determinant);  // which tells two factors apart
  expect_result_shape("solve", x, b.shape());
  solve_with("solve", state(), x, b);
}

AnyArray AnyFactor::inverse() const {
  AnyArray x = identity("inverse", state().factors.type(), state().factors.order(), state().sharding, {});
  begin_solve(state().factors, x);
  solve_with("inverse", state(), x, x);
  return x;
}

AnyArray AnyFactor::triangle(Triangle triangle, const std::optional<Sharding>& sharding) const {
  const char* const call = triangle == Triangle::lower ? "lower" : "upper";
  expect_reachable(call, state().factors.mesh(), sharding);
  AnyArray result = triangle_of(call, state(), triangle, sharding.value_or(state().sharding));
  if (const std::optional<Scaling>& scaling = state().scaling; scaling && triangle == Triangle::upper) {
    scale_into(result, result, {scaling->rows, negated(scaling->columns)});  // `lu` scales only the columns
    expect_finite_solution(call, result);
  }
  return result;
}

double AnyFactor::log_determinant() const { return state().log_determinant; }
Number AnyFactor::determinant_sign() const { return state().determinant_sign; }
const std::vector<Index>& AnyFactor::permutation() const { return state().permutation; }

}  // namespace kshard::detail
