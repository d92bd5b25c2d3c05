#include "comm/mismatch.hpp"
#include "core/fail.hpp"
#include "support/probes.hpp"

#include <Kokkos_OffsetView.hpp>

#include <thread>

namespace kshard::test {
namespace {

/// Longer than a rank waits before it compares its calls with the others'.
void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(900)); }

}  // namespace

TEST(Mismatch, OfReductionsIsAnErrorAfterWhichTheMeshWorks) {
  const Twins t;
  EXPECT_ERROR(t.odd ? max(t.a) : sum(t.a), different, "rank 0: sum of #", odd_rank() + ": max of #");
  EXPECT_ERROR(sum(t.first), different, "rank 0: sum of #", odd_rank() + ": sum of #");
  EXPECT_ERROR(t.odd ? reduce(Max(), Itself(), t.a) : reduce(Sum(), Itself(), t.a), different);
  EXPECT_ERROR(reduce(Sum(), Itself(), t.first), different);
  EXPECT_ERROR(t.odd ? exact_sum(t.a) : sum(t.a), different);
  EXPECT_ERROR(sum(t.a, t.odd ? 0 : 1), different, "with other arguments", "KSHARD_CHECK=1");
  EXPECT_ERROR(histogram(t.a, Bins(t.odd ? 50 : 60, 0, 3)), different);
  EXPECT_EQ(histogram(t.a, Bins(50, 0, 50))[1], 256);
  EXPECT_ERROR(histogram(t.a, Bins(50, 0, t.odd ? 3 : 4)), different);
  EXPECT_ERROR(get_element(t.a, {t.odd ? 1 : 0, 0}), different);
  fill_halo(t.b);
  EXPECT_EQ(sum(t.b), 512);
}

TEST(Mismatch, HasItsOwnCode) {
  const Twins t;
  const auto is_mismatch = [](const std::function<void()>& f) {
    const std::optional<Error> error = detail::failure_of(f);
    return error && error->code() == ErrorCode::mismatched_calls;
  };
  EXPECT_TRUE(is_mismatch([&] { sum(t.first); }));
  EXPECT_TRUE(is_mismatch([&] { Twins({Transport::fastest, t.odd ? 64 : 32}); }));
  EXPECT_TRUE(is_mismatch([&] {
    fill_halo(t.first);
    sum(t.a);
  }));
  EXPECT_TRUE(is_mismatch([&] { fill_halo(t.a); }));  // on a mesh that has stopped
}

TEST(Mismatch, OfCallsThatMakeArraysIsAnErrorAfterWhichTheMeshWorks) {
  const Twins t;
  EXPECT_ERROR((zeros<float, 1>({t.odd ? 9 : 8}, t.rows)), different);
  EXPECT_ERROR((zeros<float, 1>({8}, t.odd ? replicated(t.mesh) : t.rows)), different);
  EXPECT_ERROR((full<int, 1>({8}, t.rows, world_rank())), different, "fill takes a rank's own value");
  EXPECT_ERROR(t.odd ? void(zeros_like(t.a)) : void(sum(t.a)), "rank 0: sum", odd_rank() + ": zeros_like");
  EXPECT_ERROR(roll(t.a, t.odd ? 1 : 2, 0), different);
  EXPECT_ERROR(slice(t.a, t.odd ? 1 : 2), different);
  EXPECT_ERROR(variance(t.a, 0, Ddof(t.odd ? 1 : 0)), different);
  const auto view = t.a.clone().local();
  EXPECT_ERROR(t.odd ? from_local(view, t.a.shape(), t.rows, Ghosts(1)) : from_local(view, t.rows, Ghosts(1)),
               different);
  const Kokkos::Experimental::OffsetView<double*, Kokkos::LayoutRight, MemorySpace> offsets(
      Kokkos::View<double*, Kokkos::LayoutRight, MemorySpace>("cells", 6), {-1});
  EXPECT_ERROR(t.odd ? void(sum(t.a)) : void(from_local(offsets, {4 * world_size()}, t.rows)), different);
  EXPECT_ERROR(all_gather(t.first), different);
  EXPECT_ERROR(gather(t.a, world_rank()), different);
  EXPECT_EQ(sum(roll(t.b, 1, 0)), 512);
}

TEST(Mismatch, OfRandomKeysIsAnError) {
  const Twins t;
  const random::Key own = random::key(world_rank());
  EXPECT_ERROR((random::normal<double, 1>(own, {8}, t.rows)), different, "same key");
  EXPECT_ERROR((random::bits<std::uint32_t, 1>(own, {8}, t.rows)), different, "same key");
  EXPECT_ERROR((random::uniform<double, 1>(random::key(0), {8}, t.rows, 0, t.odd ? 1 : 2)), different);
  random::uniform_into(t.a, own);
  EXPECT_ERROR(sum(t.a), different, "different keys");
  EXPECT_EQ(sum(t.b), 512);
}

TEST(Mismatch, IsTheSameErrorWhenARankComesLate) {
  const Twins t;
  if (world_rank() == 1) dawdle();
  EXPECT_ERROR(sum(t.first), different);
  if (world_rank() == 0) dawdle();
  EXPECT_EQ(sum(t.b), 512);
}

TEST(Mismatch, OfHalosIsAnErrorAndWritesNoWrongGhost) {
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    const Twins t({transport});
    EXPECT_ERROR((fill_halo(t.first), fill_halo(t.second), sum(t.a)), different, ": fill_halo of #");
    EXPECT_TRUE(has_cells(t.a.erased(), [](const Dims&) { return 1; }));
    EXPECT_ERROR(sum(t.a), different, "a new Mesh");
  }
  EXPECT_EQ(sum(Twins().b), 512);
}

