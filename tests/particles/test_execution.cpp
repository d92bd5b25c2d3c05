#include "core/late_work.hpp"
#include "particles/helpers.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

struct StepAlongX {
  particles::FieldView<double, 2> positions;

  KOKKOS_FUNCTION void operator()(Index n) const { positions(n, 0) += 1; }
};

/// KSHARD_CHECK would make a paint wait.
Mesh unchecked_line() {
  const ScopedVariable check("KSHARD_CHECK", "0");
  return {MPI_COMM_WORLD, {{"x", automatic}}};
}

/// Only the last rank has a particle that is not its own: beyond the box, and so in another's shard or in none.
particles::Set<double> with_a_stray(const Shape<3>& shape, const Mesh& mesh) {
  auto set = particles::lattice<double>(shape, partitioned(mesh));
  const bool is_last = world_rank() == world_size() - 1;
  set.resize(set.local_size() + (is_last ? 1 : 0));
  if (is_last) Kokkos::deep_copy(Kokkos::subview(set.positions(), set.local_size() - 1, Kokkos::ALL), 1e6);
  set.add_field<double>("value");
  return set;
}

template <class V>
bool has_nan(const V& view) {
  return std::any_of(view.data(), view.data() + view.size(), [](double value) { return std::isnan(value); });
}

/// The calls of the layer, by the names of their regions.
std::vector<std::pair<std::string, std::function<void()>>> calls_on(const Mesh& mesh) {
  const Shape<3> shape{9, 2, 2};
  const Sharding cut = partitioned(mesh);
  const auto set = particles::lattice<double>(shape, cut);
  const auto density = zeros<double, 3>(shape, cut, Ghosts(1));
  const Tree fields = particles::to_tree(set);
  return {{"Set", [=] { particles::Set<float>(shape, cut); }},
          {"lattice", [=] { particles::lattice<double>(shape, cut); }},
          {"count", [=] { set.count(); }},
          {"add_field", [=] { set.add_field<double>("value"); }},
          {"clone", [=] { set.clone(); }},
          {"move_and_migrate", [=] { particles::move_and_migrate(set, StepAlongX{set.positions()}); }},
          {"migrate", [=] { particles::migrate(set); }},
          {"sort_by_cell", [=] { particles::sort_by_cell(set); }},
          {"paint_into", [=] { particles::paint_into(density, set); }},
          {"read_into", [=] { particles::read_into(set, "value", density); }},
          {"to_tree", [=] { particles::to_tree(set); }},
          {"from_tree", [=] { particles::from_tree<double>(fields, shape, cut); }},
          {"remove_field", [=] { set.remove_field("value"); }},
          {"resize", [=] { set.resize(99); }}};
}

}  // namespace

TEST(ParticleCalls, OpenARegionOfTheirName) {
  for (const auto& [name, call] : calls_on(line())) {
    const std::vector<std::string> regions = kokkos_events_of(call).regions;
    EXPECT_EQ(regions.empty() ? "none" : regions.front(), "kshard::particles::" + name);
  }
}

TEST(ParticleCalls, LeaveTheDefaultInstanceAloneOnAMeshThatHasAnother) {
  const ScopedGpu gpu;
  const auto activity = [] {
    Index count = queue().late_work() != nullptr ? queue().late_work()->added() : 0;
    for (const int reason : {0, 1, 2, 3}) count += context().waits(static_cast<detail::WaitFor>(reason));
    return count;
  };
  const Mesh other = on_another_instance(line());
  for (const auto& [name, call] : calls_on(other)) {
    const Index before = activity();
    call();
    EXPECT_EQ(activity(), before) << name;
  }
  const auto density = zeros<double, 3>({4, 4, 4}, partitioned(line()), Ghosts(1));
  EXPECT_ERROR(particles::paint_into(density, particles::lattice<double>({4, 4, 4}, partitioned(other))), "instances");
}

TEST(DeferredChecks, LetAPaintAndAReadWaitOnlyForMessagesEvenBesideAPlainView) {
  const ScopedGpu gpu;
  const auto set = particles::lattice<double>({8, 2, 2}, partitioned(unchecked_line()));
  const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
  const View<double, 1> before = set.add_field<double>("value");
  set.resize(set.local_size() - 1);
  const auto both = [&] {
    particles::paint_into(density, set);
    particles::read_into(set, "value", density);
  };
  both();
  KokkosEvents events;
  EXPECT_EQ(mpi_calls_of([&] { events = kokkos_events_of(both); }).all_reduces, 0);
  EXPECT_EQ(events.allocations, std::vector<std::string>());
  EXPECT_EQ(events.waits_for_results + events.waits_for_counts + events.other_waits, 0);
}

TEST(DeferredChecks, AreThrownOnceOnEveryRankByALaterCall) {
  const ScopedGpu gpu;
  const std::string place = world_size() == 1 ? "" : "on rank " + std::to_string(world_size() - 1) + ": ";
  for (const Index rows : {8, 1}) {  // the second leaves the last shard empty
    const auto set = with_a_stray({rows, 2, 2}, unchecked_line());
    const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
    particles::paint_into(density, set);
    EXPECT_ERROR(sum(density), "paint_into: " + place + "a position", "call migrate");
    particles::read_into(set, "value", density);
    EXPECT_ERROR(particles::migrate(set), "read_into: " + place + "a position");
    particles::migrate(set);
    particles::paint_into(density, set);
    EXPECT_EQ(sum(density), static_cast<double>(4 * rows + 1));
  }
}

TEST(DeferredChecks, LeaveNaNsForWhoeverLooksFirst) {
  const ScopedGpu gpu;
  const auto set = with_a_stray({8, 2, 2}, unchecked_line());
  const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
  const bool is_last = world_rank() == world_size() - 1;
  particles::read_into(set, "value", density);
  const auto values = Kokkos::create_mirror(set.field<double>("value"));
  Kokkos::deep_copy(values, set.field<double>("value"));
  EXPECT_EQ(has_nan(values), is_last);
  particles::paint_into(density, set);
  EXPECT_EQ(has_nan(to_host(density)), is_last);
  EXPECT_ERROR(set.count(), "outside its rank's box");
}

TEST(DeferredChecks, AreThrownAtOnceOnACpuOrWithKshardCheck) {
  for (const bool defers : {false, true}) {
    const ScopedTuning tuning(detail::on_gpu, [&](detail::Tuning& t) { t.defers_owner_checks = defers; });
    const ScopedVariable check("KSHARD_CHECK", defers ? "1" : "0");
    const auto set = with_a_stray({8, 2, 2}, Mesh::xy(MPI_COMM_WORLD));
    const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
    EXPECT_ERROR(particles::paint_into(density, set), "paint_into:", "outside its rank's box");
    EXPECT_ERROR(particles::read_into(set, "value", density), "read_into:", "outside its rank's box");
  }
}

}  // namespace kshard::test
