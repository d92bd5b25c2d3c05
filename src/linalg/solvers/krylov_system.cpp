#include "array/storage.hpp"
#include "core/strided.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/solvers/krylov_system.hpp"

#include <kshard/array/detail/alignment.hpp>
#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/norm.hpp>

namespace kshard::detail {
namespace {

const KrylovProblem& checked(const char* call, const KrylovProblem& problem) {
  const CgOptions& options = problem.options;
  expect_same_shape(call, problem.b, problem.x);
  expect_names_in_place(call, problem.b.names(), problem.x.names());
  if (!(options.relative >= 0 && options.absolute >= 0) || options.max_iterations < automatic) {
    fail("{}: the tolerances {} and {} and the limit of {} iterations must not be negative", call, options.relative,
         options.absolute, options.max_iterations);
  }
  if (!(options.divergence >= 1) || options.restart < 1) {
    fail("{}: divergence is {} and restart is {}, and both must be at least 1", call, options.divergence,
         options.restart);
  }
  network_of(problem.x.mesh()).all().agree(call, [&] {
    if (problem.x.state().memory.overlaps(problem.b.state().memory)) fail("x and b share memory; clone one of them");
  });
  return problem;
}

int shift_for(double length, const ElementType& type) {
  const double limit = std::ldexp(1.0, safe_exponent(type));
  if (length > limit) return headroom(type);
  return length > 0 && length < 1 / limit ? -headroom(type) : 0;
}

const char* advice_for(StopReason reason) {
  switch (reason) {
    case StopReason::iteration_limit: return "raise max_iterations, or give a preconditioner";
    case StopReason::diverged:
      return "b may lie outside the range of a singular operator, or the operator may not be Hermitian; if it is only "
             "ill-conditioned, raise divergence";
    case StopReason::stagnated:
      return "the tolerance may be below what rounding allows, b may lie outside the range of a singular operator, or "
             "gmres may need a larger restart";
    case StopReason::singular: return "b lies outside the range of an operator that is singular to rounding";
    case StopReason::indefinite_operator:
      return "the operator is singular or indefinite; minres takes an indefinite one, and gmres one that is not "
             "Hermitian";
    case StopReason::indefinite_preconditioner:
      return "the preconditioner is singular or indefinite; gmres takes an indefinite one";
    default: return "b, x, or a result of the operator or the preconditioner is not finite";
  }
}

}  // namespace

KrylovSystem::KrylovSystem(const char* call, const KrylovProblem& problem, Index iterations_per_round)
    : region_(begin_call(call, {&problem.b, &problem.x}, to_string(problem.options),
                         problem.precondition ? "preconditioned" : "plain")),
      call_(call),
      problem_(checked(call, problem)),
      guard_(problem.x.mesh(), call, CallbackGuard::IfAllThrow::rethrow),
      monitor_(problem.x.mesh(), guard_, problem.options.monitor),
      r_(like_x()),
      p_(like_x()),
      q_(like_x()),
      x_before_(like_x()),
      limit_(problem.options.max_iterations) {
  const auto size = static_cast<double>(x().shape().size());
  const double usual = 10 * size * std::min(static_cast<double>(iterations_per_round), size);
  if (limit_ == automatic) limit_ = static_cast<Index>(std::min(usual, 0x1p62));
}

AnyArray KrylovSystem::like_x() const { return borrow_like(call_, x()); }

void KrylovSystem::load_b() const {
  move_into(r_, resharding(problem_.b.with_names(x().names())));  // a matrix's rows and columns have different names
  rescale(queue_of(r_), cells_of(r_), std::ldexp(1.0, -shift_));
}

/// Sets the residual afresh, and returns its norm.
double KrylovSystem::restart() {
  update(p_, std::ldexp(1.0, -shift_), x(), 0);
  guard_.run([&] { problem_.apply(q_, p_); });
  load_b();
  update(r_, -1, q_, 1);
  return norm(r_, Norm::frobenius);
}

std::optional<StopReason> KrylovSystem::reason_at(double residual) const {
  if (!is_finite(residual)) return StopReason::not_finite;
  if (residual <= goal_)
    return residual <= relative_goal_ ? StopReason::converged_relative : StopReason::converged_absolute;
  if (residual > max_residual_) return StopReason::diverged;
  if (result_.iterations >= limit_) return StopReason::iteration_limit;
  return std::nullopt;
}

bool KrylovSystem::goes_on(double length) {
  const double residual = std::ldexp(length, exponent_ - shift_);
  monitor_(++result_.iterations, std::ldexp(length, exponent_));
  claims_convergence_ = residual <= cycle_goal_ || length <= epsilon_of(r_.element_type()) * first_length_;
  return !claims_convergence_ && residual <= max_residual_ && is_finite(residual) && result_.iterations < limit_;
}

bool KrylovSystem::is_spoilt_by_rounding(double size_before, double size, double gain, double first_length) const {
  if (!is_finite(size)) return true;
  return size > 100 * first_length && size > 1.1 * size_before && epsilon_of(r_.element_type()) * size > gain;
}

std::optional<StopReason> KrylovSystem::run_cycle(FunctionRef<std::optional<StopReason>()> cycle) {
  const double before = result_.residual;
  const Index first_iteration = result_.iterations;
  const int max_exponent = real_part(r_.element_type()).scalar == Scalar::f32 ? 120 : 1000;
  exponent_ = std::clamp(std::ilogb(before) + shift_, -max_exponent, max_exponent);
  first_length_ = std::ldexp(before, shift_ - exponent_);
  rescale(queue_of(r_), cells_of(r_), std::ldexp(1.0, shift_ - exponent_));
  copy(queue_of(r_), cells_of(x_before_), cells_of(x()));
  // After a claim that the true residual has refuted, a cycle aims far enough down to tell drift from stagnation.
  cycle_goal_ = std::exchange(claims_convergence_, false) ? std::min(goal_, before / 4) : goal_;
  const std::optional<StopReason> breakdown = cycle();
  result_.residual = restart();

  // A cycle that has only run out of room need gain no more than would give five digits in a million iterations.
  const auto steps = static_cast<double>(result_.iterations - first_iteration);
  const double least_gain = claims_convergence_ || breakdown ? 0.5 : std::min(0.5, 1e-5 * steps);
  const bool was_modest = claims_convergence_ && cycle_goal_ > before / 4;
  const bool has_gained = was_modest || result_.residual < (1 - least_gain) * before;
  std::optional<StopReason> reason = reason_at(result_.residual);
  if (result_.residual <= goal_) return reason;
  if (breakdown && !(breakdown == StopReason::singular && has_gained)) reason = breakdown;
  if (!reason && !has_gained) reason = StopReason::stagnated;
  if (reason && reason != StopReason::iteration_limit && !(result_.residual <= before)) {
    copy(queue_of(r_), cells_of(x()), cells_of(x_before_));
    result_.residual = before;
  }
  return reason;
}

CgResult KrylovSystem::solve(FunctionRef<std::optional<StopReason>()> cycle) {
  const CgOptions& options = problem_.options;
  double length_of_b = norm(problem_.b, Norm::frobenius);
  if (length_of_b == 0) clear(queue_of(x()), cells_of(x()));
  shift_ = shift_for(length_of_b, x().element_type());
  if (shift_ != 0) {
    load_b();
    length_of_b = norm(r_, Norm::frobenius);
  }
  relative_goal_ = options.relative * length_of_b;
  goal_ = std::max(relative_goal_, std::ldexp(options.absolute, -shift_));
  result_.residual = restart();
  max_residual_ = options.divergence * std::max(result_.residual, length_of_b);
  monitor_(0, std::ldexp(result_.residual, shift_));

  std::optional<StopReason> reason = reason_at(result_.residual);
  while (!reason) reason = run_cycle(cycle);
  result_.reason = *reason;
  result_.converged = reason == StopReason::converged_relative || reason == StopReason::converged_absolute;
  result_.residual = std::ldexp(result_.residual, shift_);
  if (result_.converged || !options.must_converge) return result_;
  throw ConvergenceError(
      fmt::format("{}: {} after {} iterations, with a residual of {:.3g} where {:.3g} is wanted: {}. To get the result "
                  "and not this error, set must_converge to false",
                  call_, to_string(result_.reason), result_.iterations, result_.residual, std::ldexp(goal_, shift_),
                  advice_for(result_.reason)),
      result_);
}

double KrylovSystem::quadratic_form(LinearMap f, const AnyArray& out, const AnyArray& in) const {
  return guard_.run_and_sum([&] {
    f(out, in);
    return with_real(in.element_type(), [&](auto zero) {
      using T = const decltype(zero);
      return sum_locally(WideProduct(), reals_of<T>(in), reals_of<T>(out));
    });
  });
}

}  // namespace kshard::detail
