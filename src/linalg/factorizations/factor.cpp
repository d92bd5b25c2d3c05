#include "linalg/arguments.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/solvers/substitution.hpp"

#include <kshard/linalg/basics.hpp>
#include <kshard/linalg/lu.hpp>

namespace kshard::detail {
namespace {

/// The first array is the right-hand side. The determinant tells two factors apart.
void begin_solve(const Factorization& f, std::initializer_list<const AnyArray*> arrays) {
  const AnyArray& b = **arrays.begin();
  const Index order = f.factors.order();
  for (const AnyArray* array : arrays) expect_reachable("solve", f.factors.mesh(), array->mesh());
  network_of(b.mesh()).enter("solve", arrays, "order", order, "block", f.factors.block_size(), "log determinant",
                             f.log_determinant);
  expect_right_side("solve", {order, order}, b);
}

void solve_with(const char* call, const Factorization& f, const AnyArray& x, const AnyArray& b) {
  const Triangular l{Triangle::lower, Form::plain, f.is_lu()};
  if (f.is_lu()) return substitute(call, {f.factors, {l, {Triangle::upper}}, &f.permutation}, f.scaling, x, b);
  expect_well_conditioned(call, f);
  substitute(call, {f.factors, {l, {Triangle::lower, Form::adjoint}}}, std::nullopt, x, b);
}

}  // namespace

AnyArray triangle_of(const char* call, const Factorization& factorization, Triangle triangle,
                     const Sharding& sharding) {
  const CyclicMatrix& factors = factorization.factors;
  AnyArray result = allocate(call, factors.type(), {factors.order(), factors.order()}, sharding, {}, Zeroed::nothing);
  Patch(result).from(factors).run();
  keep_triangle(factors.queue(), cells_of(result), triangle, result.box().lo);
  if (factorization.is_lu() && triangle == Triangle::lower) {
    fill_with(factors.queue(), diagonal_within(cells_of(result), result.box().lo), 1);
  }
  return result;
}

const Factorization& AnyFactor::state() const {
  if (!state_) fail(ErrorCode::invalid_state, "the factor was moved from, and holds nothing");
  return *state_;
}

AnyArray AnyFactor::solve(const AnyArray& b) const {
  const ProfilingRegion region("solve");
  begin_solve(state(), {&b});
  AnyArray x = allocate("solve", b.element_type(), b.shape(), b.sharding(), {}, Zeroed::nothing, b.names());
  solve_with("solve", state(), x, b);
  return x;
}

void AnyFactor::solve_into(const AnyArray& x, const AnyArray& b) const {
  const ProfilingRegion region("solve");
  begin_solve(state(), {&b, &x});
  expect_result_shape("solve", x, b.shape());
  solve_with("solve", state(), x, b);
}

AnyArray AnyFactor::half_solve(const AnyArray& b, Form form) const {
  const ProfilingRegion region("half_solve");
  AnyArray x = allocate("half_solve", b.element_type(), b.shape(), b.sharding(), {}, Zeroed::nothing, b.names());
  half_solve_into(x, b, form);
  return x;
}

void AnyFactor::half_solve_into(const AnyArray& x, const AnyArray& b, Form form) const {
  const ProfilingRegion region = begin_call("half_solve", {&b, &x}, "form", form);
  begin_solve(state(), {&b, &x});
  expect_result_shape("half_solve", x, b.shape());
  substitute("half_solve", {state().factors, {{Triangle::lower, form}}}, std::nullopt, x, b);
}

AnyArray AnyFactor::inverse() const {
  const ProfilingRegion region("inverse");
  AnyArray x = identity("inverse", state().factors.type(), state().factors.order(), state().sharding, {});
  begin_solve(state(), {&x});
  solve_with("inverse", state(), x, x);
  return x;
}

AnyArray AnyFactor::triangle(Triangle triangle, const std::optional<Sharding>& sharding) const {
  const char* const call = triangle == Triangle::lower ? "lower" : "upper";
  const ProfilingRegion region(call);
  expect_reachable(call, state().factors.mesh(), sharding);
  AnyArray result = triangle_of(call, state(), triangle, sharding.value_or(state().sharding));
  if (const std::optional<Scaling>& scaling = state().scaling; scaling && triangle == Triangle::upper) {
    scale_into(result, result, {scaling->rows, negated(scaling->columns)});  // `lu` scales only the columns
    expect_finite_solution(call, result);
  }
  return result;
}

AnyArray solve(const AnyArray& a, const AnyArray& b, const FactorOptions& options) {
  const ProfilingRegion region = begin_call("solve", {&a, &b});
  expect_right_side("solve", a.shape(), b);
  return AnyFactor::well_conditioned_lu("solve", a, options).solve(b);
}

double AnyFactor::log_determinant() const { return state().log_determinant; }
Number AnyFactor::determinant_sign() const { return state().determinant_sign; }
const std::vector<Index>& AnyFactor::permutation() const { return state().permutation; }

}  // namespace kshard::detail
