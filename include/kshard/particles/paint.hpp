#pragma once

#include <kshard/array/array.hpp>
#include <kshard/particles/set.hpp>

namespace kshard {
namespace particles {

/// How a particle is shared among nodes: 1, 2 or 3 of them along each axis.
enum class Window {
  nearest_point = 1,    ///< NGP: all of it goes to the nearest node.
  cloud_in_cell = 2,    ///< CIC: linear weights.
  triangular_cloud = 3  ///< TSC: quadratic weights.
};

/// Its name in the code.
/// @param window What to describe.
std::string to_string(Window window);

/// The ghosts that an array needs to be painted into or read.
/// @param window The widest that the array is to serve.
/// @param rank 3, or 4 for an array with components, which get no ghosts.
inline Ghosts ghosts_for(Window window, int rank = 3) {
  const Index width = window == Window::triangular_cloud ? 2 : 1;
  return rank == 4 ? Ghosts(width, width, width, 0) : Ghosts(width);
}

}  // namespace particles

namespace detail::swarm {

/// Without a field, each particle weighs 1.
void paint(const AnyArray& array, const Store& store, const std::string* field, particles::Window window);
void read(const Store& store, const std::string& field, const AnyArray& array, particles::Window window);

}  // namespace detail::swarm

namespace particles {

/// Sets each node to the number of particles that fall to it, and the ghosts to zero. Collective.
///
/// A particle that is not on its owner is an `Error` on every rank. On a GPU the call does not wait to learn of it: it
/// leaves a NaN, and a later collective throws, at the latest the next migration or scalar reduction.
/// @param array Cut as the set is, on the same execution instance, and with the window's ghosts.
/// @param set Each particle is on its owner, as after `migrate`.
/// @param window How a particle is shared among nodes.
template <class U, int Rank, class T>
void paint_into(const Array<U, Rank>& array, const Set<T>& set, Window window = Window::cloud_in_cell) {
  const detail::ProfilingRegion region("particles::paint_into");
  detail::swarm::paint(detail::writable_as<T, 3>(array), set.erased(), nullptr, window);
}

/// `paint_into` with a weight for each particle. Collective.
/// @param array Cut as the set is, on the same execution instance, and with the window's ghosts.
/// @param set Each particle is on its owner, as after `migrate`.
/// @param field The weights, of `T`. One with components needs them as the array's fourth axis.
/// @param window How a particle is shared among nodes.
template <class T, class U, int Rank>
void paint_into(const Array<U, Rank>& array, const Set<T>& set, const std::string& field,
                Window window = Window::cloud_in_cell) {
  static_assert(Rank == 3 || Rank == 4, "kshard: particles go with arrays of rank 3, or of rank 4 with components");
  const detail::ProfilingRegion region("particles::paint_into");
  detail::swarm::paint(detail::writable_as<T, Rank>(array), set.erased(), &field, window);
}

/// The adjoint of `paint_into`: fills the array's halo, and sets a field to the array's value at each particle.
/// Collective.
///
/// A particle that is not on its owner gets NaN, and is an `Error` as it is in `paint_into`.
/// @param set Each particle is on its owner, as after `migrate`.
/// @param field One of `T` other than the positions. One with components needs them as the array's fourth axis.
/// @param array Cut as the set is, on the same execution instance, and with the window's ghosts.
/// @param window How a particle is shared among nodes.
template <class T, class U, int Rank>
void read_into(const Set<T>& set, const std::string& field, const Array<U, Rank>& array,
               Window window = Window::cloud_in_cell) {
  static_assert(Rank == 3 || Rank == 4, "kshard: particles go with arrays of rank 3, or of rank 4 with components");
  const detail::ProfilingRegion region("particles::read_into");
  detail::swarm::read(set.erased(), field, detail::writable_as<T, Rank>(array), window);
}

}  // namespace particles
}  // namespace kshard
