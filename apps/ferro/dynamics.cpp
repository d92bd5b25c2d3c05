#include "ferro/dynamics.hpp"
#include "ferro/stencils.hpp"

namespace kshard::ferro {
namespace {

enum NoiseSource { of_u, of_w, of_strain };

random::Key key_for(const random::Key& key, Index step, NoiseSource source) {
  return random::fold_in(random::fold_in(key, step), source);
}

double thermal_speed(double temperature, double mass) { return std::sqrt(units::kelvin * temperature / mass); }

/// One step of one coordinate.
template <class T>
struct Move {
  T kick;
  T half_dt;
  T damping;
  T noise_scale;

  static Move of(const Integrator& integrator, double mass, double tau, double temperature) {
    const double damping = integrator.has_thermostat ? std::exp(-integrator.dt / tau) : 1;
    return {T(integrator.dt / mass), T(integrator.dt / 2), T(damping),
            T(std::sqrt(1 - damping * damping) * thermal_speed(temperature, mass))};
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(T& x, T& v, T force, T noise) const {
    const T before = v + kick * force;
    const T after = damping * before + noise_scale * noise;
    x += half_dt * (before + after);
    v = after;
  }
};

template <class T>
struct MoveField {
  Move<T> move;
  GlobalView<T, 4> x;
  GlobalView<T, 4> v;
  GlobalView<T, 4> force;
  GlobalView<T, 4> noise;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index c, Index i, Index j, Index k) const {
    move(x(c, i, j, k), v(c, i, j, k), force(c, i, j, k), noise(c, i, j, k));
  }
};

/// One field's part in `MoveSite`.
template <class T>
struct MovingField {
  Move<T> move;
  random::Key key;
  GlobalView<T, 4> x;
  GlobalView<T, 4> v;
  GlobalView<T, 4> force;
};

/// Draws the noise of a site, moves it, and gives the products of its new u.
template <class T>
struct MoveSite {
  MovingField<T> u;
  MovingField<T> w;
  Shape<4> shape;
  bool has_noise;

  KOKKOS_FORCEINLINE_FUNCTION Values<T, 6> operator()(Index i, Index j, Index k) const {
    Values<T, 3> x{};
    for (Index c = 0; c < 3; ++c) {
      x = {x[1], x[2], advance(u, {c, i, j, k})};  // an index that is not constant would take x out of the registers
      advance(w, {c, i, j, k});
    }
    return products(x[0], x[1], x[2]);
  }

  /// The draw hides the time of the loads.
  KOKKOS_FORCEINLINE_FUNCTION T advance(const MovingField<T>& field, const Point<4>& at) const {
    T x = field.x[at];
    T v = field.v[at];
    const T force = field.force[at];
    field.move(x, v, force, has_noise ? random::normal_at<T>(field.key, flat_index(at, shape)) : 0);
    field.x[at] = x;
    field.v[at] = v;
    return x;
  }
};

/// Twice the kinetic energy, half a step ago and now.
struct Kinetic {
  double mass;
  double dt;

  KOKKOS_FORCEINLINE_FUNCTION Values<double, 2> operator()(double v, double force) const {
    const double now = v + force * dt / (2 * mass);
    return {mass * v * v, mass * now * now};
  }
};

template <class T>
struct ByComponent {
  GlobalView<T, 4> field;

