#include "comm/mesh_state.hpp"
#include "comm/ring.hpp"
#include "core/fail.hpp"
#include "support/probes.hpp"
#include "support/ranks.hpp"
#include "vendor/comm/gpu_aware.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

namespace kshard::test {
namespace {

Transport chosen(Transport wanted, const detail::Abilities& abilities) {
  return detail::resolve({wanted}, abilities).transport;
}

/// Reshards from rows to columns, and says what went through MPI.
MpiCounts turn_a_matrix(const Mesh& mesh, Index side = 300) {
  const auto rows = arange<double, 2>({side, side}, {mesh, P("x")});
  const auto columns = empty<double, 2>(rows.shape(), {mesh, P(none, "x")});
  const MpiCounts counts = mpi_calls_of([&] { reshard_into(columns, rows); });
  EXPECT_TRUE(is_arange(columns));
  return counts;
}

Mesh line_with(const MeshOptions& options) { return {MPI_COMM_WORLD, {{"x", automatic}}, options}; }

template <int Answer>
int query_vendor() {
  return Answer;
}

template <int Answer>
int query_gpu(int /*kind*/, int* is_supported) {
  *is_supported = Answer;
  return MPI_SUCCESS;
}

int query_only_hip(int kind, int* is_supported) {
  *is_supported = kind == 2 ? 1 : 0;
  return MPI_SUCCESS;
}

using detail::GpuVendor;

int query_that_asserts() {
  ADD_FAILURE() << "this library would have aborted";
  return 1;
}

}  // namespace

TEST(GpuSupport, IsAskedOfEachMpiInTheWayThatItSurvives) {
  const auto expect_obstacle = [](const detail::MpiLibrary& library, const std::string& fix) {
    const detail::GpuSupport support = detail::gpu_support_of(library, GpuVendor::nvidia, false);
    EXPECT_FALSE(support.is_confirmed) << library.version;
    EXPECT_NE(support.obstacles.find(fix), std::string::npos) << library.version << ": " << support.obstacles;
    EXPECT_EQ(support.obstacles.find("Kokkos"), std::string::npos);
  };
  const char* const cray = "MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)";
  expect_obstacle({cray, query_that_asserts, query_gpu<1>, false}, "set MPICH_GPU_SUPPORT_ENABLED=1");
  expect_obstacle({"MPICH Version:\t3.4.3", query_that_asserts, query_gpu<0>}, "MPIR_CVAR_ENABLE_GPU");
  expect_obstacle({"MPICH Version: 4.2.0", query_vendor<0>, query_gpu<0>, true}, "MPIR_CVAR_ENABLE_GPU");
  expect_obstacle({"MPICH Version:\t3.4.3", query_that_asserts}, "cannot be asked");
  expect_obstacle({"Another MPI", nullptr, nullptr, true}, "cannot be asked");
  expect_obstacle({"Open MPI v4.1.4, package", query_vendor<0>},
                  "reports no CUDA support: use one configured --with-cuda");
  for (const detail::MpiLibrary& library : {detail::MpiLibrary{cray, query_that_asserts, nullptr, true},
                                            {"MPICH Version:\t3.4.3", query_that_asserts, query_gpu<1>},
                                            {"Open MPI v5.0.3, package", query_vendor<1>}}) {
    EXPECT_TRUE(detail::gpu_support_of(library, GpuVendor::nvidia, false).is_confirmed) << library.version;
  }
}

TEST(GpuSupport, NamesKokkosAndMpiEachWhereItIsInTheWay) {
  const detail::GpuSupport of_kokkos =
      detail::gpu_support_of({"Open MPI v5.0.3", query_vendor<1>}, GpuVendor::nvidia, true);
  EXPECT_FALSE(of_kokkos.is_confirmed);
  EXPECT_EQ(of_kokkos.obstacles.rfind("Kokkos allocates with cudaMallocAsync", 0), 0U);
  const detail::GpuSupport of_both =
      detail::gpu_support_of({"Open MPI v5.0.3", query_vendor<0>}, GpuVendor::nvidia, true);
  const detail::Abilities gpu{true, true, of_both.is_confirmed, of_both.obstacles};
  EXPECT_ERROR(chosen(Transport::gpu_aware, gpu), "--with-cuda", "MALLOC_ASYNC=OFF", "staged");
  for (const Transport transport : {Transport::gpu_aware, Transport::mpi}) {
    const std::optional<Error> error = detail::failure_of([&] { chosen(transport, gpu); });
    EXPECT_TRUE(error && error->code() == ErrorCode::unsupported);
  }
}

TEST(GpuSupport, IsAskedForTheVendorOfTheBuild) {
  const detail::MpiLibrary mpich{"MPICH Version: 4.2.0", nullptr, query_only_hip};
  EXPECT_TRUE(detail::gpu_support_of(mpich, GpuVendor::amd, false).is_confirmed);
  EXPECT_FALSE(detail::gpu_support_of(mpich, GpuVendor::nvidia, false).is_confirmed);
  const auto ask = [](const detail::MpiLibrary& library, bool allocates_async) {
    const detail::GpuSupport support = detail::gpu_support_of(library, GpuVendor::amd, allocates_async);
    chosen(Transport::gpu_aware, {true, true, support.is_confirmed, support.obstacles});
  };
  EXPECT_ERROR(ask({"Open MPI v5.0.3", query_vendor<0>}, false), "no ROCm support", "--with-rocm");
  EXPECT_ERROR(ask({"Open MPI v4.1.4"}, false), "Open MPI 5 or later", "--with-hip");
  EXPECT_FALSE(detail::gpu_support_of(mpich, GpuVendor::amd, true).is_confirmed);
  EXPECT_NO_THROW(ask(mpich, true));
}

TEST(Transport, IsGpuAwareOnlyOnRequestWhereMpiCannotConfirmIt) {
  const ScopedVariable unset("KSHARD_TRANSPORT", "");
  const detail::GpuSupport support =
      detail::gpu_support_of({"Open MPI v4.1.4, package", query_vendor<1>}, GpuVendor::nvidia, false);
  const detail::Abilities unconfirmed{true, true, support.is_confirmed, support.obstacles};
  EXPECT_EQ(chosen(Transport::fastest, unconfirmed), Transport::staged);
  EXPECT_EQ(chosen(Transport::gpu_aware, unconfirmed), Transport::gpu_aware);
}

TEST(Transport, IsChosenFromWhatTheMachineCanDo) {
  const ScopedVariable unset("KSHARD_TRANSPORT", "");
  const detail::Abilities cpu{false, false, false};
  const detail::Abilities gpu{true, true, false};
  const detail::Abilities gpu_with_aware_mpi{true, true, true};
  EXPECT_EQ(chosen(Transport::fastest, cpu), Transport::shared_memory);
  EXPECT_EQ(chosen(Transport::fastest, gpu), Transport::staged);
  EXPECT_EQ(chosen(Transport::fastest, gpu_with_aware_mpi), Transport::gpu_aware);
  EXPECT_EQ(chosen(Transport::staged, gpu_with_aware_mpi), Transport::staged);
  EXPECT_ERROR(chosen(Transport::mpi, gpu), "cannot reach GPU memory");
}

TEST(Transport, FollowsTheOptionAndThenTheEnvironment) {
  {
    const ScopedVariable variable("KSHARD_TRANSPORT", "staged");
    EXPECT_EQ(line_with({}).transport(), Transport::staged);
    for (const Transport transport : transports()) EXPECT_EQ(line_with({transport}).transport(), transport);
  }
  const ScopedVariable nonsense("KSHARD_TRANSPORT", world_rank() == world_size() - 1 ? "pigeon" : "");
  EXPECT_ERROR(line_with({}), "KSHARD_TRANSPORT must be one of", "'pigeon'");
  const ScopedVariable size("KSHARD_MESSAGE_BYTES", "1MB");
  EXPECT_ERROR(line_with({Transport::staged}), "KSHARD_MESSAGE_BYTES", "'1MB'");
  EXPECT_ERROR(line_with({Transport::staged, Index{1} << 31}), "from 16 to 2^30");
}

TEST(Transport, SplitsMessagesAtTheLimit) {
  NEED_SEVERAL_RANKS();
  for (const Transport transport : transports()) {
    const Mesh mesh = line_with({transport, 4096});
    const MpiCounts counts = turn_a_matrix(mesh);
    EXPECT_EQ(counts.largest_send, transport == Transport::shared_memory ? 0 : 4096);
    EXPECT_EQ(counts.bytes_sent, transport == Transport::shared_memory ? 0 : mesh.bytes_sent());
  }
}

TEST(SharedMemory, ServesTheNodeWhileMpiServesTheRest) {
  if (detail::on_gpu || world_size() < 3) GTEST_SKIP();
  emulated_node_size() = 2;
  const Mesh mesh = line_with({Transport::shared_memory});
  emulated_node_size() = 0;
  const int neighbors = (world_rank() ^ 1) < world_size() ? 1 : 0;
  EXPECT_EQ(turn_a_matrix(mesh).sends, world_size() - 1 - neighbors);
  turn_a_matrix(mesh, 1500);
}

TEST(SharedMemory, FallsBackToMpiIfOneRankCannotHaveIt) {
  if (detail::on_gpu || world_size() == 1) GTEST_SKIP();
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{world_rank() == 1 ? 100000 : before.rlim_cur, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Mesh mesh = line_with({Transport::shared_memory});
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(mesh.transport(), Transport::mpi);
  EXPECT_GT(turn_a_matrix(mesh).sends, 0);
}

TEST(SharedMemory, LeavesRoomForMpi) {
  const auto fits = [](Index capacity, Index free, Index ring, int ranks) {
    return detail::leaves_room_for_mpi(capacity << 20, free << 20, ring << 20, ranks);
  };
  EXPECT_TRUE(fits(64, 64, 16, 8));
  EXPECT_FALSE(fits(64, 47, 16, 8));
  EXPECT_FALSE(fits(64, 64, 24, 12));
  EXPECT_FALSE(fits(64, 32, 1, 2));  // of a larger job
  EXPECT_TRUE(fits(65536, 2048, 256, 128));
}

TEST(SharedMemory, HasNoNameThatAKillCouldLeaveBehind) {
  if (detail::on_gpu || world_size() == 1) GTEST_SKIP();
  const Mesh mesh = line_with({Transport::shared_memory});
  EXPECT_EQ(mesh.transport(), Transport::shared_memory);
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm")) {
    EXPECT_NE(entry.path().filename().string().rfind("kshard-" + std::to_string(getpid()) + "-", 0), 0U);
  }
}

TEST(Check, ReportsRanksThatMakeDifferentCalls) {
  NEED_SEVERAL_RANKS();
  const ScopedVariable check("KSHARD_CHECK", "1");
  const Sharding rows = partitioned(line_with({}));
  const bool is_odd_one = world_rank() == world_size() - 1;
  const std::string odd_one = "rank " + std::to_string(world_size() - 1);
  EXPECT_ERROR((zeros<float, 1>({is_odd_one ? 9 : 8}, rows)), "rank 0: zeros of float32 (8)",
               odd_one + ": zeros of float32 (9)");
  const auto a = arange<int, 1>({8}, rows);
  EXPECT_ERROR(is_odd_one ? max(a) : min(a), "rank 0: min of", odd_one + ": max of");
  EXPECT_ERROR(roll_into(a, a, is_odd_one ? 1 : 2, 0), "different calls");
  EXPECT_EQ(sum(a), 28);
}

TEST(Leaks, MpiObjectsStayFlatOverManyMeshesArraysAndPlans) {
  const Reordered reversed(-world_rank());
  const Index before = mpi_counts().live_objects;
  for (int i = 0; i < (world_size() <= 2 && !detail::on_gpu ? 5000 : 50); ++i) {
    const Mesh mesh = Mesh::xy(i % 2 == 0 ? MPI_COMM_WORLD : reversed.comm());
    const auto a = ones<float, 1>({9}, {mesh, P(axes("x", "y"))});
    const auto copy = empty<float, 1>({9}, replicated(i % 2 == 0 ? mesh : Mesh(mesh.comm(), {{"x"}})));
    ReshardPlan(copy, a).run(copy, a);
    EXPECT_EQ(sum(a), 9);
  }
  EXPECT_EQ(mpi_counts().live_objects, before);
}

TEST(Leaks, TheCacheOfSchedulesIsBounded) {
  const Mesh mesh = line_with({});
  const auto a = arange<int, 1>({200}, partitioned(mesh));
  const auto b = empty_like(a);
  for (Index shift = 0; shift < 200; ++shift) roll_into(b, a, shift, 0);
  EXPECT_EQ(mesh.state().schedules.size(), detail::ScheduleCache::capacity);
  roll_into(b, a, 0, 0);
  EXPECT_TRUE(is_arange(b));
}

TEST(StoreChoice, FollowsTheFasterWayAndForgivesAnInterruption) {
  detail::StoreChoice choice;
  const auto streamed_of_128 = [&](double cached, double streaming) {
    int count = 0;
    for (int fill = 0; fill < 128; ++fill) {
      count += choice.streams() ? 1 : 0;
      choice.record(choice.streams() ? streaming : cached * (fill == 50 ? 1000 : 1));
    }
    return count;
  };
  EXPECT_EQ(streamed_of_128(1, 1.2), 4);
  EXPECT_GE(streamed_of_128(5, 1.2), 120);
  streamed_of_128(1, 1.2);
  EXPECT_EQ(streamed_of_128(1, 1.2), 4);
}

}  // namespace kshard::test
