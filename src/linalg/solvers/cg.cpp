#include "array/callback.hpp"
#include "comm/mesh_state.hpp"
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
template <class T>
struct Advance {
  RealOf<T> solution_step;
  RealOf<T> residual_step;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(T& x, T& r, const T& p, const T& q) const {
    x += solution_step * p;
    r -= residual_step * q;
    return squared_magnitude(widen(r));
  }
};

/// The real part of a term of `vdot`.
struct RealProduct {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& a, const T& b) const {
    return real_of(widen(conjugate(a)) * widen(b));
  }
};

const Strided& cells_of(const AnyArray& array) { return array.state().interior; }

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
    axpby(cells_of(p_), std::ldexp(1.0, -shift_), cells_of(x_), 0);
    guard_.run([&] { apply_(q_, p_); });
    load_b();
    axpby(cells_of(r_), -1, cells_of(q_), 1);
    return norm(r_, Norm::frobenius);
  }

  /// Iterates until the recurrence says that the residual has fallen from `initial` to `goal`, or until `result` has
  /// `most` iterations. Returns false if a step cannot be taken.
  bool iterate(double initial, double goal, Index most, CgResult& result) {
    // The residual is kept near length 1 at first, so that no square overflows.
    const int exponent = std::clamp(std::ilogb(initial) + shift_, -exponent_limit(), exponent_limit());
    const double unit = std::ldexp(1.0, exponent - shift_);
    rescale(cells_of(r_), 1 / unit);
    double squares = initial / unit * (initial / unit);
    for (double last_rho = 0; std::sqrt(squares) * unit > goal && result.iterations < most; ++result.iterations) {
      const double rho = precondition_ ? quadratic_form(*precondition_, r_) : squares;
      axpby(cells_of(p_), 1, cells_of(precondition_ ? q_ : r_), last_rho == 0 ? 0 : rho / last_rho);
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
    rescale(cells_of(r_), std::ldexp(1.0, -shift_));
  }

  /// Sets `q` to `f` of a vector, and returns the product of the two. Word of an exception travels with that sum.
  double quadratic_form(LinearMap f, const AnyArray& vector) const {
    return guard_.run_and_sum([&] {
      f(q_, vector);
      if (!counts()) return 0.0;
      return with_number(x_.element_type(), [&](auto zero) {
        using T = decltype(zero);
        return fold(unconverted_queue(), "kshard::cg", Reducer{0.0, Add()},
                    element_loop(x_.box().shape(), RealProduct(), operand<const T>(cells_of(vector)),
                                 operand<const T>(cells_of(q_))));
      });
    });
  }

  double advance(double solution_step, double residual_step) const {
    const Reducer sum{0.0, Add()};
    const double mine = with_number(x_.element_type(), [&](auto zero) {
      using T = decltype(zero);
      const Advance<T> f{static_cast<RealOf<T>>(solution_step), static_cast<RealOf<T>>(residual_step)};
      return fold(unconverted_queue(), "kshard::cg", sum,
                  element_loop(x_.box().shape(), f, operand<T>(cells_of(x_)), operand<T>(cells_of(r_)),
                               operand<const T>(cells_of(p_)), operand<const T>(cells_of(q_))));
    });
    return all_reduce(x_.mesh(), sum, counts() ? mine : 0);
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
  begin_call("cg", {&b, &x}, "to", options.relative, "and", options.absolute, "in", options.max_iterations,
             precondition ? "preconditioned" : "plain");
  expect_same_shape("cg", b, x);
  if (!(options.relative >= 0 && options.absolute >= 0) || options.max_iterations < automatic) {
    fail("cg: the tolerances {} and {} and the limit of {} iterations must not be negative", options.relative,
         options.absolute, options.max_iterations);
  }
  network_of(x.mesh()).all().agree("cg", [&] {
    if (x.state().memory.overlaps(b.state().memory)) fail("x and b share memory; clone one of them");
  });
  const Index most = options.max_iterations == automatic ? 10 * x.shape().size() : options.max_iterations;
  const double scale_of_b = norm(b, Norm::frobenius);
  if (scale_of_b == 0) clear(unconverted_queue(), cells_of(x));
  const int shift = shift_for(scale_of_b, x.element_type());
  ConjugateGradients solver(apply, b, x, precondition, shift);
  const double goal = std::max(options.relative * (shift == 0 ? scale_of_b : solver.length_of_b()),
                               std::ldexp(options.absolute, -shift));

  // Rounding lets the recurrence drift from the true residual. A restart fixes that, as long as it gains much.
  CgResult result{0, solver.restart()};
  for (bool gains = true; gains && result.residual > goal && is_finite(result.residual) && result.iterations < most;) {
    const double before = result.residual;
    gains = solver.iterate(before, goal, most, result);
    result.residual = solver.restart();
    gains = gains && result.residual < before / 2;
  }
  result.converged = result.residual <= goal && is_finite(result.residual);
  result.residual = std::ldexp(result.residual, shift);
  return result;
}

}  // namespace kshard::detail
