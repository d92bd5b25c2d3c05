#pragma once

// How the ranks of a node divide its cores and GPUs.

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail {

/// The vendor's numbers for the GPUs in `list`, the value of KOKKOS_VISIBLE_DEVICES; for all, without one. Throws if it
/// names one that is not there.
std::vector<int> visible_devices(std::optional<std::string_view> list, int device_count);

/// Gives each rank of a node the least used GPU that it can see: a place in its own list, or -1 if that is empty.
/// `visible[r]` names the GPUs of the node's rank `r`.
std::vector<int> choose_gpus(const std::vector<std::vector<std::string>>& visible);

using CoreSet = std::bitset<1024>;

/// What a rank is to take of its node.
struct Share {
  int threads = 1;
  bool shares_cores = false;  ///< Whether other ranks may run on its cores.
  std::vector<int> cores;     ///< Its part of them.
  int gpu = -1;               ///< Kokkos's device id.
};

/// Divides the `cores` of rank `me` evenly among the ranks that may run on them. It gets at least one thread.
Share share_of_cores(const std::vector<CoreSet>& allowed, int me, const std::vector<int>& cores);

/// The threads that fall on the cores of rank `me`, if each rank spreads its own evenly over its cores. Rounded up.
int threads_on_cores(const std::vector<CoreSet>& allowed, const std::vector<int>& threads, int me);

}  // namespace kshard::detail
