#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"
#include "particles/batch.hpp"
#include "particles/paint_tiles.hpp"
#include "particles/rows.hpp"

#include <kshard/array/halo.hpp>
#include <kshard/particles/paint.hpp>

namespace kshard::detail::swarm {
namespace {

using particles::Window;

#ifdef KOKKOS_ENABLE_SERIAL
constexpr bool has_host_threads = !std::is_same_v<Kokkos::DefaultHostExecutionSpace, Kokkos::Serial>;
#else
constexpr bool has_host_threads = true;
#endif

template <class T, int Width, class Wanted>
__attribute__((noinline)) void paint_each(const Cloud<T, Width, 0> cloud, Index begin, Index end, Wanted is_wanted) {
  for (Index row = begin; row < end; ++row) cloud.paint(row, is_wanted, [](T* node, T amount) { *node += amount; });
}

template <class T, int Width>
__attribute__((noinline)) void read_each(const Cloud<T, Width, 0> cloud, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) cloud.read(row);
}

template <class AnyCloud, class Wanted>
void paint_rows(const AnyCloud& shared, Index begin, Index end, const Wanted& is_wanted) {
  for_batches(
      shared, begin, end,
      [&](const AnyCloud& cloud, const auto& batch, Index n, auto* values) {
        batch.paint(cloud, n, values, is_wanted);
      },
      [&](Index from, Index to) { paint_each(shared.template with_components<0>(), from, to, is_wanted); });
}

/// Those of the first axis from `begin` to `end`.
struct Planes {
  Index begin = std::numeric_limits<int>::max();
  Index end = std::numeric_limits<int>::min();

  bool operator()(int plane) const { return plane >= begin && plane < end; }
};

/// Each thread takes some planes, and the runs of particles that touch them. There are no atomics, and a node's sum is
/// in the order of the particles on any number of threads.
template <class T, int Width, int Components>
void paint_by_planes(const Cloud<T, Width, Components>& cloud, const Store& store) {
  constexpr Index run = 256;
  const Index count = store.size();
  std::vector<Planes> touched(static_cast<std::size_t>(ceil_div(count, run)));
  const auto find_planes = [&](int /*thread*/, Index begin, Index end) {
    for (Index row = begin * run; row < std::min(end * run, count); ++row) {
      if (!cloud.can_paint(row)) continue;
      Planes& planes = touched[static_cast<std::size_t>(row / run)];
      const Index first = cloud.first_plane(row);
      planes = {std::min(planes.begin, first), std::max(planes.end, first + Width)};
    }
  };
  on_threads(store.queue(), "kshard::particles::find_planes", ceil_div(count, run), find_planes);
  const Index lowest = store.box().lo[0] - 1;
  const auto paint_planes = [&](int /*thread*/, Index begin, Index end) {
    const Planes own{lowest + begin, lowest + end};
    for (Index first = 0; first < count; first += run) {
      const Planes& planes = touched[static_cast<std::size_t>(first / run)];
      if (planes.end > own.begin && planes.begin < own.end) paint_rows(cloud, first, std::min(first + run, count), own);
    }
  };
  on_threads(store.queue(), "kshard::particles::paint", store.box().hi[0] + 2 - lowest, paint_planes);
}

template <class T, int Width, int Components>
void paint_all(const Cloud<T, Width, Components>& cloud, const Store& store) {
  const char* const label = "kshard::particles::paint";
  Queue& queue = store.queue();
  if constexpr (std::is_same_v<T, float> && Components == 1) {
    using Tiles = PaintTiles<Width>;
    if (queue.tuning().gpu_kernels && cloud.values == nullptr) {
      return launch_blocks(queue, label, ceil_div(store.size(), Tiles::particles), Tiles::scratch_bytes,
                           Tiles{cloud, store.size()});
    }
  }
  if constexpr (is_asynchronous) {
    const auto paint = KOKKOS_LAMBDA(Index row) { cloud.paint(row, EveryPlane(), AddAtomically()); };
    if (has_gpu_loops(queue)) return launch_each(queue, label, store.size(), paint);
  }
  if constexpr (!on_gpu && has_host_threads) {
    if (queue.tuning().host_threads > 1) return paint_by_planes(cloud, store);
  }
  if constexpr (!on_gpu) {
    on_threads(queue, label, store.size(),
               [&](int /*thread*/, Index begin, Index end) { paint_rows(cloud, begin, end, EveryPlane()); });
  }
}

template <class AnyCloud>
void read_all(const AnyCloud& shared, const Store& store) {
  const char* const label = "kshard::particles::read";
  if constexpr (is_asynchronous) {
    const auto read = KOKKOS_LAMBDA(Index row) { shared.read(row); };
    if (has_gpu_loops(store.queue())) return launch_each(store.queue(), label, store.size(), read);
  }
  if constexpr (!on_gpu) {
    on_threads(store.queue(), label, store.size(), [&](int /*thread*/, Index begin, Index end) {
      for_batches(
          shared, begin, end,
          [](const AnyCloud& cloud, const auto& batch, Index n, auto* values) { batch.read(cloud, n, values); },
          [&](Index from, Index to) { read_each(shared.template with_components<0>(), from, to); });
    });
  }
}

/// A set and an array that suit each other.
class Interpolation {
 public:
  Interpolation(const char* call, const Store& store, const std::string* field, const AnyArray& array, Window window)
      : call_(call), store_(store), array_(array), window_(window) {
    store.check(call);
    network_of(store.mesh())
        .enter(call, "of", field != nullptr ? std::string_view(*field) : "", "on", array, "with window", window);
    if (field != nullptr) column_ = &store.column(call, *field, array.element_type(), array.rank() - 2);
    in_call(call, [&] { expect_fit(); });
  }

