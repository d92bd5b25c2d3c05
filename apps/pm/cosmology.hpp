#pragma once

// A flat universe of matter and a cosmological constant. Time is the scale factor a, and H0 is 1.

#include <kshard/core/index.hpp>

#include <vector>

namespace kshard::pm {

/// By default Planck 2015 (A&A 594, A13), with the cold matter and sigma8 of JaxPM's introduction.
struct Cosmology {
  double omega_m = 0.2986;
  double omega_b = 0.0486;
  double h = 0.6774;
  double n_s = 0.9667;
  double sigma8 = 0.8;
};

/// The expansion rate, the growth factors of first and second order, each 1 at a = 1, and their logarithmic slopes.
struct Growth {
  double a;
  double e;
  double d1;
  double f1;
  double d2;
  double f2;

  /// The momentum of a particle whose displacement grows linearly, to 1 at a = 1.
  double momentum() const { return a * a * e * f1 * d1; }
};

inline constexpr double earliest_time = 1e-3;

Growth growth_at(double omega_m, double a);

/// The linear power at a = 1, in (Mpc/h)^3, at rising wave numbers in h/Mpc. It is linear in k between them.
struct Spectrum {
  std::vector<double> k;
  std::vector<double> power;
};

/// With baryon oscillations, after Eisenstein and Hu, ApJ 496, 605 (1998). Throws unless 0 < omega_b < omega_m.
Spectrum eisenstein_hu(const Cosmology& cosmology);

/// The deviation of the field in spheres of 8 Mpc/h, from the table's own range.
double sigma8_of(const Spectrum& spectrum);

/// Throws unless the spectrum reaches every mode but k = 0 of a mesh of `size` nodes, `cell` Mpc/h apart.
void expect_covered(const Spectrum& spectrum, const std::vector<Index>& size, double cell);

/// Throws if the spectrum is zero.
Spectrum with_sigma8(Spectrum spectrum, double sigma8);

}  // namespace kshard::pm
