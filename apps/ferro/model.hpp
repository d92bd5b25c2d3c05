#pragma once

// The effective Hamiltonian of a perovskite, in eV, angstrom and picoseconds. docs/ferro.md has its terms.

#include <kshard/kshard.hpp>

#include <array>

namespace kshard::ferro {

namespace units {
inline constexpr double kelvin = 8.6173303e-5;
inline constexpr double amu = 1.035e-4;
inline constexpr double kbar = 1e-3 / 1.602176621;
inline constexpr double kilovolt_per_cm = 1e-5;
inline constexpr double coulomb_per_square_metre = 1 / 16.02176621;
inline constexpr double permittivity = 0.005526349406;
}  // namespace units

/// In Voigt's order: xx, yy, zz, 2 yz, 2 xz, 2 xy.
using Strain = Values<double, 6>;

template <int N>
std::vector<double> as_vector(const Values<double, N>& values) {
  return {std::begin(values.values), std::end(values.values)};
}

/// By default BaTiO3, from Zhong, Vanderbilt and Rabe, Phys. Rev. B 52, 6301 (1995), as OpenFerro records it.
struct Model {
  double lattice_constant = 3.9477;
  double born_charge = 9.956;
  double epsilon_infinity = 5.24;
  double k2 = 5.502;
  double alpha = 110.4;
  double gamma = -163.1;
  double j1 = -2.648;
  double j2 = 3.894;
  double j3 = 0.898;
  double j4 = -0.789;
  double j5 = 0.562;
  double j6 = 0.358;
  double j7 = 0.179;
  double b11 = 126;
  double b12 = 44.9;
  double b44 = 50.3;
  double b1xx = -211;
  double b1yy = -19.3;
  double b4yz = -7.75;

  double pressure = -48;               ///< In kbar. It makes up for the too small lattice constant of the LDA.
  Values<double, 3> electric_field{};  ///< In kV/cm.
  bool cuts_ewald_sum = false;

  double cell_volume() const { return lattice_constant * lattice_constant * lattice_constant; }

  /// The force of the electric field on a component of u.
  double electric_force(int axis) const { return born_charge * electric_field[axis] * units::kilovolt_per_cm; }

  /// J_ab(d), for an offset in {-1, 0, 1}^3.
  KOKKOS_FUNCTION double coupling(int a, int b, const Point<3>& d) const {
    const Index shell = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    if (a != b) return static_cast<double>(d[a] * d[b]) * (shell == 2 ? j5 : j7);
    if (d[a] == 0) return shell == 0 ? 0 : shell == 1 ? j1 : j4;
    return shell == 1 ? j2 : shell == 2 ? j3 : j6;
  }
};

/// A vector on each site. The component is the first axis, so that a CPU takes a row of sites at once.
template <class T>
using Field = Array<T, 4>;

/// For a mesh with the axes "x" and "y".
inline Sharding field_sharding(const Mesh& mesh) { return {mesh, P(none, "x", "y")}; }

inline Box<3> sites_of(const Box<4>& box) {
  return {{box.lo[1], box.lo[2], box.lo[3]}, {box.hi[1], box.hi[2], box.hi[3]}};
}

/// `reduce_indices` goes over an array's own axes, so this gives each site to its first component.
template <class F>
struct OncePerSite {
  F f;

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index component, Index i, Index j, Index k) const {
    return component == 0 ? f(i, j, k) : decltype(f(i, j, k)){};
  }
};

/// A field has no replicas, so `f` runs once for each site, and may change it.
template <class F, class T>
auto sum_over_sites(const F& f, const Field<T>& field) {
  return reduce_indices(Sum(), OncePerSite<F>{f}, field);
}

/// Whether to choose what suits a GPU, as the page-protected build does too.
inline constexpr bool runs_as_gpu =
    !std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace> || KSHARD_PROTECT_MEMORY != 0;

/// The two axes of a component in Voigt's order.
KOKKOS_INLINE_FUNCTION int first_axis(int voigt) { return voigt < 3 ? voigt : (voigt + 1) % 3; }
KOKKOS_INLINE_FUNCTION int second_axis(int voigt) { return voigt < 3 ? voigt : (voigt + 2) % 3; }

}  // namespace kshard::ferro