  KOKKOS_FORCEINLINE_FUNCTION Values<double, 3> operator()(Index c, Index i, Index j, Index k) const {
    const double value = field(c, i, j, k);
    return {c == 0 ? value : 0, c == 1 ? value : 0, c == 2 ? value : 0};
  }
};

template <class T>
struct Scale {
  T factor;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(T value) const { return factor * value; }
};

}  // namespace

template <class T>
Dynamics<T>::Dynamics(Crystal<T>& crystal, const Integrator& integrator, const random::Key& key, bool fuses)
    : velocities{zeros_like(crystal.forces.u), zeros_like(crystal.forces.w)},
      crystal_(crystal),
      integrator_(integrator),
      key_(key),
      fuses_(fuses),
      noise_(fuses ? Field<T>() : zeros_like(velocities.u)) {}

template <class T>
void Dynamics<T>::heat(double temperature) {
  const auto draw = [&](const Field<T>& v, NoiseSource source, double mass) {
    random::normal_into(v, key_for(key_, 0, source));
    map_into(v, Scale<T>{T(thermal_speed(temperature, mass * units::amu))}, v);
  };
  draw(velocities.u, of_u, integrator_.mass_u);
  draw(velocities.w, of_w, integrator_.mass_w);
  for (int v = 0; v < 6 && integrator_.moves_strain; ++v) {
    velocities.strain[v] =
        thermal_speed(temperature, strain_mass()) * random::normal_at<double>(key_for(key_, 0, of_strain), v);
  }
}

template <class T>
void Dynamics<T>::move_fields(Index step, double temperature, app::Phases& phases) {
  const Coordinates<T>& positions = crystal_.positions;
  const Coordinates<T>& forces = crystal_.forces;
  const auto move_field = [&](Field<T> Coordinates<T>::*field, NoiseSource source, double mass, double tau) {
    if (integrator_.has_thermostat)
      phases.time("noise", [&] { random::normal_into(noise_, key_for(key_, step, source)); });
    phases.time("move", [&] {
      for_each_simd(
          "ferro::move", noise_.mesh().execution_space(), noise_.box(),
          MoveField<T>{Move<T>::of(integrator_, mass * units::amu, tau, temperature), (positions.*field).global(),
                       (velocities.*field).global(), (forces.*field).global(), noise_.global()});
    });
  };
  move_field(&Coordinates<T>::u, of_u, integrator_.mass_u, integrator_.tau_u);
  move_field(&Coordinates<T>::w, of_w, integrator_.mass_w, integrator_.tau_w);
}

template <class T>
Values<T, 6> Dynamics<T>::move_sites(Index step, double temperature) {
  const auto moving = [&](Field<T> Coordinates<T>::*field, NoiseSource source, double mass, double tau) {
    return MovingField<T>{Move<T>::of(integrator_, mass * units::amu, tau, temperature), key_for(key_, step, source),
                          (crystal_.positions.*field).global(), (velocities.*field).global(),
                          (crystal_.forces.*field).global()};
  };
  return sum_over_sites(MoveSite<T>{moving(&Coordinates<T>::u, of_u, integrator_.mass_u, integrator_.tau_u),
                                    moving(&Coordinates<T>::w, of_w, integrator_.mass_w, integrator_.tau_w),
                                    velocities.u.shape(), integrator_.has_thermostat},
                        velocities.u);
}

template <class T>
void Dynamics<T>::advance(Index step, double temperature, app::Phases& phases) {
  const auto move = Move<double>::of(integrator_, strain_mass(), integrator_.tau_strain, temperature);
  for (int v = 0; v < 6 && integrator_.moves_strain; ++v) {
    move(crystal_.positions.strain[v], velocities.strain[v], crystal_.forces.strain[v],
         random::normal_at<double>(key_for(key_, step, of_strain), v));
  }
  if (!fuses_) {
    move_fields(step, temperature, phases);
    return crystal_.find_forces(phases);
  }
  Values<T, 6> products{};
  phases.time("move", [&] { products = move_sites(step, temperature); });
  crystal_.find_forces(phases, products);
}

template <class T>
Sample Dynamics<T>::sample() const {
  const Coordinates<T>& forces = crystal_.forces;
  const auto of_us = reduce(Sum(), Kinetic{integrator_.mass_u * units::amu, integrator_.dt}, velocities.u, forces.u);
  const auto of_ws = reduce(Sum(), Kinetic{integrator_.mass_w * units::amu, integrator_.dt}, velocities.w, forces.w);
  double kinetic = (of_us[1] + of_ws[1]) / 2;
  for (int v = 0; v < 6 && integrator_.moves_strain; ++v) {
    kinetic += Kinetic{strain_mass(), integrator_.dt}(velocities.strain[v], forces.strain[v])[1] / 2;
  }

  const Model& model = crystal_.model();
  const double sites = crystal_.sites();
  const double potential = crystal_.energies().back().energy;
  const Field<T>& u = crystal_.positions.u;
  Values<double, 3> polarization = reduce_indices(Sum(), ByComponent<T>{u.global()}, u);
  for (double& p : polarization.values) {
    p *= model.born_charge / (sites * model.cell_volume() * units::coulomb_per_square_metre);
  }
  return {(of_us[0] + of_ws[0]) / (6 * sites * units::kelvin), potential / sites, (potential + kinetic) / sites,
          polarization, crystal_.positions.strain};
}

template class Dynamics<float>;
template class Dynamics<double>;

}  // namespace kshard::ferro
