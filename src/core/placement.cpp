#include "core/placement.hpp"

#include <kshard/core/compat.hpp>

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <map>
#include <thread>

namespace kshard::detail {
namespace {

/// What one rank tells the others on its node.
struct Resources {
  CoreSet cores;
  int gpu_count = 0;
  char gpus[64][16] = {};  // UUIDs: device numbers mean nothing to a rank that sees other GPUs
};

Resources own_resources() {
  Resources mine;
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    for (std::size_t core = 0; core < mine.cores.size(); ++core) mine.cores[core] = CPU_ISSET(core, &allowed);
  }
#endif
  if (mine.cores.none()) {
    for (std::size_t core = 0; core < mine.cores.size(); ++core) {
      mine.cores[core] = core < std::thread::hardware_concurrency();
    }
  }
#ifdef KOKKOS_ENABLE_CUDA
  if (cudaGetDeviceCount(&mine.gpu_count) != cudaSuccess) mine.gpu_count = 0;
  mine.gpu_count = std::min(mine.gpu_count, static_cast<int>(std::size(mine.gpus)));
  for (int device = 0; device < mine.gpu_count; ++device) {
    cudaDeviceProp properties{};
    cudaGetDeviceProperties(&properties, device);
    std::copy_n(properties.uuid.bytes, sizeof mine.gpus[device], mine.gpus[device]);
  }
#endif
  return mine;
}

}  // namespace

std::vector<GpuChoice> choose_gpus(const std::vector<std::vector<std::string>>& visible) {
  // Those with the least choice go first, so that nobody takes the only GPU of another.
  std::multimap<std::size_t, std::size_t> order;
  for (std::size_t rank = 0; rank < visible.size(); ++rank) {
    if (!visible[rank].empty()) order.emplace(visible[rank].size(), rank);
  }
  std::map<std::string, int> users;
  std::vector<GpuChoice> choices(visible.size());
  for (const auto& [count, rank] : order) {
    const std::vector<std::string>& gpus = visible[rank];
    const auto least =
        std::min_element(gpus.begin(), gpus.end(), [&](const auto& a, const auto& b) { return users[a] < users[b]; });
    ++users[*least];
    choices[rank].device = static_cast<int>(least - gpus.begin());
  }
  for (const auto& [count, rank] : order) {
    choices[rank].sharers = users[visible[rank][static_cast<std::size_t>(choices[rank].device)]];
  }
  return choices;
}

int share_of_cores(const std::vector<CoreSet>& allowed, int me) {
  const CoreSet& mine = allowed[static_cast<std::size_t>(me)];
  const auto rivals =
      std::count_if(allowed.begin(), allowed.end(), [&](const CoreSet& set) { return (set & mine).any(); });
  return std::max(static_cast<int>(mine.count()) / std::max(static_cast<int>(rivals), 1), 1);
}

Placement place_rank(MPI_Comm comm) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int me = 0;
  int size = 0;
  MPI_Comm_rank(node, &me);
  MPI_Comm_size(node, &size);
  const Resources mine = own_resources();
  std::vector<Resources> everyone(static_cast<std::size_t>(size));
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, everyone.data(), sizeof mine, MPI_BYTE, node);
  MPI_Comm_free(&node);

  std::vector<CoreSet> cores;
  std::vector<std::vector<std::string>> gpus;
  for (const Resources& rank : everyone) {
    cores.push_back(rank.cores);
    gpus.emplace_back();
    for (int gpu = 0; gpu < rank.gpu_count; ++gpu) gpus.back().emplace_back(rank.gpus[gpu], sizeof rank.gpus[gpu]);
  }
  const GpuChoice choice = choose_gpus(gpus)[static_cast<std::size_t>(me)];

  int rank = 0;
  int most_sharers = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Reduce(&choice.sharers, &most_sharers, 1, MPI_INT, MPI_MAX, 0, comm);
  if (rank == 0 && most_sharers > 1) {
    fmt::print(stderr, "kshard: warning: {} ranks share one GPU; for speed, start one rank per GPU\n", most_sharers);
  }
  return {choice.device, share_of_cores(cores, me)};
}

}  // namespace kshard::detail
