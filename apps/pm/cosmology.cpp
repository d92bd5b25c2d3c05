#include "pm/cosmology.hpp"

#include <kshard/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <valarray>

namespace kshard::pm {
namespace {

using std::pow;
using std::sqrt;

double expansion(double omega_m, double a) { return sqrt(omega_m / pow(a, 3) + 1 - omega_m); }

/// D1, D2 and their derivatives by ln a, before they are normalised.
std::valarray<double> integrate_growth(double omega_m, double a) {
  using State = std::valarray<double>;
  const auto slope = [omega_m](double ln_a, const State& d) {
    const double pull = 1.5 * omega_m / (omega_m + (1 - omega_m) * std::exp(3 * ln_a));
    return State{d[2], d[3], (pull - 2) * d[2] + pull * d[0], (pull - 2) * d[3] + pull * (d[1] - d[0] * d[0])};
  };
  constexpr int steps = 400;
  const double first = earliest_time;
  const double h = std::log(a / first) / steps;
  State d{first, -3 * first * first / 7, first, -6 * first * first / 7};
  for (int step = 0; step < steps; ++step) {
    const double t = std::log(first) + step * h;
    const State k1 = slope(t, d);
    const State k2 = slope(t + h / 2, d + h / 2 * k1);
    const State k3 = slope(t + h / 2, d + h / 2 * k2);
    d += h / 6 * (k1 + 2.0 * k2 + 2.0 * k3 + slope(t + h, d + h * k3));
  }
  return d;
}

/// Equations 2 to 24 of Eisenstein and Hu, with `k` in 1/Mpc.
double transfer(const Cosmology& cosmology, double k) {
  constexpr double theta = 2.726 / 2.7;
  const double matter = cosmology.omega_m * cosmology.h * cosmology.h;
  const double share = cosmology.omega_b / cosmology.omega_m;
  const double baryons = share * matter;

  const double z_equality = 2.5e4 * matter / pow(theta, 4);
  const double k_equality = 7.46e-2 * matter / pow(theta, 2);
  const double z_drag =
      1291 * pow(matter, 0.251) / (1 + 0.659 * pow(matter, 0.828)) *
      (1 + 0.313 * pow(matter, -0.419) * (1 + 0.607 * pow(matter, 0.674)) * pow(baryons, 0.238 * pow(matter, 0.223)));
  const double r_equality = 31.5e3 * baryons / pow(theta, 4) / z_equality;
  const double r_drag = r_equality * z_equality / z_drag;
  const double horizon = 2 / (3 * k_equality) * sqrt(6 / r_equality) *
                         std::log((sqrt(1 + r_drag) + sqrt(r_drag + r_equality)) / (1 + sqrt(r_equality)));
  const double ks = k * horizon;
  const double q = k / (13.41 * k_equality);
  const auto pressureless = [q](double alpha, double beta) {
    const double logarithm = std::log(M_E + 1.8 * beta * q);
    return logarithm / (logarithm + (14.2 / alpha + 386 / (1 + 69.9 * pow(q, 1.08))) * q * q);
  };

  const double alpha_c = pow(pow(46.9 * matter, 0.670) * (1 + pow(32.1 * matter, -0.532)), -share) *
                         pow(pow(12 * matter, 0.424) * (1 + pow(45 * matter, -0.582)), -pow(share, 3));
  const double beta_c =
      1 / (1 + 0.944 / (1 + pow(458 * matter, -0.708)) * (pow(1 - share, pow(0.395 * matter, -0.0266)) - 1));
  const double blend = 1 / (1 + pow(ks / 5.4, 4));
  const double cold = blend * pressureless(1, beta_c) + (1 - blend) * pressureless(alpha_c, beta_c);

  const double y = (1 + z_equality) / (1 + z_drag);
  const double root = sqrt(1 + y);
  const double alpha_b = 2.07 * k_equality * horizon * pow(1 + r_drag, -0.75) * y *
                         ((2 + 3 * y) * std::log((root + 1) / (root - 1)) - 6 * root);
  const double beta_b = 0.5 + share + (3 - 2 * share) * std::hypot(17.2 * matter, 1.0);
  const double k_silk = 1.6 * pow(baryons, 0.52) * pow(matter, 0.73) * (1 + pow(10.4 * matter, -0.95));
  const double phase = ks / std::cbrt(1 + pow(8.41 * pow(matter, 0.435) / ks, 3));
  const double envelope = pressureless(1, 1) / (1 + pow(ks / 5.2, 2)) +
                          alpha_b / (1 + pow(beta_b / ks, 3)) * std::exp(-pow(k / k_silk, 1.4));
  return share * envelope * std::sin(phase) / phase + (1 - share) * cold;
}

}  // namespace

Growth growth_at(double omega_m, double a) {
  const std::valarray<double> d = integrate_growth(omega_m, a);
  const std::valarray<double> today = integrate_growth(omega_m, 1);
  return {a, expansion(omega_m, a), d[0] / today[0], d[2] / d[0], d[1] / today[1], d[3] / d[1]};
}

Spectrum eisenstein_hu(const Cosmology& cosmology) {
  if (cosmology.omega_b <= 0 || cosmology.omega_b >= cosmology.omega_m) {
    throw Error(fmt::format("--omega-b must lie between 0 and --omega-m, which is {}, and is {}", cosmology.omega_m,
                            cosmology.omega_b));
  }
  constexpr int per_decade = 400;
  Spectrum spectrum;
  for (int i = -6 * per_decade; i <= 4 * per_decade; ++i) {
    const double k = pow(10, static_cast<double>(i) / per_decade);
    spectrum.k.push_back(k);
    spectrum.power.push_back(pow(k, cosmology.n_s) * pow(transfer(cosmology, k * cosmology.h), 2));
  }
  return with_sigma8(spectrum, cosmology.sigma8);
}

double sigma8_of(const Spectrum& spectrum) {
  const auto window = [](double x) { return x < 1e-3 ? 1 : 3 * (std::sin(x) - x * std::cos(x)) / (x * x * x); };
  double variance = 0;
  for (std::size_t i = 1; i < spectrum.k.size(); ++i) {
    const double first = spectrum.k[i - 1];
    const double width = spectrum.k[i] - first;
    const auto parts = static_cast<int>(std::clamp(width / (0.002 + 0.002 * first), 4.0, 1e5));
    for (int part = 0; part < parts; ++part) {
      const double t = (part + 0.5) / parts;
      const double k = first + t * width;
      variance += pow(k * window(8 * k), 2) * ((1 - t) * spectrum.power[i - 1] + t * spectrum.power[i]) * width / parts;
    }
  }
  return sqrt(variance / (2 * M_PI * M_PI));
}

void expect_covered(const Spectrum& spectrum, const std::vector<Index>& size, double cell) {
  const auto fundamental = [cell](Index n) { return 2 * M_PI / (cell * static_cast<double>(n)); };
  const double k_min = fundamental(*std::max_element(size.begin(), size.end()));
  double k_max = 0;
  for (const Index n : size) k_max = std::hypot(k_max, fundamental(n) * std::floor(static_cast<double>(n) / 2));
  constexpr double rounding = 1 + 1e-5;  // so that the range in the message is enough
  if (k_max == 0 || (spectrum.k.front() <= k_min * rounding && spectrum.k.back() * rounding >= k_max)) return;
  throw Error(fmt::format(
      "the mesh needs k from {:.6g} to {:.6g} h/Mpc, and the spectrum has only {:.6g} to {:.6g}; give a wider table, "
      "or change --size or --box",
      k_min, k_max, spectrum.k.front(), spectrum.k.back()));
}

Spectrum with_sigma8(Spectrum spectrum, double sigma8) {
  const double factor = pow(sigma8 / sigma8_of(spectrum), 2);
  if (!std::isfinite(factor)) throw Error("--sigma8 cannot scale a spectrum that has no power");
  for (double& power : spectrum.power) power *= factor;
  return spectrum;
}

}  // namespace kshard::pm
