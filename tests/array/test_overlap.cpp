// How transfers are ordered with the work of queues. Only the page-protected build, which runs that work late, can
// show what has not been waited for.

#include "comm/mesh_state.hpp"
#include "core/late_work.hpp"
#include "support/probes.hpp"
#include "support/ranks.hpp"

#include <cstring>

namespace kshard::test {
namespace {

struct NextRow {
  KOKKOS_FUNCTION double operator()(const Neighborhood<double, 2>& u) const { return u(1, 0); }
};

/// With a GPU's tuning, on a line of all ranks.
void on_gpu_transports(const std::function<void(const Mesh&)>& f, Index message_bytes = automatic) {
  const ScopedGpu gpu;
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport, message_bytes});
    if (detail::network_of(mesh).packs_with_kernels()) f(mesh);
  }
}

/// Stands for a long kernel, and tells whether anything has waited for it.
class Marker {
 public:
  explicit Marker(const Mesh& mesh) {
    detail::submit(detail::queue_of(mesh), [flag = has_run_] { *flag = true; });
  }

  bool has_run() const { return *has_run_; }

 private:
  std::shared_ptr<bool> has_run_ = std::make_shared<bool>(false);
};

/// Sets every byte of a shard, as late as the events allow.
void set_bytes(detail::Queue& on, const AnyArray& array, int value) {
  const detail::Memory& memory = array.state().memory;
  if (memory.bytes() == 0) return;
  detail::submit(on, [=, data = memory.data(), bytes = memory.bytes()] {
    std::memset(data, value, static_cast<std::size_t>(bytes));
  });
}

/// Rows that are to become columns.
struct Turn {
  Turn(const Mesh& from, const Mesh& to)
      : rows(arange<std::uint8_t, 2>({14, 15}, {from, P("x")})),
        columns(zeros<std::uint8_t, 2>({14, 15}, {to, P(none, "x")})) {}

  Array<std::uint8_t, 2> rows;
  Array<std::uint8_t, 2> columns;
};

}  // namespace

#define NEED_LATE_WORK() \
  if (KSHARD_PROTECT_MEMORY == 0) GTEST_SKIP()

TEST(SteadyHalos, NeitherFenceNorAllocateNorWaitButForMessages) {
  const ScopedGpu gpu;
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transport, 64});
    const auto u = arange<double, 2>({13, 40}, partitioned(mesh), Ghosts(2));
    const auto next = zeros_like(u);
    HaloPlan halo(u);
    AccumulateHaloPlan adjoint(u);
    const auto step = [&] {
      fill_halo({u, next}, {{}, true, {Boundary::constant(1), Boundary::odd()}});
      accumulate_halo(u);
      halo.start(u);
      adjoint.start(next);
      halo.finish();
      adjoint.finish();
      stencil_into(next, NextRow(), u);
    };
    step();
    const KokkosEvents events = kokkos_events_of(step);
    EXPECT_EQ(events.allocations, std::vector<std::string>());
    EXPECT_EQ(events.fences, std::vector<std::string>());
    // Messages' events are polled, so that other transfers go on meanwhile.
    EXPECT_EQ(events.waits_for_messages + events.waits_for_counts + events.waits_for_results + events.other_waits, 0);
  }
}

TEST(Overlap, MessagesDoNotWaitForWorkThatFollowsTheirStart) {
  NEED_LATE_WORK();
  const auto check = [](const Mesh& mesh) {
    const Turn turn(mesh, mesh);
    const auto u = arange<double, 2>({30, 40}, partitioned(mesh), Ghosts(1));
    ReshardPlan plan(turn.columns, turn.rows);
    HaloPlan halo(u);
    for (const bool is_warm : {false, true}) {  // a free waits for the device
      plan.start(turn.columns, turn.rows);
      halo.start(u);
      const Marker later(mesh);
      plan.finish();
      halo.finish();
      EXPECT_FALSE(is_warm && later.has_run());
    }
    EXPECT_TRUE(is_arange(turn.columns));
    EXPECT_TRUE(has_cells(u, [](const Dims& at) { return (at[0] + 30) % 30 * 40 + (at[1] + 40) % 40; }));
  };
  on_gpu_transports(check);
  on_gpu_transports(check, 16);  // most are then packed after the later work is queued
}

TEST(Overlap, AStartDoesNotWaitForEarlierWorkButItsMessagesDo) {
  NEED_LATE_WORK();
  on_gpu_transports([](const Mesh& mesh) {
    const Turn turn(mesh, mesh);
    ReshardPlan plan(turn.columns, turn.rows);
    plan.run(turn.columns, turn.rows);
    set_bytes(queue(), turn.rows, 7);
    set_bytes(queue(), turn.columns, 8);
    const Marker earlier(mesh);
    plan.start(turn.columns, turn.rows);
    EXPECT_FALSE(earlier.has_run());
    plan.finish();
    set_bytes(queue(), turn.rows, 9);
    EXPECT_EQ(values_of(turn.columns), std::vector<std::uint8_t>(210, 7));
  });
}

