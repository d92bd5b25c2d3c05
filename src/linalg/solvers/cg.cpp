#include "array/callback.hpp"
#include "core/strided.hpp"
#include "linalg/arguments.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/local/elementwise.hpp"

#include <kshard/array/detail/alignment.hpp>
#include <kshard/array/detail/movement.hpp>
#include <kshard/array/reduce.hpp>
#include <kshard/linalg/cg.hpp>
#include <kshard/linalg/norm.hpp>

namespace kshard::detail {
namespace {

/// Moves the solution and the residual, and gives the new residual's square, in one pass.
template <class Real>
struct Advance {
  Real solution_step;
  Real residual_step;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(Real& x, Real& r, Real p, Real q) const {
    x += solution_step * p;
    r -= residual_step * q;
    return squared_magnitude(r);
  }
};

template <class Real>
auto reals_of(const AnyArray& array) {
  return operand<Real>(as_real(cells_of(array)));
}

/// Lengths are in units of 2^`shift`, which keeps those of a huge or a tiny `b` well within range.
class ConjugateGradients {
 public:
  ConjugateGradients(LinearMap apply, const AnyArray& b, const AnyArray& x, std::optional<LinearMap> precondition,
                     int shift)
      : apply_(apply),
        precondition_(precondition),
        b_(b),
        x_(x),
        shift_(shift),
        guard_(x.mesh(), "cg", CallbackGuard::IfAllThrow::rethrow),
        r_(like_x()),
        p_(like_x()),
        q_(like_x()) {}

  double length_of_b() {
    load_b();
    return norm(r_, Norm::frobenius);
  }

  /// Sets the residual afresh, and returns its norm.
  double restart() {
    axpby(queue_of(x_), cells_of(p_), std::ldexp(1.0, -shift_), cells_of(x_), 0);
    guard_.run([&] { apply_(q_, p_); });
    load_b();
    axpby(queue_of(x_), cells_of(r_), -1, cells_of(q_), 1);
    return norm(r_, Norm::frobenius);
  }

  /// Iterates until the recurrence says that the residual has fallen from `initial` to `goal`, or until `result` has
  /// `limit` iterations. Returns false if a step cannot be taken.
  bool iterate(double initial, double goal, Index limit, CgResult& result) {
    // The residual is kept near length 1 at first, so that no square overflows.
    const int exponent = std::clamp(std::ilogb(initial) + shift_, -exponent_limit(), exponent_limit());
    const double unit = std::ldexp(1.0, exponent - shift_);
    rescale(queue_of(x_), cells_of(r_), 1 / unit);
    double squares = initial / unit * (initial / unit);
    for (double last_rho = 0; std::sqrt(squares) * unit > goal && result.iterations < limit; ++result.iterations) {
      const double rho = precondition_ ? quadratic_form(*precondition_, r_) : squares;
      axpby(queue_of(x_), cells_of(p_), 1, cells_of(precondition_ ? q_ : r_), last_rho == 0 ? 0 : rho / last_rho);
      const double step = rho / quadratic_form(apply_, p_);
      if (!(rho > 0 && step > 0 && is_finite(step))) return false;
      squares = advance(std::ldexp(step, exponent), step);
      last_rho = rho;
    }
    return true;
  }

 private:
  AnyArray like_x() const { return allocate_like("cg", x_, x_.element_type(), Zeroed::ghosts); }
  int exponent_limit() const { return real_part(x_.element_type()).scalar == Scalar::f32 ? 120 : 1000; }

  bool counts() const { return x_.layout().replica(x_.mesh().rank()) == 0; }

  void load_b() const {
    expect_names_in_place("cg", b_.names(), x_.names());
    move_into(r_, resharding(b_.with_names(x_.names())));  // a matrix's rows and columns have different names
    rescale(queue_of(x_), cells_of(r_), std::ldexp(1.0, -shift_));
  }

  /// Sets `q` to `f` of a vector, and returns the real part of their `vdot`, in whose sum any exception is flagged.
  double quadratic_form(LinearMap f, const AnyArray& vector) const {
    return guard_.run_and_sum([&] {
      f(q_, vector);
      if (!counts()) return 0.0;
      return with_real(x_.element_type(), [&](auto zero) {
        using T = const decltype(zero);
        return sum_locally(WideProduct(), reals_of<T>(vector), reals_of<T>(q_));
      });
    });
  }

  template <class F, class... Operands>
  double sum_locally(const F& f, const Operands&... operands) const {
    const Dims extents = as_real(cells_of(x_)).extents;
    return fold(queue_of(x_), "kshard::cg", Reducer{0.0, Add()}, element_loop(extents, f, operands...));
  }

  double advance(double solution_step, double residual_step) const {
    const double mine = with_real(x_.element_type(), [&](auto zero) {
      using T = decltype(zero);
      return sum_locally(Advance<T>{static_cast<T>(solution_step), static_cast<T>(residual_step)}, reals_of<T>(x_),
                         reals_of<T>(r_), reals_of<const T>(p_), reals_of<const T>(q_));
    });
    return all_reduce(x_.mesh(), Reducer{0.0, Add()}, counts() ? mine : 0);
  }

  LinearMap apply_;
  std::optional<LinearMap> precondition_;
  const AnyArray& b_;
  const AnyArray& x_;
  int shift_;
  CallbackGuard guard_;
  AnyArray r_;
  AnyArray p_;
  AnyArray q_;
};

int shift_for(double length, const ElementType& type) {
  const double limit = std::ldexp(1.0, safe_exponent(type));
  if (length > limit) return headroom(type);
  return length > 0 && length < 1 / limit ? -headroom(type) : 0;
}

}  // namespace

CgResult cg(LinearMap apply, const AnyArray& b, const AnyArray& x, std::optional<LinearMap> precondition,
            const CgOptions& options) {
  const ProfilingRegion region = begin_call("cg", {&b, &x}, "to", options.relative, "and", options.absolute, "in",
                                            options.max_iterations, precondition ? "preconditioned" : "plain");
  expect_same_shape("cg", b, x);
  if (!(options.relative >= 0 && options.absolute >= 0) || options.max_iterations < automatic) {
    fail("cg: the tolerances {} and {} and the limit of {} iterations must not be negative", options.relative,
         options.absolute, options.max_iterations);
  }
  network_of(x.mesh()).all().agree("cg", [&] {
    if (x.state().memory.overlaps(b.state().memory)) fail("x and b share memory; clone one of them");
  });
  const Index limit = options.max_iterations == automatic ? 10 * x.shape().size() : options.max_iterations;
  const double scale_of_b = norm(b, Norm::frobenius);
  if (scale_of_b == 0) clear(queue_of(x), cells_of(x));
  const int shift = shift_for(scale_of_b, x.element_type());
  ConjugateGradients solver(apply, b, x, precondition, shift);
  const double goal = std::max(options.relative * (shift == 0 ? scale_of_b : solver.length_of_b()),
                               std::ldexp(options.absolute, -shift));

  // Rounding lets the recurrence drift from the true residual. A restart fixes that, as long as it gains much.
  CgResult result{0, solver.restart()};
  for (bool gains = true; gains && result.residual > goal && is_finite(result.residual) && result.iterations < limit;) {
    const double before = result.residual;
    gains = solver.iterate(before, goal, limit, result);
    result.residual = solver.restart();
    gains = gains && result.residual < before / 2;
  }
  result.converged = result.residual <= goal && is_finite(result.residual);
  result.residual = std::ldexp(result.residual, shift);
  return result;
}

}  // namespace kshard::detail
