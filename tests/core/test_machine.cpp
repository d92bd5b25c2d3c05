#include "core/host_memory.hpp"
#include "core/placement.hpp"
#include "support/ranks.hpp"

#include <fstream>

namespace kshard::test {
namespace {

std::string choices(const std::vector<std::vector<std::string>>& visible) {
  std::string text;
  for (const detail::GpuChoice& choice : detail::choose_gpus(visible)) {
    text += std::to_string(choice.device) + (choice.sharers > 1 ? "* " : " ");
  }
  return text;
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

TEST(Placement, SharingAndMissingGpusAreSeen) {
  EXPECT_EQ(choices({{"a", "b"}, {"a", "b"}, {"a", "b"}}), "0* 1 0* ");
  EXPECT_EQ(choices({{"a"}, {"a"}}), "0* 0* ");
  EXPECT_EQ(choices({{}, {"a"}}), "-1 0 ");
}

TEST(Placement, RanksDivideTheCoresThatTheyShare) {
  EXPECT_EQ(detail::share_of_cores({0xFF, 0xFF}, 0), 4);
  EXPECT_EQ(detail::share_of_cores({0x0F, 0xF0}, 1), 4);
  EXPECT_EQ(detail::share_of_cores({0x3, 0x3, 0x3}, 2), 1);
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
