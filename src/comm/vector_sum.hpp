#pragma once

#include "comm/network.hpp"

#include <kshard/core/detail/strided.hpp>

namespace kshard::detail {

// Sums of dense vectors over the ranks along some axes, by MPI's collectives. Device memory goes through a pinned
// buffer in bounded chunks, as it would inside a GPU-aware MPI. Collective over the whole mesh.

/// Replaces `values` by their sum over the ranks.
void all_reduce_sum(Network& network, const AxisList& axes, const Strided& values);

/// Leaves in member `m`'s `values` the sum of the elements from `bounds[m]` to `bounds[m + 1]`, where they stand.
void reduce_scatter_sum(Network& network, const AxisList& axes, const Strided& values,
                        const std::vector<Index>& bounds);

}  // namespace kshard::detail
