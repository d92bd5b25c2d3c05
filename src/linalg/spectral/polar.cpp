// The QR-based dynamically weighted Halley iteration (QDWH) of Nakatsukasa, Bai and Gygi. Each step applies a rational
// function to the singular values that takes the interval from a lower bound to 1 as near to 1 as any of its degree. So
// six steps suffice, and all their work is in factorisations and products.
//
// Its steps by QR are backward stable only if the errors of each row are small beside that row. Without pivoting, and
// with blocked reflectors, that fails where the singular values fall abruptly. Steps with small weights need only
// Cholesky and are always stable, but gain a factor of just 20 each. They are for a singular matrix, and for a second
// try.

#include "array/storage.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/qr/householder.hpp"
#include "linalg/solvers/substitution.hpp"
#include "linalg/spectral/decompositions.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/basics.hpp>
#include <kshard/linalg/matmul.hpp>
#include <kshard/linalg/norm.hpp>
#include <kshard/linalg/svd.hpp>
#include <kshard/random/arrays.hpp>

namespace kshard::detail {
namespace {

/// Of the step `x (a + b x^H x) / (1 + c x^H x)`.
struct HalleyWeights {
  explicit HalleyWeights(double bound) {
    const double square = bound * bound;
    const double d = std::cbrt(4 * (1 - square) / (square * square));
    const double root = std::sqrt(1 + d);
    a = root + std::sqrt(8 - 4 * d + 8 * (2 - square) / (square * root)) / 2;
    b = (a - 1) * (a - 1) / 4;
    c = a + b - 1;
  }

  double operator()(double x) const { return std::min(x * (a + b * x * x) / (1 + c * x * x), 1.0); }

  double a;
  double b;
  double c;
};

class Qdwh {
 public:
  Qdwh(const char* call, const AnyArray& a, const FactorOptions& options)
      : call_(call),
        options_(options),
        x_(copy_of(call, a)),
        n_(a.shape()[0]),
        epsilon_(epsilon_of(a.element_type())) {}

  /// A singular value that is zero would stay so. Noise at the level of rounding lifts it, and the next round takes up
  /// any that the estimate or rounding has still left behind.
  AnyArray unitary_factor(bool may_take_qr) {
    constexpr int max_rounds = 4;
    const double size = norm(x_, Norm::frobenius);
    if (size == 0) return identity(call_, x_.element_type(), n_, x_.sharding(), {});
    rescale(queue_of(x_), cells_of(x_), 1 / size);
    for (int round = 0; round < max_rounds; ++round) {
      double bound = least_singular_value();
      if (bound < epsilon_) {
        may_take_qr = false;
        add_noise(round);
        bound = std::max(least_singular_value(), epsilon_ * epsilon_);
      }
      const bool has_settled = iterate(bound, may_take_qr);
      if (has_settled && std::pow(norm(x_, Norm::frobenius), 2) > static_cast<double>(n_) - 0.5) return x_;
    }
    fail(ErrorCode::not_converged, "{}: the polar iteration has not converged", call_);
  }

  bool has_taken_qr() const { return has_taken_qr_; }

 private:
  /// A lower bound, but for the error of the estimate.
  double least_singular_value() const {
    const Factorization lu = factor_lu(call_, x_, options_);
    if (!lu.pivots.are_in_range(x_.element_type())) return 0;
    return 1 / (2 * std::sqrt(static_cast<double>(n_)) * inverse_one_norm(lu));
  }

  void add_noise(int round) const {
    const AnyArray noise = new_matrix(call_, real_part(x_.element_type()), x_.shape(), x_.sharding());
    draw_uniform(noise, random::key(round), -1, 1);
    const double size = 2 * epsilon_ * norm(x_, Norm::frobenius) / static_cast<double>(n_);
    axpby(queue_of(x_), real_parts(cells_of(x_)), size, cells_of(noise), 1);
  }

  bool iterate(double bound, bool may_take_qr) {
    constexpr int max_steps = 40;
    constexpr double min_bound_for_cholesky = 0.048;  // at which `c` is 100
    for (int step = 0; step < max_steps; ++step) {
      const bool takes_qr = may_take_qr && bound < min_bound_for_cholesky;
      has_taken_qr_ = has_taken_qr_ || takes_qr;
      const HalleyWeights weights(takes_qr ? bound : std::max(bound, min_bound_for_cholesky));
      const AnyArray change = takes_qr ? damped_by_qr(weights.c) : damped_by_cholesky(weights.c);
      axpby(queue_of(x_), cells_of(change), weights.b / weights.c - 1, cells_of(x_), weights.a - weights.b / weights.c);
      axpby(queue_of(x_), cells_of(x_), 1, cells_of(change), 1);
      bound = weights(bound);
      // The convergence is cubic.
      if (1 - bound <= 5 * epsilon_ && norm(change, Norm::frobenius) <= std::cbrt(5 * epsilon_)) return true;
    }
    return false;
  }

