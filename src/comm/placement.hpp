#pragma once

#include <kshard/core/placement.hpp>

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail {

/// CUDA's numbers for the GPUs in `list`, the value of KOKKOS_VISIBLE_DEVICES; for all, without one. Throws if it names
/// one that is not there.
std::vector<int> visible_devices(std::optional<std::string_view> list, int device_count);

/// Gives each rank of a node the least used GPU that it can see: a place in its own list, or -1 if that is empty.
/// `visible[r]` names the GPUs of the node's rank `r`.
std::vector<int> choose_gpus(const std::vector<std::vector<std::string>>& visible);

using CoreSet = std::bitset<1024>;

/// The cores of rank `me`, divided by the number of the node's ranks that may run on them. At least 1.
int share_of_cores(const std::vector<CoreSet>& allowed, int me);

/// The threads that fall on the cores of rank `me`, if each rank spreads its own evenly over its cores. Rounded up.
int threads_on_cores(const std::vector<CoreSet>& allowed, const std::vector<int>& threads, int me);

/// What a rank is to take of its node.
struct Share {
  int gpu = -1;  ///< Kokkos's device id.
  int threads = 1;
  bool has_rivals = false;  ///< Whether other ranks may run on its cores.
  std::vector<int> cores;   ///< Its part of them.
};

/// Collective, and for before Kokkos starts.
Share choose_share(MPI_Comm comm);

/// Warnings of too many threads for the cores, or of too many ranks for the GPU.
std::vector<std::string> crowding_of(const Placement& place);

}  // namespace kshard::detail
