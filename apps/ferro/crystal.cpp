#include "ferro/crystal.hpp"
#include "ferro/stencils.hpp"

namespace kshard::ferro {
namespace {

/// Adds to the pair force on u, and sets that on w.
template <class T>
struct LocalForces {
  Stencils<T> stencils;
  Sites<T> u;
  Sites<T> w;
  Values<T, 6> strain;
  Values<T, 3> electric_force;
  GlobalView<T, 4> force_on_u;
  GlobalView<T, 4> force_on_w;

  template <int A>
  KOKKOS_FORCEINLINE_FUNCTION T on_u(const Values<T, 6>& h, Index i, Index j, Index k) const {
    return force_on_u(A, i, j, k) + (stencils.onsite_force(u.template around<A>(i, j, k), h) + electric_force[A]);
  }

  template <int A>
  KOKKOS_FORCEINLINE_FUNCTION T on_w(Index i, Index j, Index k) const {
    return stencils.elastic_force(w.template around<A>(i, j, k)) +
           stencils.coupling_force(u.template around<A>(i, j, k));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j, Index k) const {
    Values<T, 6> h = local_strain(w.around(i, j, k));
    for (int v = 0; v < 6; ++v) h[v] += strain[v];
    const Values<T, 3> of_u{on_u<0>(h, i, j, k), on_u<1>(h, i, j, k), on_u<2>(h, i, j, k)};
    const Values<T, 3> of_w{on_w<0>(i, j, k), on_w<1>(i, j, k), on_w<2>(i, j, k)};
    for (int a = 0; a < 3; ++a) {
      force_on_u(a, i, j, k) = of_u[a];
      force_on_w(a, i, j, k) = of_w[a];
    }
  }
};

template <class T>
struct Products {
  Sites<T> u;

  KOKKOS_FORCEINLINE_FUNCTION Values<T, 6> operator()(Index i, Index j, Index k) const {
    const auto at = u.around(i, j, k);
    return products(at(0), at(1), at(2));
  }
};

enum SiteTerm { onsite, shell_1, shell_2, shell_3, elastic, global_coupling, local_coupling, electric, virial, count };

template <class T>
struct SiteEnergies {
  Model model;
  Stencils<T> stencils;
  Sites<T> us;
  Sites<T> ws;
  Strain strain;
  Values<double, 3> electric_force;
  GlobalView<T, 4> force;

  KOKKOS_FUNCTION Values<double, count> operator()(Index i, Index j, Index k) const {
    const auto u = us.around(i, j, k);
    const auto w = ws.around(i, j, k);
    const Values<T, 6> uu = products(u(0), u(1), u(2));
    const Values<T, 6> h = local_strain(w);
    const Strain stress = stress_of(model, uu);
    const double u2 = uu[0] + uu[1] + uu[2];

    Values<double, count> sums{};
    sums[onsite] = (model.k2 + model.alpha * u2) * u2 + model.gamma * (uu[3] * uu[3] + uu[4] * uu[4] + uu[5] * uu[5]);
    sums[elastic] = -(w(0) * stencils.elastic_force(w) + w(1) * stencils.elastic_force(w.template turned<1>()) +
                      w(2) * stencils.elastic_force(w.template turned<2>())) /
                    2;
    for (int v = 0; v < 6; ++v) {
      sums[global_coupling] += stress[v] * strain[v];
      sums[local_coupling] += stress[v] * h[v];
    }
    for (int a = 0; a < 3; ++a) {
      sums[electric] -= electric_force[a] * u(a);
      sums[virial] -= u(a) * force(a, i, j, k);
    }
    sums[virial] -= 4 * sums[onsite] - 2 * model.k2 * u2;  // the share of the onsite terms
    for (int n = 14; n < 27; ++n) {                        // the offsets after 0, which take each pair once
      const int d[3] = {n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1};
      double& shell = sums[shell_1 + d[0] * d[0] + d[1] * d[1] + d[2] * d[2] - 1];
      for (int a = 0; a < 3; ++a) {
        for (int b = 0; b < 3; ++b) shell += u(a) * model.coupling(a, b, {d[0], d[1], d[2]}) * u(b, d[0], d[1], d[2]);
      }
    }
    return sums;
  }
};

/// The terms of the strain alone, per site.
struct Deformation {
  double elastic_energy = 0;
  double pressure_energy = 0;
  Strain stress{};