  /// These two give `(1 + c x x^H)^-1 x`. This one does not square the condition.
  AnyArray damped_by_qr(double c) const {
    const Range upper(0, n_);
    const Range lower(n_, 2 * n_);
    const AnyArray q = [&] {
      const AnyArray stack =
          new_matrix(call_, x_.element_type(), {2 * n_, n_}, cut_like(x_, {2 * n_, n_}), Zeroed::everything);
      move_into(stack, assigning(stack, {upper}, x_));
      rescale(queue_of(x_), cells_of(stack), std::sqrt(c));
      fill_with(queue_of(x_), diagonal_within(cells_of(stack), {stack.box().lo[0] - n_, stack.box().lo[1]}), 1);
      return orthonormal_basis(call_, stack, options_);
    }();
    const auto half = [&](const Range& rows) { return move_to_new(slicing(q, {rows}), x_.sharding()); };
    const AnyArray q1 = half(upper);
    return matmul(call_, q1, half(lower), x_.sharding(), {1 / std::sqrt(c), 0, Form::plain, Form::adjoint});
  }

  AnyArray damped_by_cholesky(double c) const {
    AnyArray result = identity(call_, x_.element_type(), n_, x_.sharding(), {});
    matmul_into(result, x_, x_, {c, 1, Form::plain, Form::adjoint});
    AnyFactor::cholesky(call_, result, options_).solve_into(result, x_);
    return result;
  }

  const char* call_;
  FactorOptions options_;
  AnyArray x_;
  Index n_;
  double epsilon_;
  bool has_taken_qr_ = false;
};

}  // namespace

/// A loss of backward stability shows in an `h` that is not Hermitian.
PolarFactors polar_factors(const char* call, const AnyArray& a, const FactorOptions& options) {
  const double rounding = epsilon_of(a.element_type()) * norm(a, Norm::frobenius);
  const double tolerance = 4 * rounding * std::log2(static_cast<double>(a.shape()[0]) + 3);
  PolarFactors factors;
  const auto asymmetry_with = [&](const AnyArray& u) {
    factors = {u, product_of(call, u, Form::adjoint, a, Form::plain, a.sharding())};
    return keep_hermitian_part(call, factors.h);
  };
  Qdwh iteration(call, a, options);
  double asymmetry = asymmetry_with(iteration.unitary_factor(true));
  if (!(asymmetry <= tolerance) && iteration.has_taken_qr()) {
    asymmetry = asymmetry_with(Qdwh(call, a, options).unitary_factor(false));
  }
  expect_converged(call, a.mesh(), asymmetry <= 10 * tolerance * std::sqrt(static_cast<double>(a.shape()[0])),
                   "the polar iteration");
  return factors;
}

std::pair<AnyArray, AnyArray> polar(const AnyArray& a, const FactorOptions& options) {
  const char* const call = "polar";
  const ProfilingRegion region = begin_call(call, {&a}, to_string(options));
  expect_finite(call, a);
  const auto [scaled, exponent] = within_safe_range(call, unnamed(a));
  const Index m = scaled.shape()[0];
  const Index n = scaled.shape()[1];
  PolarFactors factors;
  if (scaled.shape().size() == 0) {
    factors = {copy_of(call, scaled),
               new_matrix(call, scaled.element_type(), {n, n}, cut_like(scaled, {n, n}), Zeroed::everything)};
  } else if (m == n) {
    factors = polar_factors(call, scaled, options);
  } else {
    const AnyArray tall = m > n ? scaled : adjoint_of(call, scaled);
    const std::unique_ptr<Householder> qr = Householder::of(call, tall, options);
    const AnyArray r =
        new_matrix(call, scaled.element_type(), Dims::filled(2, tall.shape()[1]), sharding_of_square(tall));
    qr->r_into(r);
    const PolarFactors of_r = polar_factors(call, r, options);
    factors = {new_matrix(call, scaled.element_type(), tall.shape(), tall.sharding()), of_r.h};
    qr->expand_into(factors.u, of_r.u, false);
    if (m < n) {
      factors.u = adjoint_of(call, factors.u, scaled.sharding());
      factors.h = product_of(call, factors.u, Form::adjoint, scaled, Form::plain, cut_like(scaled, {n, n}));
      keep_hermitian_part(call, factors.h);
    }
  }
  scale_by_power_of_two(factors.h, exponent);
  expect_finite_solution(call, factors.h);
  return {factors.u.with_names(a.names()), factors.h};
}

}  // namespace kshard::detail
