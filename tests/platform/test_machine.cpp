#include "comm/placement.hpp"
#include "platform/affinity.hpp"
#include "platform/host_memory.hpp"
#include "platform/job.hpp"
#include "support/ranks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <fstream>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace kshard::test {
namespace {

std::string choices(const std::vector<std::vector<std::string>>& visible) {
  return fmt::format("{} ", fmt::join(detail::choose_gpus(visible), " "));
}

bool says(const std::optional<std::string>& text, const char* part) {
  return text && text->find(part) != std::string::npos;
}

void write_file(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path) << text;
}

}  // namespace

TEST(Placement, RanksTakeDistinctGpusWhereThereAreEnough) {
  const std::vector<std::string> four{"a", "b", "c", "d"};
  EXPECT_EQ(choices({four, four, four, four}), "0 1 2 3 ");
  EXPECT_EQ(choices({{"a"}, {"b"}, {"c"}}), "0 0 0 ");
  EXPECT_EQ(choices({{"a", "b"}, {"a", "b"}, {"c", "d"}, {"c", "d"}}), "0 1 0 1 ");
  EXPECT_EQ(choices({{"a", "b"}, {"a"}}), "1 0 ");
}

TEST(Placement, RanksShareGpusEvenlyWhereThereAreTooFew) {
  EXPECT_EQ(choices({{"a", "b"}, {"a", "b"}, {"a", "b"}}), "0 1 0 ");
  EXPECT_EQ(choices({{"a"}, {"a"}}), "0 0 ");
  EXPECT_EQ(choices({{}, {"a"}}), "-1 0 ");
}

TEST(Placement, GpusAreThoseThatKokkosMayTake) {
  using Devices = std::vector<int>;
  EXPECT_EQ(detail::visible_devices(std::nullopt, 3), (Devices{0, 1, 2}));
  EXPECT_EQ(detail::visible_devices("3, 1", 4), (Devices{3, 1}));
  EXPECT_EQ(detail::visible_devices("0", 0), Devices());
  EXPECT_ERROR(detail::visible_devices("1,4", 4), "KOKKOS_VISIBLE_DEVICES is '1,4'", "from 0 to 3");
  EXPECT_ERROR(detail::visible_devices("all", 4), "KOKKOS_VISIBLE_DEVICES");
}

TEST(Placement, RanksAndThreadsTakeRunsOfCores) {
  using Cores = std::vector<int>;
  const Cores five{0, 8, 1, 9, 2};
  EXPECT_EQ(detail::part_of_cores(five, 0, 2), (Cores{0, 8}));
  EXPECT_EQ(detail::part_of_cores(five, 1, 2), (Cores{1, 9, 2}));
  EXPECT_EQ(detail::part_of_cores({4, 5}, 0, 3), Cores{4});
  EXPECT_EQ(detail::part_of_cores({4, 5}, 2, 3), Cores{5});
}

TEST(Placement, RanksDivideTheCoresThatTheyShare) {
  const detail::Share half = detail::share_of_cores({0x0F, 0xF0, 0x0F}, 2, {0, 2, 1, 3});
  EXPECT_EQ(half.threads, 2);
  EXPECT_EQ(half.cores, (std::vector<int>{1, 3}));
  EXPECT_TRUE(half.shares_cores);
  const detail::Share all = detail::share_of_cores({0x0F, 0xF0}, 1, {4, 5, 6, 7});
  EXPECT_EQ(all.threads, 4);
  EXPECT_FALSE(all.shares_cores);
  EXPECT_EQ(detail::share_of_cores({0x3, 0x3, 0x3}, 2, {0, 1}).threads, 1);
}

TEST(Placement, ThreadsAreCountedWhereTheyFall) {
  EXPECT_EQ(detail::threads_on_cores({0xFF, 0xFF}, {4, 4}, 0), 8);
  EXPECT_EQ(detail::threads_on_cores({0x0F, 0xF0}, {4, 9}, 0), 4);
  EXPECT_EQ(detail::threads_on_cores({0x0F, 0xFF}, {4, 4}, 0), 6);
}

TEST(Placement, CrowdingIsNamedWithItsFix) {
  Placement place;
  place.cores = {0, 1};
  place.threads_on_cores = 2;
  place.ranks_on_gpu = 1;
  EXPECT_TRUE(detail::crowding_of(place).empty());
  place.threads_on_cores = 4;
  EXPECT_TRUE(says(detail::crowding_of(place).at(0), "fewer ranks"));
  place.blas_threads = 2;
  EXPECT_TRUE(says(detail::crowding_of(place).at(0), "OPENBLAS_NUM_THREADS"));
  place.ranks_on_gpu = 3;
  EXPECT_TRUE(says(detail::crowding_of(place).at(1), "3 ranks share one GPU"));
}