  Deformation(const Model& model, const Strain& e) {
    const double load = model.pressure * units::kbar * model.cell_volume();
    double volume = (1 + e[0]) * (1 + e[1]) * (1 + e[2]) + e[3] * e[4] * e[5] / 4;
    for (int a = 0; a < 3; ++a) {
      const int b = (a + 1) % 3;
      const int c = (a + 2) % 3;
      const double normal = model.b11 * e[a] + model.b12 * (e[b] + e[c]);
      const double shear = model.b44 * e[3 + a];
      elastic_energy += (normal * e[a] + shear * e[3 + a]) / 2;
      volume -= (1 + e[a]) * e[3 + a] * e[3 + a] / 4;
      stress[a] = normal + load * ((1 + e[b]) * (1 + e[c]) - e[3 + a] * e[3 + a] / 4);
      stress[3 + a] = shear + load * (e[3 + b] * e[3 + c] / 4 - (1 + e[a]) * e[3 + a] / 2);
    }
    pressure_energy = load * (volume - 1);
  }
};

/// cuFFT can take a field among its ghosts if each row starts at an even place.
Ghosts ghosts_of_positions() { return Ghosts(0, 1, 1, runs_as_gpu ? 2 : 1); }

}  // namespace

template <class T>
Crystal<T>::Crystal(const Model& model, const Shape<3>& size, const Mesh& mesh)
    : positions(Coordinates<T>::zeros(size, mesh, ghosts_of_positions())),
      forces(Coordinates<T>::zeros(size, mesh)),
      model_(model),
      pairs_(positions.u, model, {model.lattice_constant, model.lattice_constant, model.lattice_constant}),
      halo_({positions.u, positions.w}, {Ghosts(0, 1, 1, 1), true, {}}) {}

template <class T>
void Crystal<T>::find_forces(app::Phases& phases) {
  Values<T, 6> products{};
  phases.time("stress", [&] { products = sum_over_sites(Products<T>{Sites<T>(positions.u)}, positions.u); });
  find_forces(phases, products);
}

template <class T>
void Crystal<T>::find_forces(app::Phases& phases, const Values<T, 6>& products) {
  phases.time("pair forces", [&] { pairs_.apply(forces.u, positions.u); });
  phases.time("halos", [&] { halo_.run({positions.u, positions.w}); });
  phases.time("local forces", [&] {
    LocalForces<T> kernel{Stencils<T>::of(model_), Sites<T>(positions.u), Sites<T>(positions.w), {}, {},
                          forces.u.global(),       forces.w.global()};
    for (int v = 0; v < 6; ++v) kernel.strain[v] = static_cast<T>(positions.strain[v]);
    for (int a = 0; a < 3; ++a) kernel.electric_force[a] = static_cast<T>(model_.electric_force(a));
    for_each_simd("ferro::local_forces", positions.u.mesh().execution_space(), sites_of(positions.u.box()), kernel);
  });
  const Strain coupling = stress_of(model_, products);
  const Deformation deformation(model_, positions.strain);
  is_sound_ = std::sqrt((products[0] + products[1] + products[2]) / sites()) < model_.lattice_constant / 2;
  for (int v = 0; v < 6; ++v) {
    forces.strain[v] = -coupling[v] - sites() * deformation.stress[v];
    is_sound_ = is_sound_ && std::fabs(positions.strain[v]) < 1;
  }
}

template <class T>
std::vector<Term> Crystal<T>::energies() const {
  const auto sums =
      sum_over_sites(SiteEnergies<T>{model_,
                                     Stencils<T>::of(model_),
                                     Sites<T>(positions.u),
                                     Sites<T>(positions.w),
                                     positions.strain,
                                     {model_.electric_force(0), model_.electric_force(1), model_.electric_force(2)},
                                     forces.u.global()},
                     positions.u);
  // By Euler's theorem, a term of degree n in u adds n times its energy to -u.F. That leaves the dipole term without a
  // transform of its own.
  const double quadratic = (sums[virial] - sums[electric]) / 2;
  const double dipole =
      quadratic - sums[shell_1] - sums[shell_2] - sums[shell_3] - sums[global_coupling] - sums[local_coupling];
  const Deformation deformation(model_, positions.strain);
  std::vector<Term> terms{{"pV", sites() * deformation.pressure_energy},
                          {"self_onsite", sums[onsite]},
                          {"short_range_1", sums[shell_1]},
                          {"short_range_2", sums[shell_2]},
                          {"short_range_3", sums[shell_3]},
                          {"dipole_ewald", dipole},
                          {"homo_elastic", sites() * deformation.elastic_energy},
                          {"inhomo_elastic", sums[elastic]},
                          {"homo_strain_dipole", sums[global_coupling]},
                          {"inhomo_strain_dipole", sums[local_coupling]},
                          {"electric_field", sums[electric]}};
  double total = 0;
  for (const Term& term : terms) total += term.energy;
  terms.push_back({"total", total});
  return terms;
}

template class Crystal<float>;
template class Crystal<double>;

}  // namespace kshard::ferro
