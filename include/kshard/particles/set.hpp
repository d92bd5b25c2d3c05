#pragma once

#include <kshard/core/detail/profiling.hpp>
#include <kshard/particles/detail/store.hpp>
#include <kshard/particles/field_view.hpp>

#include <memory>
#include <type_traits>

namespace kshard::particles {

using kshard::operator<<;  // NOLINT(misc-unused-using-decls): arguments look it up here

/// Particles in a periodic box of nodes, which is cut over the ranks as an array of that shape would be.
///
/// Positions are in cells: node (i, j, k) lies at (i, j, k), and a particle belongs to the rank that owns the node at
/// the floor of its position. Each particle has the fields "position" and "id", and any that are added.
///
/// It is a shallow handle, like an `Array`. Its Views are in device memory, and follow it as particles come and go.
template <class T>
class Set {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "kshard: positions are float or double");

 public:
  using value_type = T;  ///< That of the positions, and of the arrays that the set is painted into.

  /// No particles yet. Collective.
  /// @param shape The nodes of the periodic box: at most 2^22 along an axis for `float`, and 2^30 for `double`.
  /// @param sharding How the box is cut. Throws if it repeats its shards, since a particle has one owner.
  Set(const Shape<3>& shape, const Sharding& sharding) {
    const detail::ProfilingRegion region("particles::Set");
    store_ = std::make_shared<detail::swarm::Store>("particles::Set", element_type<T>(), shape, sharding);
  }

  /// The number of nodes along each axis, which is the period of the positions too.
  Shape<3> shape() const { return store_->layout().shape().template as_shape<3>(); }

  /// An array of `shape()` on this sharding can be painted into and read.
  const Sharding& sharding() const { return store_->sharding(); }

  /// The mesh of the sharding. Launch kernels on the set's Views on its `execution_space()`.
  const Mesh& mesh() const { return store_->mesh(); }

  /// The nodes that this rank owns.
  Box<3> box() const { return store_->box().template as_box<3>(); }

  /// The number of particles on this rank. The host knows it without a wait.
  Index local_size() const { return store_->size(); }

  /// The rows of this rank's particles, for `for_each`. Take it anew after `migrate` or `resize`.
  Box<1> indices() const { return {{0}, {local_size()}}; }

  /// The number on all ranks. Collective.
  Index count() const {
    const detail::ProfilingRegion region("particles::count");
    return store_->global_size();
  }

  /// Keeps the first particles of this rank, or adds ones whose fields are zero. Collective.
  /// @param local_size This rank's own new number, below 2^31.
  void resize(Index local_size) const {
    const detail::ProfilingRegion region("particles::resize");
    store_->resize("resize", local_size);
  }

  /// Three coordinates for each particle, in cells. They may lie anywhere until `migrate`.
  FieldView<T, 2> positions() const { return field<T, 2>("position"); }

  /// The user's numbers for the particles. They give the order in trees and files, for which they must all differ.
  FieldView<Index, 1> ids() const { return field<Index>("id"); }

  /// Adds a field with one zero for each particle. `U` is any trivially copyable type. Collective.
  /// @param name A new one, which could name a dataset: neither empty nor ".", and without a slash.
  template <class U>
  FieldView<U, 1> add_field(const std::string& name) const {
    const detail::ProfilingRegion region("particles::add_field");
    store_->add("add_field", name, movable_type<U>(), {});
    return field<U>(name);
  }

  /// Adds a field with a row of zeros for each particle. Collective.
  /// @param name A new one, which could name a dataset: neither empty nor ".", and without a slash.
  /// @param components The length of a row, which holds at most 1 MiB.
  template <class U>
  FieldView<U, 2> add_field(const std::string& name, Index components) const {
    const detail::ProfilingRegion region("particles::add_field");
    store_->add("add_field", name, movable_type<U>(), {components});
    return field<U, 2>(name);
  }

  /// Drops a field. A later write to one of its Views is an `Error`. Collective.
  /// @param name A field that was added.
  void remove_field(std::string_view name) const {
    const detail::ProfilingRegion region("particles::remove_field");
    store_->remove(name);
  }

  /// Whether the particles have a field. Not collective.
  /// @param name Any text.
  bool contains(std::string_view name) const { return store_->find(name) != nullptr; }

  /// A View of a field. `Rank` is 2 for one with components. Not collective, and so a lost write to the field is an
  /// `Error` only on the ranks that made it.
  /// @param name Throws unless the field is there, with this type and rank.
  template <class U, int Rank = 1>
  FieldView<U, Rank> field(std::string_view name) const {
    const detail::swarm::Column& column = store_->column("field", name, element_type<U>(), Rank);
    store_->expect_no_lost_write(name);
    return {*column.views, column.memory, store_->extents(column)};
  }

  /// A new set with the same particles. Collective.
  Set clone() const {
    const detail::ProfilingRegion region("particles::clone");
    return Set(store_->clone());
  }

  /// For the library's own use.
  /// @param store Particles whose positions are of `T`.
  explicit Set(detail::swarm::Store store) : store_(std::make_shared<detail::swarm::Store>(std::move(store))) {}

  /// For the library's own use: the particles, with their types as run-time values.
  detail::swarm::Store& erased() const { return *store_; }

 private:
  template <class U>
  static ElementType movable_type() {
    static_assert(std::is_trivially_copyable_v<U> && !std::is_array_v<U> && !std::is_pointer_v<U>,
                  "kshard: elements must be trivially copyable, and neither pointers nor C arrays");
    return element_type<U>();
  }

  std::shared_ptr<detail::swarm::Store> store_;
};

/// Its mesh, its fields, and the number of particles on this rank.
/// @param set What to describe.
template <class T>
std::string to_string(const Set<T>& set) {
  return to_string(set.erased());
}

/// A particle on each node, with the node's row-major index for its id. Collective.
/// @param shape The nodes of the periodic box.
/// @param sharding How the box is cut, without replicas.
template <class T>
Set<T> lattice(const Shape<3>& shape, const Sharding& sharding) {
  const detail::ProfilingRegion region("particles::lattice");
  Set<T> set(shape, sharding);
  detail::swarm::fill_lattice(set.erased());
  return set;
}

}  // namespace kshard::particles
