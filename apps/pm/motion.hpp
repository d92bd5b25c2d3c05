#pragma once

// Leapfrog with the factors of FastPM (Feng et al., MNRAS 463, 2273, 2016), with which a mode that is linear grows
// exactly, however long the step.

#include "pm/cosmology.hpp"
#include "pm/gravity.hpp"

namespace kshard::pm {

inline constexpr Index steps_between_sorts = 4;

/// `target += factor * source`, for two fields of three components.
template <class T>
void add_scaled(const particles::Set<T>& set, const char* target, double factor, const char* source) {
  T* const y = set.template field<T, 2>(target).data();
  const T* const x = set.template field<T, 2>(source).data();
  const auto scale = static_cast<T>(factor);
  for_each(
      "pm::add_scaled", set.mesh().execution_space(), Box<1>{{0}, {3 * set.local_size()}},
      KOKKOS_LAMBDA(Index i) { y[i] += scale * x[i]; });
}

template <class T>
struct KickAndDrift {
  const T* force;
  T* momentum;
  T* position;
  T* displacement;
  T kick;
  T drift;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index particle) const {
    const Index first = 3 * particle;
    T p[3];
    T x[3];
    T s[3];
    for (int d = 0; d < 3; ++d) {
      p[d] = momentum[first + d] + kick * force[first + d];
      x[d] = position[first + d] + drift * p[d];
      s[d] = displacement[first + d] + drift * p[d];
    }
    for (int d = 0; d < 3; ++d) {
      momentum[first + d] = p[d];
      position[first + d] = x[d];
      displacement[first + d] = s[d];
    }
  }
};

/// One step, which needs the forces at its start for the first part and those at its end for the second.
class Leap {
 public:
  Leap(double omega_m, double from, double to)
      : from_(growth_at(omega_m, from)), middle_(growth_at(omega_m, (from + to) / 2)), to_(growth_at(omega_m, to)) {}

  /// The kernel of the first part, for each particle.
  template <class T>
  KickAndDrift<T> kick_and_drift(const particles::Set<T>& set) const {
    const auto field = [&](const char* name) { return set.template field<T, 2>(name).data(); };
    return {field("force"),
            field("momentum"),
            field("position"),
            field("displacement"),
            static_cast<T>((middle_.momentum() - from_.momentum()) / from_.d1),
            static_cast<T>((to_.d1 - from_.d1) / middle_.momentum())};
  }

  /// The whole step, which leaves the forces at its end. Collective.
  template <class T>
  void run(const Gravity<T>& gravity, const particles::Set<T>& set, app::Phases& phases) const {
    phases.time("move", [&] { particles::move_and_migrate(set, kick_and_drift(set)); });
    gravity.find_forces_in_place(set, phases);
    phases.time("move", [&] { add_scaled(set, "momentum", (to_.momentum() - middle_.momentum()) / to_.d1, "force"); });
  }

 private:
  Growth from_;
  Growth middle_;
  Growth to_;
};

/// A field of three components, by the node that each particle came from. Collective.
template <class T>
Array<T, 4> by_starting_node(const particles::Set<T>& set, const char* field) {
  const Shape<3> shape = set.shape();
  const particles::Set<T> back(shape, set.sharding());
  back.resize(set.local_size());
  const auto values = back.template add_field<T>(field, 3);
  const auto positions = back.positions();
  const auto source = set.template field<T, 2>(field);
  const auto ids = set.ids();
  for_each(
      "pm::go_back", set.mesh().execution_space(), set.indices(), KOKKOS_LAMBDA(Index row) {
        const Point<3> node = unravel_index(ids(row), shape);
        for (int d = 0; d < 3; ++d) {
          positions(row, d) = static_cast<T>(node[d]);
          values(row, d) = source(row, d);
        }
      });
  particles::migrate(back);
  constexpr auto window = particles::Window::nearest_point;
  auto array = empty<T, 4>({shape[0], shape[1], shape[2], 3}, set.sharding(), particles::ghosts_for(window, 4));
  particles::paint_into(array, back, field, window);
  return array;
}

}  // namespace kshard::pm
