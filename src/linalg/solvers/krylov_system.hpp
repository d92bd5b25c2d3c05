#pragma once

#include "linalg/arguments.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/solvers/monitor.hpp"

#include <kshard/array/reduce.hpp>
#include <kshard/linalg/krylov.hpp>

namespace kshard::detail {

/// All of an iterative solve but its method. Rounding lets a method's recurrence drift from the true residual, so it
/// runs in *cycles*, each from a residual that is computed afresh, for as long as those gain. Everything here is
/// collective.
class KrylovSystem : NonCopyable {
 public:
  /// The default limit counts rounds of so many iterations.
  KrylovSystem(const char* call, const KrylovProblem& problem, Index iterations_per_round = 1);

  /// A cycle iterates while `goes_on`, or returns the reason for which it cannot.
  CgResult solve(FunctionRef<std::optional<StopReason>()> cycle);

  /// A cycle starts with the residual in `r()`, scaled to this length near 1, and corrects `x` in the same unit.
  double first_length() const { return first_length_; }
  double in_units_of_x(double step) const { return std::ldexp(step, exponent_); }

  /// Counts an iteration, which has left a residual of this length.
  bool goes_on(double length);

  /// Whether a step would only make the correction huge, as where `b` is not in the range of a singular operator. The
  /// sizes are the correction's norm times the operator's, and `gain` is by how much the residual would fall.
  bool is_spoilt_by_rounding(double size_before, double size, double gain, double first_length) const;

  Index iterations_left() const { return limit_ - result_.iterations; }
  bool is_preconditioned() const { return problem_.precondition.has_value(); }
  const CallbackGuard& guard() const { return guard_; }
  LinearMap apply() const { return problem_.apply; }
  LinearMap precondition() const { return *problem_.precondition; }

  /// Arrays like `x`. A cycle may use all three as it likes.
  const AnyArray& x() const { return problem_.x; }
  const AnyArray& r() const { return r_; }
  const AnyArray& p() const { return p_; }
  const AnyArray& q() const { return q_; }
  AnyArray like_x() const;

  /// `y = alpha x + beta y`. Not collective.
  static void update(const AnyArray& y, const Number& alpha, const AnyArray& x, const Number& beta) {
    axpby(queue_of(y), cells_of(y), alpha, cells_of(x), beta);
  }

  /// Calls `f(out, in)`, and returns the real part of their `vdot`, in whose sum any exception is flagged.
  double quadratic_form(LinearMap f, const AnyArray& out, const AnyArray& in) const;

  /// Whether this rank's cells count in a sum over all ranks.
  bool counts() const { return x().layout().replica(x().mesh().rank()) == 0; }

  /// This rank's sum of `f` over the real numbers of some arrays like `x`.
  template <class F, class... Operands>
  double sum_locally(const F& f, const Operands&... operands) const {
    const Dims extents = as_real(cells_of(x())).extents;
    const double sum =
        fold(queue_of(x()), "kshard::krylov", Reducer{0.0, Add()}, element_loop(extents, f, operands...));
    return counts() ? sum : 0;
  }

 private:
  void load_b() const;
  double restart();
  std::optional<StopReason> reason_at(double residual) const;
  std::optional<StopReason> run_cycle(FunctionRef<std::optional<StopReason>()> cycle);

  ProfilingRegion region_;
  const char* call_;
  KrylovProblem problem_;
  CallbackGuard guard_;
  GuardedMonitor monitor_;
  AnyArray r_;
  AnyArray p_;
  AnyArray q_;
  AnyArray x_before_;
  Index limit_;
  int shift_ = 0;  // residuals are in units of 2^`shift_`, which keeps those of a huge or a tiny `b` well within range
  double relative_goal_ = 0;
  double goal_ = 0;
  double max_residual_ = HUGE_VAL;
  CgResult result_;
  int exponent_ = 0;  // of a cycle's unit
  double first_length_ = 0;
  double cycle_goal_ = 0;
  bool claims_convergence_ = false;
};

template <class Real>
auto reals_of(const AnyArray& array) {
  return operand<Real>(as_real(cells_of(array)));
}

/// Watches the values of a quadratic form, which may all be positive or all negative.
class Definiteness {
 public:
  std::optional<StopReason> fault_of(double value, StopReason if_indefinite) {
    if (!is_finite(value)) return StopReason::not_finite;
    if (sign_ == 0) sign_ = value < 0 ? -1 : 1;
    return value * sign_ > 0 ? std::nullopt : std::optional(if_indefinite);
  }

  double sign() const { return sign_; }

 private:
  double sign_ = 0;
};

}  // namespace kshard::detail