TEST(Mismatch, OfExchangesOfOtherSizesIsAnError) {
  for (const Transport transport : transports()) {
    const Twins t({transport});
    const auto wide = zeros<double, 2>({16, 20000}, t.rows, Ghosts(1));
    EXPECT_ERROR((fill_halo(t.odd ? wide : t.a), sum(t.a)), different);
  }
}

TEST(Mismatch, OfAllGathersOfOtherSizesIsAnError) {
  const Twins t({transports().front()});
  const auto wide = zeros<double, 2>({16, 2000}, t.rows);
  const auto all_of_wide = zeros<double, 2>(wide.shape(), replicated(t.mesh));
  const auto all_of_a = zeros<double, 2>(t.a.shape(), replicated(t.mesh));
  EXPECT_ERROR(t.odd ? reshard_into(all_of_wide, wide) : reshard_into(all_of_a, t.a), different, "reshard");
}

TEST(Mismatch, OfSumsOnTheDeviceIsAnError) {
  for (const Transport transport : transports()) {
    const Twins t({transport});
    const auto total = empty<double, 1>({1}, replicated(t.mesh));
    EXPECT_ERROR(reduce_into(total, Sum(), Itself(), t.first), different, "reduce_into of #");
  }
}

TEST(Mismatch, OfShiftsOrBoundariesIsAnError) {
  const Twins t;
  EXPECT_ERROR((roll_into(t.b, t.a, t.odd ? 1 : 2, 0), sum(t.b)), different, "roll");
  const Twins u;
  EXPECT_ERROR((fill_halo(u.a, {{}, true, {Boundary::constant(u.odd ? 1.0 : 2.0)}}), sum(u.a)), different);
}

TEST(Mismatch, ASkippedHaloIsAnError) {
  const Twins t;
  EXPECT_ERROR((t.odd ? void() : fill_halo(t.a), sum(t.a)), ": fill_halo of", odd_rank() + ": sum of");
}

TEST(Mismatch, OfLongReductionsThatHaveRunBeforeIsAnError) {
  const Twins t;
  for (const int bins : {50, 60}) histogram(t.a, Bins(bins, 0, 3));
  EXPECT_ERROR(histogram(t.a, Bins(t.odd ? 50 : 60, 0, 3)), different);
}

TEST(Matching, LongReductionsOfManySizesAreRight) {
  const Twins t;
  for (int bins = 20; bins < 30000; bins = bins * 3 / 2) EXPECT_EQ(histogram(t.b, Bins(bins, 0, bins))[2], 256);
}

TEST(Mismatch, OfMeshesIsAnError) {
  const Twins t;
  const Twins u;
  EXPECT_ERROR(sum(t.odd ? t.a : u.a), different);
}

TEST(Matching, ASlowRankIsNoError) {
  const Twins t;
  if (t.odd) dawdle();
  fill_halo(t.a);
  if (world_rank() == 0) dawdle();
  EXPECT_EQ(sum(t.a), 256);
}

TEST(Matching, WhatOneRankDoesAloneIsNoError) {
  const Twins t;
  if (t.odd) {
    const Mesh alone(MPI_COMM_SELF, {{"x", 1}});
    EXPECT_EQ(sum(ones<int, 1>({3}, partitioned(alone))), 3);
    random::normal_into(t.b, random::key(1));
  }
  const AnyArray view = t.odd ? t.a.erased().with_names({"i", "j"}) : t.a.erased();
  fill_halo(view);
  EXPECT_EQ(sum(Array<double, 2>(view)), 256);
}

TEST(Matching, HalvesOfTheRanksMayMakeDifferentCalls) {
  const Twins t;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
  const auto part = ones<int, 1>({5}, partitioned(Mesh(half, {{"x", automatic}})));
  for (int i = 0; i <= world_rank() % 2; ++i) EXPECT_EQ(sum(roll(part, 1, 0)), 5);
  MPI_Comm_free(&half);
  EXPECT_EQ(sum(t.a), 256);
}

TEST(Matching, ASteadyLoopSendsNoExtraMessage) {
  const Twins t({transports().back()});
  const Bins bins(100, 0, 3);
  histogram(t.a, bins);
  const MpiCounts counts = mpi_calls_of([&] {
    for (int step = 0; step < 10; ++step) {
      random::normal_into(t.a, random::key(step));
      fill_halo(t.a, {Ghosts(1, 0), false, {}});
      sum(t.a);
      histogram(t.a, bins);
    }
  });
  EXPECT_EQ(counts.all_reduces, 20);
  EXPECT_LE(counts.sends, 10 * std::min(world_size() - 1, 2));
}

TEST(Matching, AVariableThatDiffersIsNamedWithTheWayToPassIt) {
  const std::pair<std::string, std::string> settings[] = {
      {"KSHARD_TRANSPORT", "staged"}, {"KSHARD_MESSAGE_BYTES", "4096"}, {"KSHARD_CHECK", "1"}};
  const bool odd = world_rank() == world_size() - 1;
  for (const auto& setting : settings) {
    const std::string& name = setting.first;
    if (name == "KSHARD_TRANSPORT" && Twins().mesh.transport() == Transport::staged) continue;
    const ScopedVariable variable(name, odd ? "" : setting.second);
    EXPECT_ERROR(Twins(), name + " is " + setting.second + " on rank 0, but unset on " + odd_rank(),
                 "mpirun -x " + name);
  }
  EXPECT_ERROR(Twins({Transport::fastest, odd ? 64 : 32}), "message_bytes is 32 on rank 0, but 64", "MeshOptions");
}

}  // namespace kshard::test
