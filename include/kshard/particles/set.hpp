#pragma once

#include <kshard/particles/detail/store.hpp>
#include <kshard/particles/field_view.hpp>

#include <memory>
#include <type_traits>

namespace kshard::particles {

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
  using value_type = T;

  /// No particles yet. Collective. Throws if the sharding repeats its shards.
  Set(const Shape<3>& shape, const Sharding& sharding)
      : Set(detail::swarm::Store("particles::Set", element_type<T>(), shape, sharding)) {}

  Shape<3> shape() const { return store_->layout().shape().template as_shape<3>(); }
  const Sharding& sharding() const { return store_->sharding(); }
  const Mesh& mesh() const { return store_->mesh(); }

  /// The nodes that this rank owns.
  Box<3> box() const { return store_->box().template as_box<3>(); }

  /// The number of particles on this rank, and their indices for `for_each`.
  Index local_size() const { return store_->size(); }
  Box<1> indices() const { return {{0}, {local_size()}}; }

  /// The number on all ranks. Collective.
  Index count() const { return store_->global_size(); }

  /// Keeps the first particles of this rank, or adds ones whose fields are zero. Collective, each rank with its own
  /// number.
  void resize(Index local_size) const { store_->resize("resize", local_size); }

  FieldView<T, 2> positions() const { return field<T, 2>("position"); }
  FieldView<Index, 1> ids() const { return field<Index>("id"); }

  /// These two add a field of zeros, with one value or several for each particle. Collective.
  template <class U>
  FieldView<U, 1> add_field(const std::string& name) const {
    store_->add("add_field", name, movable_type<U>(), {});
    return field<U>(name);
  }
  template <class U>
  FieldView<U, 2> add_field(const std::string& name, Index components) const {
    store_->add("add_field", name, movable_type<U>(), {components});
    return field<U, 2>(name);
  }

  /// Collective.
  void remove_field(std::string_view name) const { store_->remove(name); }

  bool contains(std::string_view name) const { return store_->find(name) != nullptr; }

  /// Throws unless the field is there with this type. `Rank` is 2 for one with components. Not collective, and
  /// so a lost write to the field is an `Error` only on the ranks that made it.
  template <class U, int Rank = 1>
  FieldView<U, Rank> field(std::string_view name) const {
    const detail::swarm::Column& column = store_->column("field", name, element_type<U>(), Rank);
    store_->expect_no_lost_write(name);
    return {*column.views, column.memory, store_->extents(column)};
  }

  /// A new set with the same particles. Collective.
  Set clone() const { return Set(store_->clone()); }

  /// These two are for the library's own use.
  explicit Set(detail::swarm::Store store) : store_(std::make_shared<detail::swarm::Store>(std::move(store))) {}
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

/// A particle on each node, with the node's row-major index for its id. Collective.
template <class T>
Set<T> lattice(const Shape<3>& shape, const Sharding& sharding) {
  Set<T> set(shape, sharding);
  detail::swarm::fill_lattice(set.erased());
  return set;
}

}  // namespace kshard::particles
