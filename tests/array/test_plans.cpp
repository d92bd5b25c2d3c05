#include "core/fail.hpp"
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
  TransposePlan turn(turned, a);
  SlicePlan take(row, turned, 1);
  RollPlan shift(row, row, 1, 0);
  AssignSlicePlan put(a, row, whole, 1);
  for (int step = 0; step < 2; ++step) {
    turn.run(turned, a);
    take.run(row, turned);
    shift.run(row, row);
    put.run(a, row);
  }
  EXPECT_EQ(values_of(slice(a, whole, 1)), (std::vector{17, 21, 1, 5, 9, 13}));
}

TEST(Plans, FinishInOppositeOrdersAroundTheUsersCollective) {
  on_every_transport([](const Mesh& mesh) {
    const LongMove moves[] = {LongMove(mesh), LongMove(mesh)};
    const auto field = arange<double, 2>({30, 40}, partitioned(mesh), Ghosts(2));
    ReshardPlan plans[] = {{moves[0].target, moves[0].source}, {moves[1].target, moves[1].source}};
    HaloPlan halo(field);
    plans[0].start(moves[0].target, moves[0].source);
    halo.start(field);
    plans[1].start(moves[1].target, moves[1].source);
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
    plan.start(move.target, move.source);
    while (!plan.progress()) std::this_thread::yield();
    EXPECT_TRUE(is_arange(move.target));
    plan.finish();
  });
}

TEST(Plans, MoveTheArraysOfEachRun) {
  on_every_transport([](const Mesh& mesh) {
    auto u = arange<int, 1>({9}, partitioned(mesh), Ghosts(1));
    auto next = zeros_like(u);
    HaloPlan halo(next);
    RollPlan shift(u, u, 1, 0);  // made for one array in both places
    for (Index step = 1; step <= 3; ++step) {
      shift.run(next, u);
      std::swap(u, next);
      halo.run(u);
      EXPECT_TRUE(has_cells(u, [&](const Dims& at) { return (at[0] + 18 - step) % 9; }));
    }
    RollPlan(next, u, 3, 0).run(u, u);  // and the other way round
    EXPECT_EQ(values_of(u), (std::vector{3, 4, 5, 6, 7, 8, 0, 1, 2}));
  });
}

TEST(Plans, RefuseArraysUnlikeThoseTheyWereMadeFrom) {
  const auto u = zeros<int, 2>({6, 6}, partitioned(line()), Ghosts(1)).with_names({"x", "y"});
  HaloPlan halo(u);
  EXPECT_ERROR(halo.run(zeros<int, 2>({6, 7}, u.sharding(), Ghosts(1))), "fill_halo", "(6, 6)", "(6, 7)");
  EXPECT_ERROR(halo.run(zeros<float, 2>({6, 6}, u.sharding(), Ghosts(1))), "int32", "float32");
  EXPECT_ERROR(halo.start(zeros<int, 2>({6, 6}, u.sharding(), Ghosts(2))), "Ghosts(1, 1)", "Ghosts(2, 2)");
  EXPECT_ERROR(halo.run(u.with_names({"y", "x"})), "'x' is axis 0", "transpose");
  EXPECT_ERROR(halo.run({u, zeros_like(u)}), "made for 1 array", "given 2");
  EXPECT_ERROR(AccumulateHaloPlan({u, zeros_like(u)}).run({u, u}), "given twice");
  halo.run(u.with_names({"", ""}));
  if (world_size() == 1) return;

  const LongMove move(line());
  EXPECT_ERROR(ReshardPlan(move.target, move.source).run(move.source, move.target), "reshard", "P(None,x)");
  const Reordered reversed(-world_rank());
  const Mesh other(reversed.comm(), {{"x"}});
  EXPECT_ERROR(halo.run(zeros<int, 2>({6, 6}, partitioned(other), Ghosts(1))), "another order");
}

TEST(Plans, ADroppedPlanIsFinished) {
  on_every_transport([](const Mesh& mesh) {
    const LongMove move(mesh);
    const auto start_and_drop = [&] {
      ReshardPlan plan(move.target, move.source);
      plan.start(move.target, move.source);
      if (mesh.rank() == 1) plan.finish();
    };
    start_and_drop();
    fill(move.target, 0);
    sum(move.source);  // a wait, in which a plan that was still running would go on
    EXPECT_EQ(max(move.target), 0);

    start_and_drop();
    fill(move.source, 0);
    EXPECT_TRUE(is_arange(move.target));
  });
}

TEST(Plans, AllocateNothingOnceWarm) {
  on_every_transport([](const Mesh& mesh) {
    const LongMove move(mesh);
    const auto field = zeros<float, 3>({9, 8, 7}, partitioned(mesh), Ghosts(1));
    ReshardPlan reshard_plan(move.target, move.source);
    HaloPlan halo(field, {{}, true, {Boundary::constant(1), Boundary::periodic(), Boundary::odd()}});
    const std::function<void()> run_plans = [&] {
      reshard_plan.run(move.target, move.source);
      halo.start(field);
      halo.finish();
      halo.run({field});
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
    if (packs_on_host && !context().tuning().gpu_kernels && context().tuning().host_threads == 1) {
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
  EXPECT_EQ(std::tuple(turn.peers_out, turn.peers_in, turn.workspace_bytes),
            std::tuple(3, 3, 288));  // the sends are packed too
  const Cost halo = HaloPlan(rows).cost();
  EXPECT_EQ(std::tuple(halo.bytes_out, halo.peers_in, halo.workspace_bytes), std::tuple(128, 2, 256));
  EXPECT_EQ(mesh.bytes_sent(), 0);
}

TEST(Plans, RefuseCallsOutOfOrder) {
  const LongMove move(line());
  ReshardPlan plan(move.target, move.source);
  EXPECT_ERROR(plan.finish(), "not started");
  plan.start(move.target, move.source);
  EXPECT_ERROR(plan.start(move.target, move.source), "already started");
  EXPECT_ERROR(plan.run(move.target, move.source), "already started");
  plan.finish();
  EXPECT_TRUE(is_arange(move.target));
}

TEST(Plans, CallsOutOfOrderAreAnInvalidState) {
  const LongMove move(line());
  const LongMove other(line());
  ReshardPlan plan(move.target, move.source);
  EXPECT_EQ(code_of([&] { plan.finish(); }), ErrorCode::invalid_state);
  plan.start(move.target, move.source);
  EXPECT_EQ(code_of([&] { plan.run(move.target, move.source); }), ErrorCode::invalid_state);
  plan = ReshardPlan(other.target, other.source);  // which finishes the one that it replaces
  EXPECT_TRUE(is_arange(move.target));
  EXPECT_EQ(code_of([&] { plan.finish(); }), ErrorCode::invalid_state);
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