TEST(Launcher, MistakesAreToldFromSoundLaunches) {
  const ScopedVariable cleared[] = {{"PMIX_RANK", ""},    {"OMPI_COMM_WORLD_SIZE", ""}, {"MPI_LOCALNRANKS", ""},
                                    {"SLURM_PROCID", ""}, {"SLURM_STEP_ID", ""},        {"PMI_SIZE", ""}};
  const ScopedVariable tasks[] = {{"SLURM_NTASKS", "4"}, {"SLURM_STEP_NUM_TASKS", "4"}};
  EXPECT_TRUE(says(detail::lone_rank_warning(), "put srun before"));
  EXPECT_FALSE(detail::warning_before_open_mpi() || detail::lone_rank_error());

  for (const char* batch_script : {"4294967291", "-5", "batch"}) {
    const ScopedVariable no_step("SLURM_STEP_ID", batch_script);
    EXPECT_TRUE(says(detail::lone_rank_warning(), "put srun before"));
    EXPECT_FALSE(detail::warning_before_open_mpi() || detail::lone_rank_error());
  }

  const ScopedVariable step("SLURM_STEP_ID", "0");
  EXPECT_TRUE(says(detail::warning_before_open_mpi(), "--mpi=pmix"));
  EXPECT_TRUE(says(detail::lone_rank_error(), "srun started 4 tasks"));
  EXPECT_FALSE(detail::lone_rank_warning());

  const ScopedVariable mpirun[] = {{"PMIX_RANK", "0"}, {"OMPI_COMM_WORLD_SIZE", "1"}};
  EXPECT_FALSE(detail::warning_before_open_mpi() || detail::lone_rank_error() || detail::lone_rank_warning());
  const ScopedVariable foreign("OMPI_COMM_WORLD_SIZE", "2");
  EXPECT_TRUE(says(detail::lone_rank_error(), "mpirun started 2 processes"));
}

TEST(Headroom, IsThatOfTheNodeAndOfTheTightestControlGroup) {
  const std::filesystem::path root = "headroom";
  write_file(root / "proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 800 kB\nSwapFree: 0 kB\n");
  write_file(root / "proc/self/cgroup", "0::/job/step\n");
  write_file(root / "sys/fs/cgroup/job/memory.max", "5000\n");
  write_file(root / "sys/fs/cgroup/job/memory.current", "3000\n");
  write_file(root / "sys/fs/cgroup/job/memory.stat", "anon 2700\ninactive_file 200\nactive_file 100\n");
  write_file(root / "sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(detail::read_headroom(root).node, 800 * 1024);
  EXPECT_EQ(detail::read_headroom(root).group, 2300);

  write_file(root / "proc/self/cgroup", "4:memory:/job\n");
  write_file(root / "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "700\n");
  EXPECT_EQ(detail::read_headroom(root).group, 700);
  std::filesystem::remove_all(root);
  EXPECT_EQ(detail::read_headroom(root).node, detail::Headroom::unknown);
}

TEST(Headroom, IsWithinTheLimitsOfTheProcess) {
  if (detail::on_gpu) GTEST_SKIP();
  constexpr Index gibibyte = Index{1} << 30;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit before{};
    getrlimit(resource, &before);
    if (before.rlim_cur != RLIM_INFINITY) continue;
    // A first limit shows how much is in use, which under a sanitizer is terabytes.
    rlimit limit{rlim_t{1} << 60U, before.rlim_max};
    setrlimit(resource, &limit);
    limit.rlim_cur -= static_cast<rlim_t>(detail::read_headroom().process - gibibyte / 2);
    setrlimit(resource, &limit);
    EXPECT_LE(placement(MPI_COMM_WORLD).free_memory, gibibyte * 3 / 5);
    EXPECT_NO_THROW((empty<float, 1>({gibibyte / 16}, replicated(line()))));
    // Well past the limit, since a sanitizer may meanwhile return 256 MiB that was freed earlier.
    EXPECT_ERROR((empty<float, 1>({gibibyte / 4}, replicated(line()))), "ulimit -v or ulimit -d");
    setrlimit(resource, &before);
  }
}

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
TEST(Headroom, RegainsWhatMallocWouldKeep) {
  const auto resident_pages = [] {
    Index pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages;
  };
  if (mallopt(M_MMAP_MAX, 0) == 0) GTEST_SKIP();
  mallopt(M_TRIM_THRESHOLD, -1);
  release_unused_memory();
  const Index before = resident_pages();
  Index touched = 0;
  {
    const detail::Memory block(detail::Space::host, Index{128} << 20, "block");
    std::fill_n(block.data(), block.bytes(), std::byte{1});
    touched = resident_pages() - before;
  }
  release_unused_memory();
  EXPECT_LT(resident_pages() - before, touched / 2);
  mallopt(M_MMAP_MAX, 65536);  // the defaults
  mallopt(M_TRIM_THRESHOLD, 128 * 1024);
}
#endif

TEST(Runtime, LeavesAloneWhatTheCallerStarted) {
  { const Runtime inner; }
  int stopped = 1;
  MPI_Finalized(&stopped);
  EXPECT_EQ(stopped, 0);
  EXPECT_TRUE(Kokkos::is_initialized());
}

TEST(Runtime, KnowsAJobOfAScheduler) {
  const ScopedVariable others[] = {{"PBS_JOBID", ""}, {"LSB_JOBID", ""}, {"FLUX_JOB_ID", ""}, {"SLURM_JOB_ID", ""}};
  EXPECT_FALSE(on_cluster());
  const ScopedVariable job("SLURM_JOB_ID", "42");
  EXPECT_TRUE(on_cluster());
}

}  // namespace kshard::test
