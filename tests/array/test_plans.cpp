#include "support/probes.hpp"
#include "support/ranks.hpp"

#include <thread>

namespace kshard::test {
namespace {

/// A reshard of many more messages than fit in flight at once.
struct LongMove {
  explicit LongMove(const Mesh& mesh)
      : source(arange<int, 2>({211, 197}, {mesh, P("x")})),
        target(zeros<int, 2>(source.shape(), {mesh, P(none, "x")})) {}

  Array<int, 2> source;
  Array<int, 2> target;
};

void on_every_transport(const std::function<void(const Mesh&)>& f) {
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    // The check would make the ranks wait for each other at each start, and so hide a hang.
    const ScopedVariable unchecked("KSHARD_CHECK", "0");
    f(Mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport, 512}));
  }
}

}  // namespace

TEST(Plans, RunAgainOnNewData) {
  const auto a = arange<int, 2>({6, 4}, partitioned(plane()));
  const auto turned = empty<int, 2>({4, 6}, partitioned(plane()));
  const auto row = empty<int, 1>({6}, partitioned(line()));
  std::vector<ExchangePlan> plans;
  plans.push_back(TransposePlan(turned, a));
  plans.push_back(SlicePlan(row, turned, 1));
  plans.push_back(RollPlan(row, row, 1, 0));
  plans.push_back(AssignSlicePlan(a, row, whole, 1));
  for (int step = 0; step < 2; ++step) {
    for (ExchangePlan& plan : plans) plan.run();
  }
  EXPECT_EQ(values_of(slice(a, whole, 1)), (std::vector{17, 21, 1, 5, 9, 13}));
}

TEST(Plans, FinishInOppositeOrdersAroundTheUsersCollective) {
  on_every_transport([](const Mesh& mesh) {
    const LongMove moves[] = {LongMove(mesh), LongMove(mesh)};
    const auto field = arange<double, 2>({30, 40}, partitioned(mesh), Ghosts(2));
    ReshardPlan plans[] = {{moves[0].target, moves[0].source}, {moves[1].target, moves[1].source}};
    HaloPlan halo(field);
    plans[0].start();
    halo.start();
    plans[1].start();
    MPI_Barrier(mesh.comm());
    plans[mesh.rank() % 2].finish();
    if (mesh.rank() % 2 == 0) halo.finish();
    MPI_Barrier(mesh.comm());
    plans[1 - mesh.rank() % 2].finish();
    if (mesh.rank() % 2 == 1) halo.finish();
    for (const LongMove& move : moves) EXPECT_TRUE(is_arange(move.target));
    EXPECT_TRUE(has_cells(field, [](const Dims& at) { return (at[0] + 30) % 30 * 40 + (at[1] + 40) % 40; }));
  });
}

TEST(Plans, AdvanceOnProgressAlone) {
  on_every_transport([](const Mesh& mesh) {
    const LongMove move(mesh);
    ReshardPlan plan(move.target, move.source);
    plan.start();
    while (!plan.progress()) std::this_thread::yield();
    EXPECT_TRUE(is_arange(move.target));
    plan.finish();
  });
}

TEST(Plans, ADroppedPlanGoesOnAndKeepsItsArrays) {
  on_every_transport([](const Mesh& mesh) {
    {
      const LongMove move(mesh);
      ReshardPlan plan(move.target, move.source);
      plan.start();
      if (mesh.rank() == 0) {
        plan.finish();
        EXPECT_TRUE(is_arange(move.target));
      }
    }
    const LongMove next(mesh);
    reshard_into(next.target, next.source);
    EXPECT_TRUE(is_arange(next.target));
    EXPECT_EQ(sum(ones<int, 1>({9}, partitioned(mesh))), 9);
  });
}

TEST(Plans, AllocateNothingOnceWarm) {
  on_every_transport([](const Mesh& mesh) {
    const LongMove move(mesh);
    const auto field = zeros<float, 3>({9, 8, 7}, partitioned(mesh), Ghosts(1));
    ReshardPlan reshard_plan(move.target, move.source);
    HaloPlan halo(field, {{}, true, {Boundary::constant(1), Boundary::periodic(), Boundary::odd()}});
    const std::function<void()> run_plans = [&] {
      reshard_plan.run();
      halo.start();
      halo.finish();
      halo.run();
    };
    const auto run_all = [&] {
      run_plans();
      reshard_into(move.target, move.source);
      fill_halo(field);
      sum(field);
    };
    run_all();
    EXPECT_EQ(kokkos_events_of(run_all).allocations, std::vector<std::string>());
    // Kokkos's own launches and fences build strings on a GPU, on threads, and in the page-protected build.
    const Index on_heap = heap_allocations_of(run_plans);
    const bool packs_on_host = mesh.transport() == Transport::mpi || mesh.transport() == Transport::shared_memory;
    if (packs_on_host && !detail::gpu_style() && detail::thread_count() == 1) {
      EXPECT_EQ(on_heap, 0);
    }
  });
}

TEST(Plans, TellTheirCostBeforehand) {
  NEED_RANKS(4);
  const Mesh mesh(MPI_COMM_WORLD, {{"x", 4}}, {Transport::staged});
  const auto rows = zeros<double, 2>({8, 8}, {mesh, P("x")}, Ghosts(1, 0));
  const Cost turn = ReshardPlan(empty<double, 2>({8, 8}, {mesh, P(none, "x")}), rows).cost();
  EXPECT_EQ(std::tuple(turn.bytes_out, turn.bytes_in, turn.bytes_local), std::tuple(96, 96, 32));
  EXPECT_EQ(std::tuple(turn.peers_out, turn.peers_in, turn.workspace_bytes), std::tuple(3, 3, 192));
  const Cost halo = HaloPlan(rows).cost();
  EXPECT_EQ(std::tuple(halo.bytes_out, halo.peers_in, halo.workspace_bytes), std::tuple(128, 2, 256));
  EXPECT_EQ(mesh.bytes_sent(), 0);
}

TEST(Plans, RefuseCallsOutOfOrder) {
  const LongMove move(line());
  ReshardPlan plan(move.target, move.source);
  EXPECT_ERROR(plan.finish(), "not started");
  plan.start();
  EXPECT_ERROR(plan.start(), "already started");
  EXPECT_ERROR(plan.run(), "already started");
  plan.finish();
  EXPECT_TRUE(is_arange(move.target));
}

TEST(Labels, EveryKernelAndAllocationIsKshards) {
  in_both_styles([] {
    const KokkosEvents events = kokkos_events_of([] {
      const auto a = random::normal<float, 2>(random::key(0), {400, 300}, partitioned(line()), Ghosts(1));
      const auto b = reshard(astype<double>(a), {line(), P(none, "x")});
      fill(a, 1);
      accumulate_halo(a);
      exact_sum(b);
      argmax(sum(b, 0));
      histogram(b, Bins(4, 0, 1));
      gather(b);
      to_host(a);
    });
    EXPECT_GT(events.kernels.size(), 6U);
    for (const auto* labels : {&events.kernels, &events.allocations, &events.regions}) {
      for (const std::string& label : *labels) {
        const bool is_deep_copy = label.rfind("Kokkos::Impl::host_space_deepcopy", 0) == 0;
        EXPECT_TRUE(is_deep_copy || label.rfind("kshard::", 0) == 0) << label;
      }
    }
  });
}

}  // namespace kshard::test
