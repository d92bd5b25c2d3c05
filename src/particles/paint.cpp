#include "comm/mesh_state.hpp"
#include "core/strided.hpp"
#include "particles/batch.hpp"
#include "particles/paint_tiles.hpp"

#include <kshard/array/halo.hpp>
#include <kshard/core/detail/launch.hpp>
#include <kshard/particles/paint.hpp>

namespace kshard::detail::swarm {
namespace {

using particles::Window;

template <class AnyCloud>
struct PaintAtomically {
  AnyCloud cloud;

  KOKKOS_FUNCTION void operator()(Index row) const { cloud.paint(row, EveryPlane(), AddAtomically()); }
};

template <class AnyCloud>
struct Read {
  AnyCloud cloud;

  KOKKOS_FUNCTION void operator()(Index row) const { cloud.read(row); }
};

template <class AnyCloud, class Wanted>
void paint_rows(const AnyCloud& shared, Index begin, Index end, const Wanted& is_wanted) {
  for_batches(
      shared, begin, end,
      [&](const AnyCloud& cloud, const auto& batch, Index n, auto* values) {
        batch.paint(cloud, n, values, is_wanted);
      },
      [&](const AnyCloud& cloud, Index row) {
        cloud.paint(row, is_wanted, [](auto* node, auto amount) { *node += amount; });
      });
}

/// Each thread takes some planes, and the runs of particles that touch them. There are no atomics, and a node's sum is
/// in the order of the particles on any number of threads.
template <class T, int Width, int Components>
void paint_by_planes(const Cloud<T, Width, Components>& cloud, Index count, const Region& box) {
  constexpr Index run = 256;
  struct Planes {
    Index begin = std::numeric_limits<int>::max();
    Index end = std::numeric_limits<int>::min();
  };
  std::vector<Planes> touched(static_cast<std::size_t>(ceil_div(count, run)));
  on_threads(unconverted_queue(), "kshard::particles::find_planes", ceil_div(count, run),
             [&](int /*thread*/, Index begin, Index end) {
               for (Index row = begin * run; row < std::min(end * run, count); ++row) {
                 if (!cloud.is_home(row)) continue;
                 Planes& planes = touched[static_cast<std::size_t>(row / run)];
                 const Index first = cloud.first_plane(row);
                 planes = {std::min(planes.begin, first), std::max(planes.end, first + Width)};
               }
             });
  const Index lowest = box.lo[0] - 1;
  on_threads(unconverted_queue(), "kshard::particles::paint", box.hi[0] + 2 - lowest,
             [&](int /*thread*/, Index begin, Index end) {
               const Planes own{lowest + begin, lowest + end};
               for (Index first = 0; first < count; first += run) {
                 const Planes& planes = touched[static_cast<std::size_t>(first / run)];
                 if (planes.end <= own.begin || planes.begin >= own.end) continue;
                 paint_rows(cloud, first, std::min(first + run, count),
                            [own](int plane) { return plane >= own.begin && plane < own.end; });
               }
             });
}

template <class AnyCloud>
void paint_on_host(const AnyCloud& cloud, const Store& store) {
  if (unconverted_queue().tuning().host_threads > 1) return paint_by_planes(cloud, store.size(), store.box());
  on_threads(unconverted_queue(), "kshard::particles::paint", store.size(),
             [&](int /*thread*/, Index begin, Index end) { paint_rows(cloud, begin, end, EveryPlane()); });
}

template <class AnyCloud>
void read_on_host(const AnyCloud& shared, const Store& store) {
  on_threads(unconverted_queue(), "kshard::particles::read", store.size(), [&](int /*thread*/, Index begin, Index end) {
    for_batches(
        shared, begin, end,
        [](const AnyCloud& cloud, const auto& batch, Index n, auto* values) { batch.read(cloud, n, values); },
        [](const AnyCloud& cloud, Index row) { cloud.read(row); });
  });
}

template <class T, int Width, int Components>
void paint_as_gpu(const Cloud<T, Width, Components>& cloud, Index count) {
  static const std::string label = "kshard::particles::paint";
  if constexpr (std::is_same_v<T, float> && Components == 1) {
    using Tiles = PaintTiles<Width>;
    if (cloud.values == nullptr) {
      return launch_blocks(unconverted_queue(), label, ceil_div(count, Tiles::particles), Tiles::scratch_bytes,
                           Tiles{cloud, count});
    }
  }
  launch_each(unconverted_queue(), label, count, PaintAtomically<Cloud<T, Width, Components>>{cloud});
}

template <class AnyCloud>
void paint_all(const AnyCloud& cloud, const Store& store) {
  if (unconverted_queue().tuning().gpu_kernels) return paint_as_gpu(cloud, store.size());
  if constexpr (!on_gpu) paint_on_host(cloud, store);
}

template <class AnyCloud>
void read_all(const AnyCloud& cloud, const Store& store) {
  if (unconverted_queue().tuning().gpu_kernels)
    return launch_each(unconverted_queue(), "kshard::particles::read", store.size(), Read<AnyCloud>{cloud});
  if constexpr (!on_gpu) read_on_host(cloud, store);
}

/// A set and an array that suit each other.
class Meeting {
 public:
  Meeting(const char* call, const Store& store, const std::string* field, const AnyArray& array, Window window)
      : call_(call), store_(store), array_(array), window_(window) {
    store.check(call);
    network_of(store.mesh())
        .enter(call, "of", field != nullptr ? std::string_view(*field) : "", "on", array, "with window", window);
    if (field != nullptr) column_ = &store.column(call, *field, array.element_type(), array.rank() - 2);
    in_call(call, [&] { expect_fit(); });
  }