TEST(Overlap, AStartedHaloNeedsNoFurtherCall) {
  on_gpu_transports([](const Mesh& mesh) {
    const auto u = arange<int, 1>({20}, partitioned(mesh), Ghosts(1));
    HaloPlan halo(u);
    halo.start(u);
    if (mesh.rank() == 0) halo.finish();
    MPI_Barrier(mesh.comm());
    if (mesh.rank() != 0) halo.finish();
    EXPECT_TRUE(has_cells(u, [](const Dims& at) { return (at[0] + 20) % 20; }));
  });
}

TEST(LateWork, ShowsATransferThatFollowsTheWrongQueue) {
  NEED_LATE_WORK();
  on_gpu_transports([](const Mesh& mesh) {
    const Turn turn(mesh, mesh);
    const AnyArray source = turn.rows;
    const AnyArray target = turn.columns;
    const auto transfer =
        detail::Transfer::of(mesh, detail::plan_reshard({source.layout(), {}}, {target.layout(), {}}, mesh.rank()),
                             {{source.element_type(), source.state().memory, target.state().memory}});
    detail::Queue& second = context().second_queue();
    const auto arrivals = [&](detail::Queue& writer, int value) {
      queue().synchronize(detail::WaitFor::other);
      set_bytes(writer, turn.rows, value);
      detail::StartOptions options;
      options.after = &second;
      transfer.start(options);
      transfer.finish();
      if (&writer != &second) second.synchronize(detail::WaitFor::other);
      return values_of(turn.columns);
    };
    EXPECT_EQ(arrivals(second, 7), std::vector<std::uint8_t>(210, 7));
    EXPECT_EQ(arrivals(queue(), 8), std::vector<std::uint8_t>(210, 7));
  });
}

TEST(TwoInstances, DoNotWaitForEachOther) {
  NEED_LATE_WORK();
  on_gpu_transports([](const Mesh& mesh) {
    const auto u = arange<int, 1>({20}, partitioned(on_another_instance(mesh)), Ghosts(1));
    fill_halo(u);
    const Marker busy(mesh);
    fill_halo(u);
    detail::queue_of(u.mesh()).synchronize(detail::WaitFor::other);
    EXPECT_FALSE(busy.has_run());
  });
}

TEST(TwoInstances, AWaitOnOneDrivesThePlansOfTheOther) {
  const ScopedVariable unchecked("KSHARD_CHECK", "0");
  on_gpu_transports([](const Mesh& mesh) {
    const Mesh other = on_another_instance(mesh);
    const Turn turn(other, other);
    const auto counted = arange<int, 1>({5}, partitioned(mesh));
    ReshardPlan plan(turn.columns, turn.rows);
    plan.start(turn.columns, turn.rows);
    if (mesh.rank() == 0) plan.finish();
    EXPECT_EQ(sum(counted), 10);
    if (mesh.rank() != 0) plan.finish();
    EXPECT_TRUE(is_arange(turn.columns));
  });
}

TEST(TwoInstances, AReshardBetweenThemIsOrderedWithBoth) {
  const ScopedGpu gpu;
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport});
    const Mesh other = on_another_instance(mesh);
    const Turn turn(mesh, other);
    EXPECT_TRUE(is_arange(reshard(turn.rows, turn.columns.sharding())));
    if (detail::on_gpu) continue;  // `set_bytes` runs on the host
    set_bytes(queue(), turn.rows, 7);
    set_bytes(detail::queue_of(other), turn.columns, 8);
    reshard_into(turn.columns, turn.rows);
    set_bytes(queue(), turn.rows, 9);
    EXPECT_TRUE(has_cells(turn.columns, [](const Dims&) { return 7; }));
  }
}

TEST(TwoInstances, ShareNoHaloAndNoPlan) {
  const auto u = zeros<int, 1>({9}, partitioned(line()), Ghosts(1));
  const auto v = zeros<int, 1>({9}, partitioned(on_another_instance(line())), Ghosts(1));
  EXPECT_ERROR(fill_halo({u, v}), "fill_halo", "one execution instance");
  EXPECT_ERROR(HaloPlan(u).run(v), "fill_halo", "another execution instance");
}

TEST(Regions, NamePlansAndGathers) {
  const auto u = zeros<int, 1>({9}, partitioned(line()), Ghosts(1));
  const auto first_region = [](const std::function<void()>& f) {
    const std::vector<std::string> regions = kokkos_events_of(f).regions;
    return regions.empty() ? "none" : regions.front();
  };
  HaloPlan halo(u);
  EXPECT_EQ(first_region([&] { halo.start(u); }), "kshard::fill_halo");
  EXPECT_EQ(first_region([&] { halo.finish(); }), "kshard::fill_halo");
  EXPECT_EQ(first_region([&] { gather(u); }), "kshard::gather");
  const auto all = all_gather(u);
  EXPECT_EQ(first_region([&] { scatter(all, 0, u.sharding()); }), "kshard::scatter");
}

}  // namespace kshard::test
