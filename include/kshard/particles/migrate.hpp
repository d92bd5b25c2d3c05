#pragma once

#include <kshard/core/for_each.hpp>
#include <kshard/particles/detail/home.hpp>
#include <kshard/particles/set.hpp>

namespace kshard {
namespace particles {

struct MigrateOptions {
  /// The most that a rank packs at a time, though never less than one particle. More leave in further rounds.
  Index buffer_bytes = Index{64} << 20;
};

}  // namespace particles

namespace detail::swarm {

void migrate(std::string_view call, Store& store, const particles::MigrateOptions& options);

/// `mark_strays` sets a bool in device memory for each particle: whether it lies outside this rank's box.
/// `excused` is as for `Store::reserve`.
void migrate(std::string_view call, Store& store, const particles::MigrateOptions& options,
             FunctionRef<void(const Memory&)> mark_strays, const std::vector<int>& excused = {});

/// How many plain Views of each field a functor holds.
template <class F>
std::vector<int> plain_views_in(const F& f, const Store& store) {
  std::vector<int> counts = store.plain_views();
  [[maybe_unused]] const F copy = f;  // NOLINT(performance-unnecessary-copy-initialization)
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = store.columns()[i].plain_views() - counts[i];
  return counts;
}

void sort_by_cell(Store& store);

template <class T, class F>
class MoveAndMark {
 public:
  MoveAndMark(const Store& store, const F& move, const Memory& strays)
      : move_(move), positions_(store.positions().memory.as<T>()), home_(store.box()), strays_(strays.as<bool>()) {}

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index row) const {
    move_(row);
    strays_[row] = !home_.contains(positions_ + 3 * row);
  }

 private:
  F move_;
  const T* positions_;
  Home<T> home_;
  bool* strays_;
};

}  // namespace detail::swarm

namespace particles {

/// Wraps the positions into the box, and moves each particle to its owner, however far that is. Collective.
///
/// If a position is not finite, every rank throws an `Error` with the particle's id, and none has changed ranks.
template <class T>
void migrate(const Set<T>& set, const MigrateOptions& options = {}) {
  detail::swarm::migrate("migrate", set.erased(), options);
}

/// Runs `f(n)` on the device for each of this rank's particles, as `for_each` would, and then migrates. `f` may change
/// the position of particle `n` and no other. Those that leave are found in the same pass. Collective.
template <class T, class F>
void move_and_migrate(const Set<T>& set, const F& f, const MigrateOptions& options = {}) {
  detail::expect_index_functor<F, 1>();
  const auto move = [&](const detail::Memory& strays) {
    for_each("kshard::particles::move", set.indices(), detail::swarm::MoveAndMark<T, F>(set.erased(), f, strays));
  };
  detail::swarm::migrate("move_and_migrate", set.erased(), options, move,
                         detail::swarm::plain_views_in(f, set.erased()));
}

/// Puts each rank's particles in row-major order of their cells, which makes painting and reading faster. Those of one
/// cell keep their order, and those that the rank does not own come last. Not collective.
template <class T>
void sort_by_cell(const Set<T>& set) {
  detail::swarm::sort_by_cell(set.erased());
}

}  // namespace particles
}  // namespace kshard
