#include "comm/placement.hpp"
#include "comm/waiting.hpp"
#include "core/fail.hpp"
#include "platform/affinity.hpp"
#include "platform/host_memory.hpp"
#include "platform/job.hpp"

#include <kshard/core/detail/launch.hpp>

#include <algorithm>

namespace kshard {
namespace detail {
namespace {

/// What one rank tells the others on its node.
struct Resources {
  Index memory_group = 0;
  CoreSet cores;
  int rank = 0;
  int threads = 1;
  int gpu_count = 0;
  char gpus[64][16] = {};  // UUIDs: device numbers mean nothing to a rank that sees other GPUs
};

#ifdef KOKKOS_ENABLE_CUDA
cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, device);
  return properties;
}
#endif

Resources resources_with(const std::vector<int>& cores) {
  Resources mine;
  for (const int core : cores) mine.cores.set(static_cast<std::size_t>(core));
  return mine;
}

/// Adds the GPUs that Kokkos may take, and returns CUDA's numbers for them.
std::vector<int> add_gpus([[maybe_unused]] Resources& mine) {
#ifdef KOKKOS_ENABLE_CUDA
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) count = 0;
  std::vector<int> devices = visible_devices(environment("KOKKOS_VISIBLE_DEVICES"), count);
  devices.resize(std::min(devices.size(), std::size(mine.gpus)));
  for (const int device : devices) {
    std::copy_n(properties_of(device).uuid.bytes, sizeof mine.gpus[0], mine.gpus[mine.gpu_count++]);
  }
  return devices;
#else
  return {};
#endif
}

/// The resources of each rank of a node.
struct Node {
  int me = 0;
  int first_rank = 0;
  std::vector<CoreSet> cores;
  std::vector<int> threads;
  std::vector<Index> memory_groups;
  std::vector<std::vector<std::string>> gpus;
};

Node survey_node(MPI_Comm comm, Resources mine) {
  MPI_Comm_rank(comm, &mine.rank);
  MPI_Comm neighbours = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
  Node node;
  int size = 0;
  MPI_Comm_rank(neighbours, &node.me);
  MPI_Comm_size(neighbours, &size);
  std::vector<Resources> everyone(static_cast<std::size_t>(size));
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, everyone.data(), sizeof mine, MPI_BYTE, neighbours);
  MPI_Comm_free(&neighbours);

  node.first_rank = everyone.front().rank;
  for (const Resources& rank : everyone) {
    node.cores.push_back(rank.cores);
    node.threads.push_back(rank.threads);
    node.memory_groups.push_back(rank.memory_group);
    std::vector<std::string>& gpus = node.gpus.emplace_back();
    for (int gpu = 0; gpu < rank.gpu_count; ++gpu) gpus.emplace_back(rank.gpus[gpu], sizeof rank.gpus[gpu]);
  }
  return node;
}

}  // namespace

Share choose_share(MPI_Comm comm) {
  const std::vector<int> cores = cores_of_rank();
  Resources mine = resources_with(cores);
  const std::vector<int> devices = add_gpus(mine);
  const Node node = survey_node(comm, mine);

  Share share = share_of_cores(node.cores, node.me, cores);
  share.gpu = choose_gpus(node.gpus)[static_cast<std::size_t>(node.me)];
  if (share.gpu >= 0 && !knows_visible_devices) share.gpu = devices[static_cast<std::size_t>(share.gpu)];
  return share;
}

std::vector<std::string> crowding_of(const Placement& place) {
  std::vector<std::string> warnings;
  if (static_cast<std::size_t>(place.threads_on_cores) > place.cores.size()) {
    const char* const fix = place.blas_threads > place.threads ? "lower OPENBLAS_NUM_THREADS or its like"
                            : place.threads > 1                ? "lower OMP_NUM_THREADS"
                                                               : "start fewer ranks";
    warnings.push_back(fmt::format("{} threads share {} core{} on {}; for speed, {}, or give each rank more cores",
                                   place.threads_on_cores, place.cores.size(), place.cores.size() > 1 ? "s" : "",
                                   place.host, fix));
  }
  if (place.ranks_on_gpu > 1) {
    warnings.push_back(
        fmt::format("{} ranks share one GPU on {}; for speed, start one rank per GPU", place.ranks_on_gpu, place.host));
  }
  return warnings;
}

}  // namespace detail

Placement placement(MPI_Comm comm) {
  if (!detail::mpi_is_running() || !Kokkos::is_initialized()) {
    detail::fail(ErrorCode::invalid_state, "placement: MPI and Kokkos must be running; use kshard::run");
  }
  Placement place;
  char host[MPI_MAX_PROCESSOR_NAME] = {};
  int length = 0;
  MPI_Get_processor_name(host, &length);
  place.host = host;
  place.threads = detail::DefaultQueue().get().tuning().host_threads;
  place.blas_threads = detail::blas_threads();

  detail::Resources mine = detail::resources_with(detail::cores_of_rank());
  mine.threads = std::max(place.threads, place.blas_threads);  // they take turns
  const detail::Headroom room = detail::read_headroom();
  mine.memory_group = room.group_id;
#ifdef KOKKOS_ENABLE_CUDA
  place.gpu = ExecutionSpace().cuda_device();
  const cudaDeviceProp properties = detail::properties_of(place.gpu);
  place.gpu_name = properties.name;
  mine.gpu_count = 1;
  std::copy_n(properties.uuid.bytes, sizeof mine.gpus[0], mine.gpus[0]);
#endif
  const detail::Node node = detail::survey_node(comm, mine);
  place.node = node.first_rank;
  place.ranks_on_node = static_cast<int>(node.cores.size());
  const Index in_group = std::count(node.memory_groups.begin(), node.memory_groups.end(), room.group_id);
  place.free_memory = std::min({room.node / place.ranks_on_node, room.group / in_group, room.process});
  for (std::size_t core = 0; core < mine.cores.size(); ++core) {
    if (mine.cores[core]) place.cores.push_back(static_cast<int>(core));
  }
  place.threads_on_cores = detail::threads_on_cores(node.cores, node.threads, node.me);
  if (place.gpu >= 0) {
    place.ranks_on_gpu =
        static_cast<int>(std::count(node.gpus.begin(), node.gpus.end(), node.gpus[static_cast<std::size_t>(node.me)]));
  }
  return place;
}

}  // namespace kshard