  /// A set's box is periodic on any mesh.
  HaloOptions halo() const { return {particles::ghosts_for(window_, array_.rank()), true, {Boundary::periodic()}}; }

  /// Calls `f` with the `Cloud`, and then throws on every rank if it has met a particle of another rank.
  template <class F>
  void run(const F& f) const {
    const Memory flag = unconverted_queue().borrow(Space::pinned, sizeof(int));
    unconverted_queue().synchronize(WaitFor::other);
    *flag.as<int>() = 0;
    if (store_.size() > 0) {
      with_positions(store_, [&](auto* positions) {
        if (window_ == Window::nearest_point) return with_cloud<1>(positions, flag, f);
        if (window_ == Window::cloud_in_cell) return with_cloud<2>(positions, flag, f);
        with_cloud<3>(positions, flag, f);
      });
    }
    unconverted_queue().synchronize(WaitFor::other);
    network_of(store_.mesh()).all().agree(call_, [&] {
      store_.expect_no_lost_write();
      if (*flag.as<int>() == 0) return;
      fail("a position is not finite, or lies outside its rank's box; call migrate after moving particles");
    });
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
  void with_cloud(const T* positions, const Memory& has_strays, const F& f) const {
    const Strided& nodes = array_.state().interior;
    const auto make = [&](auto number) {
      Index corner = 0;
      for (int d = 0; d < 3; ++d) corner += store_.box().lo[d] * nodes.strides[d];
      f(Cloud<T, Width, decltype(number)::value>{positions,
                                                 column_ == nullptr ? nullptr : column_->memory.as<T>(),
                                                 reinterpret_cast<T*>(nodes.data),
                                                 corner,
                                                 {nodes.strides[0], nodes.strides[1], nodes.strides[2]},
                                                 components(),
                                                 Home<T>(store_.box()),
                                                 has_strays.as<int>()});
    };
    const bool is_dense = nodes.strides[2] == components();
    if (is_dense && components() == 1) return make(std::integral_constant<int, 1>());
    if (is_dense && components() == 3) return make(std::integral_constant<int, 3>());
    make(std::integral_constant<int, 0>());
  }

  const char* call_;
  const Store& store_;
  const AnyArray& array_;
  Window window_;
  const Column* column_ = nullptr;
};

}  // namespace

void paint(const AnyArray& array, const Store& store, const std::string* field, Window window) {
  const Meeting meeting("paint_into", store, field, array, window);
  clear(unconverted_queue(), array.state().storage);
  meeting.run([&](const auto& cloud) { paint_all(cloud, store); });
  accumulate_halo(array, meeting.halo());
}

void read(const Store& store, const std::string& field, const AnyArray& array, Window window) {
  const Meeting meeting("read_into", store, &field, array, window);
  if (field == store.positions().name) fail("read_into: it cannot overwrite the positions that it reads at");
  fill_halo(array, meeting.halo());
  meeting.run([&](const auto& cloud) { read_all(cloud, store); });
}

}  // namespace kshard::detail::swarm
