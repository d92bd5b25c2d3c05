// Paige and Saunders's MINRES: Lanczos's recurrence, and a QR factorisation of its tridiagonal matrix by one reflection
// in each step.

#include "core/strided.hpp"
#include "linalg/solvers/krylov_system.hpp"

#include <kshard/linalg/minres.hpp>
#include <kshard/linalg/norm.hpp>

namespace kshard::detail {
namespace {

/// The factor of the tridiagonal matrix has `gamma` on its diagonal, and `delta` and `epsilon` above it.
class TridiagonalQr {
 public:
  /// Takes in a column, which has `alpha` on the diagonal and `beta` below it.
  void append(double alpha, double beta) {
    epsilon = next_epsilon_;
    delta = cosine * next_delta_ + sine * alpha;
    const double diagonal = sine * next_delta_ - cosine * alpha;
    next_epsilon_ = sine * beta;
    next_delta_ = -cosine * beta;
    gamma = std::hypot(diagonal, beta);
    cosine = diagonal / gamma;
    sine = beta / gamma;
  }

  double gamma = 0;
  double delta = 0;
  double epsilon = 0;
  double cosine = -1;
  double sine = 0;

 private:
  double next_delta_ = 0;
  double next_epsilon_ = 0;
};

/// The norm of each direction `(v - delta d1 - epsilon d2) / gamma`, which follows from `v` being orthogonal to both.
class DirectionNorms {
 public:
  /// In units of 1 / `scale`, which must stay the same.
  double next(const TridiagonalQr& qr, double scale) {
    const double delta = qr.delta / qr.gamma;
    const double epsilon = qr.epsilon / qr.gamma;
    const double square =
        std::pow(scale / qr.gamma, 2) + delta * (delta * last_ + 2 * epsilon * mixed_) + epsilon * epsilon * earlier_;
    mixed_ = -delta * last_ - epsilon * mixed_;
    earlier_ = std::exchange(last_, std::fabs(square));
    return std::sqrt(last_);
  }

 private:
  double last_ = 0;
  double earlier_ = 0;
  double mixed_ = 0;
};

class Minres {
 public:
  explicit Minres(KrylovSystem& system) : system_(system) {}

  std::optional<StopReason> cycle() {
    const AnyArray& v = system_.p();
    const AnyArray& product = system_.q();
    update(lanczos_[0], 1, system_.r(), 0);
    for (const AnyArray* vector : {&lanczos_[1], &directions_[0], &directions_[1]}) update(*vector, 0, system_.r(), 0);
    of_preconditioner_ = {};
    double beta = 0;
    if (const auto fault = measure(beta)) return fault;
    if (beta == 0) return StopReason::indefinite_preconditioner;
    const double first_beta = beta;
    double last_beta = HUGE_VAL;
    double phi = beta;  // the residual, in the norm of the preconditioner
    double scale = 0;
    double norm_of_a = 0;
    double correction = 0;
    TridiagonalQr qr;
    DirectionNorms norms;
    for (;;) {
      system_.is_preconditioned() ? update(v, of_preconditioner_.sign() / beta, product, 0)
                                  : update(v, 1 / beta, lanczos_[0], 0);
      const auto apply = [&](const AnyArray& out, const AnyArray& in) {
        system_.apply()(out, in);
        update(out, -beta / last_beta, lanczos_[1], 1);
      };
      const double alpha = system_.quadratic_form(apply, product, v);
      update(lanczos_[1], 1, product, 0);
      update(lanczos_[1], -alpha / beta, lanczos_[0], 1);
      std::swap(lanczos_[0], lanczos_[1]);
      last_beta = beta;
      if (const auto fault = measure(beta)) return fault;

      qr.append(alpha, beta);
      norm_of_a = std::max(norm_of_a, std::hypot(alpha, beta));
      if (scale == 0) scale = norm_of_a;
      const double step = qr.cosine * phi;
      const double before = std::exchange(correction, std::hypot(correction, step * norms.next(qr, scale)));
      const double gain = step * qr.cosine / (1 + qr.sine);
      const double unit = norm_of_a / scale;
      if (system_.is_spoilt_by_rounding(unit * before, unit * correction, gain, first_beta))
        return StopReason::singular;

      update(directions_[1], 1 / qr.gamma, v, -qr.epsilon / qr.gamma);
      update(directions_[1], -qr.delta / qr.gamma, directions_[0], 1);
      std::swap(directions_[0], directions_[1]);
      update(system_.x(), system_.in_units_of_x(step), directions_[0], 1);
      phi *= qr.sine;
      if (!system_.goes_on(system_.is_preconditioned() ? true_length(qr, phi, beta) : phi)) return std::nullopt;
    }
  }

 private:
  static constexpr auto update = KrylovSystem::update;

  /// Sets `beta` to the norm of the latest Lanczos vector, and `q` to the preconditioner times that.
  std::optional<StopReason> measure(double& beta) {
    if (!system_.is_preconditioned()) {
      beta = norm(lanczos_[0], Norm::frobenius);
      return is_finite(beta) ? std::nullopt : std::optional(StopReason::not_finite);
    }
    const double square = system_.quadratic_form(system_.precondition(), system_.q(), lanczos_[0]);
    beta = std::sqrt(std::fabs(square));
    return square == 0 ? std::nullopt : of_preconditioner_.fault_of(square, StopReason::indefinite_preconditioner);
  }

  /// Updates the residual itself, whose norm is not that of the preconditioner.
  double true_length(const TridiagonalQr& qr, double phi, double beta) const {
    if (beta == 0) return 0;
    update(system_.r(), -phi * qr.cosine / beta, lanczos_[0], qr.sine * qr.sine);
    return norm(system_.r(), Norm::frobenius);
  }

  KrylovSystem& system_;
  AnyArray lanczos_[2] = {system_.like_x(), system_.like_x()};  // the latest first; not normalised or preconditioned
  AnyArray directions_[2] = {system_.like_x(), system_.like_x()};
  Definiteness of_preconditioner_;
};

}  // namespace

CgResult minres(const KrylovProblem& problem) {
  KrylovSystem system("minres", problem);
  Minres method(system);
  return system.solve([&] { return method.cycle(); });
}

}  // namespace kshard::detail