  /// A set's box is periodic on any mesh.
  HaloOptions halo() const { return {particles::ghosts_for(window_, array_.rank()), true, {Boundary::periodic()}}; }

  /// Calls `f` with the `Cloud`. A particle of another rank, or a lost write, fails a deferred check.
  template <class F>
  void run(const F& f) const {
    const Network& network = network_of(store_.mesh());
    DeferredChecks& checks = network.all().group().deferred_checks;
    Queue& queue = store_.queue();
    store_.stale_memory().check_later(queue, checks, call_);
    int* const has_strays = checks.flag(
        queue, call_, "a position is not finite, or lies outside its rank's box; call migrate after moving particles",
        ErrorCode::invalid_argument);
    with_positions(store_, [&](auto* positions) {
      if (store_.size() == 0) return;
      if (window_ == Window::nearest_point) return with_cloud<1>(positions, has_strays, f);
      if (window_ == Window::cloud_in_cell) return with_cloud<2>(positions, has_strays, f);
      with_cloud<3>(positions, has_strays, f);
    });
    if (queue.tuning().defers_owner_checks && !network.settings().check_seconds) return;
    queue.synchronize(WaitFor::other);
    network.all().all(true);  // which throws if a check has failed
  }

 private:
  Index components() const { return array_.rank() == 4 ? array_.shape()[3] : 1; }

  void expect_fit() const {
    if (window_ < Window::nearest_point || window_ > Window::triangular_cloud) fail("there is no such window");
    const Layout& layout = store_.layout();
    bool is_alike = congruence(array_.mesh(), store_.mesh()) == Congruence::same_order;
    for (int d = 0; d < 3 && is_alike; ++d) {
      is_alike = array_.shape()[d] == layout.shape()[d] && same_blocks(array_.layout(), layout, d);
    }
    if (!is_alike) {
      fail("the array is {}, but the particles are in {}", to_string(array_.layout()), to_string(layout));
    }
    if (!have_one_context(array_.mesh(), store_.mesh())) fail("the array and the set are on two execution instances");
    if (column_ != nullptr && column_->row.size() != components()) {
      fail("field '{}' has {} components, and the array {}", column_->name, column_->row.size(), components());
    }
    const Ghosts needed = particles::ghosts_for(window_, array_.rank());
    for (int d = 0; d < 3; ++d) {
      if (array_.ghosts().along(d).narrowest() < needed[d]) {
        fail("this window needs {}, and the array has {}", to_string(needed), to_string(array_.ghosts()));
      }
    }
  }

  template <int Width, class T, class F>
  void with_cloud(const T* positions, int* has_strays, const F& f) const {  // NOLINT(readability-non-const-parameter)
    const Strided& nodes = array_.state().interior;
    Index corner = 0;
    for (int d = 0; d < 3; ++d) corner += store_.box().lo[d] * nodes.strides[d];
    const Cloud<T, Width, 0> cloud{positions,
                                   column_ == nullptr ? nullptr : column_->memory.as<T>(),
                                   nodes.extents.size() == 0 ? nullptr : reinterpret_cast<T*>(nodes.data),
                                   corner,
                                   {nodes.strides[0], nodes.strides[1], nodes.strides[2]},
                                   components(),
                                   Home<T>(store_.box()),
                                   has_strays};
    const bool is_dense = nodes.strides[2] == components();
    if (is_dense && components() == 1) return f(cloud.template with_components<1>());
    if (is_dense && components() == 3) return f(cloud.template with_components<3>());
    f(cloud);
  }

  const char* call_;
  const Store& store_;
  const AnyArray& array_;
  Window window_;
  const Column* column_ = nullptr;
};

}  // namespace

void paint(const AnyArray& array, const Store& store, const std::string* field, Window window) {
  const Interpolation interpolation("paint_into", store, field, array, window);
  clear(store.queue(), array.state().storage);
  interpolation.run([&](const auto& cloud) { paint_all(cloud, store); });
  accumulate_halo(array, interpolation.halo());
}

void read(const Store& store, const std::string& field, const AnyArray& array, Window window) {
  const Interpolation interpolation("read_into", store, &field, array, window);
  if (field == store.positions().name) fail("read_into: it cannot overwrite the positions that it reads at");
  fill_halo(array, interpolation.halo());
  interpolation.run([&](const auto& cloud) { read_all(cloud, store); });
}

}  // namespace kshard::detail::swarm
