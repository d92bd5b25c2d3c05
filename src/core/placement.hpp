#pragma once

#include <mpi.h>

#include <bitset>
#include <string>
#include <vector>

namespace kshard::detail {

struct GpuChoice {
  int device = -1;  ///< A place in the rank's own list, or -1 if that is empty.
  int sharers = 1;  ///< How many ranks take the same GPU.
};

/// Gives each rank of a node the least used GPU that it can see. `visible[r]` names the GPUs of the node's rank `r`.
std::vector<GpuChoice> choose_gpus(const std::vector<std::vector<std::string>>& visible);

using CoreSet = std::bitset<1024>;

/// The cores of rank `me`, divided by the number of the node's ranks that may run on them. At least 1.
int share_of_cores(const std::vector<CoreSet>& allowed, int me);

/// What a rank takes of its node.
struct Placement {
  int gpu = -1;
  int threads = 1;
};

/// Collective. Warns if ranks must share a GPU.
Placement place_rank(MPI_Comm comm);

}  // namespace kshard::detail
