#pragma once

#include "platform/node.hpp"

#include <kshard/core/placement.hpp>

#include <string>
#include <vector>

namespace kshard::detail {

/// Collective, and for before Kokkos starts.
Share choose_share(MPI_Comm comm);

/// Warnings of too many threads for the cores, or of too many ranks for the GPU.
std::vector<std::string> crowding_of(const Placement& place);

}  // namespace kshard::detail
