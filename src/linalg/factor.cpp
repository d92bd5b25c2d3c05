#include "linalg/arguments.hpp"
#include "linalg/elementwise.hpp"
#include "linalg/factorization.hpp"
#include "linalg/substitution.hpp"

#include <kshard/linalg/basics.hpp>

namespace kshard::detail {
namespace {

void begin_solve(const Cyclic& factors, const AnyArray& b) {
  expect_reachable("solve", factors.mesh(), b.sharding());
  begin_call("solve", {&b}, "order", factors.order(), "block", factors.block_size());
  expect_right_side("solve", {factors.order(), factors.order()}, b);
}

}  // namespace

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
  const bool is_lu = state().kind == Factorization::Kind::lu;
  RightSides sides(state().factors, b, state().permutation);
  sides.solve({Triangle::lower, Form::plain, is_lu});
  sides.solve(is_lu ? Triangular{Triangle::upper} : Triangular{Triangle::lower, Form::adjoint});
  sides.store(x);
}

AnyArray AnyFactor::inverse() const {
  AnyArray x = identity("inverse", state().factors.type(), state().factors.order(), state().sharding, {});
  solve_into(x, x);
  return x;
}

AnyArray AnyFactor::triangle(Triangle triangle, const std::optional<Sharding>& sharding) const {
  const char* const call = triangle == Triangle::lower ? "lower" : "upper";
  const Cyclic& factors = state().factors;
  expect_reachable(call, factors.mesh(), sharding);
  AnyArray result = allocate(call, factors.type(), {factors.order(), factors.order()},
                             sharding.value_or(state().sharding), {}, Zeroed::nothing);
  deliver(Patch(result).from(factors));
  keep_triangle(result.state().interior, triangle, result.box().lo);
  if (state().kind == Factorization::Kind::lu && triangle == Triangle::lower) {
    fill_with(diagonal_within(result.state().interior, result.box().lo), 1);
  }
  return result;
}

double AnyFactor::log_determinant() const { return state().log_determinant; }
Number AnyFactor::determinant_sign() const { return state().determinant_sign; }
const std::vector<Index>& AnyFactor::permutation() const { return state().permutation; }

}  // namespace kshard::detail
