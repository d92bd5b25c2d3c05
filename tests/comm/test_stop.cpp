#include "support/probes.hpp"
#include "support/ranks.hpp"

#include <sys/sysinfo.h>

namespace kshard::test {
namespace {

volatile std::sig_atomic_t calls_of_host_handler = 0;

void host_handler(int /*signal*/) { calls_of_host_handler = calls_of_host_handler + 1; }

}  // namespace

TEST(StopRequest, OpensARegionAsAMeshDoes) {
  const auto poll = [] { StopRequest(Mesh::xy(MPI_COMM_WORLD)).poll(); };
  EXPECT_EQ(kokkos_events_of(poll).regions, (std::vector<std::string>{"kshard::Mesh", "kshard::StopRequest::poll"}));
}

TEST(StopRequest, SignalsOnOneRankReachAllAndMayComeTwice) {
  for (const int signal : {SIGUSR1, SIGTERM}) {
    const auto of_mpi = std::signal(signal, SIG_DFL);  // MPICH has one for SIGUSR1
    {
      StopRequest stop(line());
      EXPECT_FALSE(stop.poll());
      if (world_rank() == world_size() - 1) {
        std::raise(signal);
        std::raise(signal);
      }
      EXPECT_TRUE(stop.poll());
      EXPECT_TRUE(stop.poll());
    }
    EXPECT_NE(std::signal(signal, of_mpi), SIG_IGN);
  }
}

TEST(StopRequest, TheHostCodesHandlerComesBack) {
  const auto earlier = std::signal(SIGUSR2, host_handler);
  calls_of_host_handler = 0;
  {
    StopRequest stop(line(), {SIGUSR2});
    if (world_rank() == 0) stop.make();
    EXPECT_TRUE(stop.poll());
  }
  std::raise(SIGUSR2);
  EXPECT_EQ(calls_of_host_handler, 1);
  std::signal(SIGUSR2, earlier);
  EXPECT_ERROR(const StopRequest stop(line(), {SIGKILL}), "signal 9 cannot be caught");
}

TEST(StopRequest, SeveralMayDieInAnyOrder) {
  const auto earlier = std::signal(SIGUSR2, host_handler);
  calls_of_host_handler = 0;
  auto stop = std::make_unique<StopRequest>(line(), std::vector{SIGUSR2});
  stop = std::make_unique<StopRequest>(line(), std::vector{SIGUSR2});
  std::raise(SIGUSR2);
  EXPECT_TRUE(stop->poll());
  stop.reset();
  EXPECT_EQ(calls_of_host_handler, 0);
  EXPECT_EQ(std::signal(SIGUSR2, earlier), &host_handler);
}

TEST(StopRequest, PassesOnASignalThatNoPollHasReported) {
  const auto earlier = std::signal(SIGUSR2, host_handler);
  calls_of_host_handler = 0;
  {
    const StopRequest stop(line(), {SIGUSR2});
    std::raise(SIGUSR2);
    EXPECT_EQ(calls_of_host_handler, 0);
  }
  EXPECT_EQ(calls_of_host_handler, 1);
  std::signal(SIGUSR2, earlier);
}

TEST(Placement, RanksKnowWhoSharesTheirNode) {
  emulated_node_size() = 2;
  const Placement place = placement(MPI_COMM_WORLD);
  emulated_node_size() = 0;
  EXPECT_EQ(place.node, world_rank() / 2 * 2);
  EXPECT_EQ(place.ranks_on_node, std::min(2, world_size() - place.node));
  EXPECT_GT(place.free_memory, 0);
  struct sysinfo machine = {};
  sysinfo(&machine);
  EXPECT_LE(place.free_memory * place.ranks_on_node,
            static_cast<Index>((machine.totalram + machine.totalswap) * machine.mem_unit));
  EXPECT_GE(place.threads_on_cores, place.threads);
  EXPECT_EQ(place.gpu >= 0, detail::on_gpu);
}

}  // namespace kshard::test
