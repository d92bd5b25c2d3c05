#pragma once

// Sums of dense vectors in device memory over the ranks along some axes, which are the *members* of a sum, in order of
// block. They are collective over the whole mesh, and throw if its ranks make different calls. They follow the mesh's
// queue, and the host waits only for messages.

#include "comm/network.hpp"

#include <kshard/core/element.hpp>

namespace kshard::detail {

/// Replaces `values` by their sum over the ranks. All get the same bits.
void all_reduce_sum(Network& network, const AxisList& axes, const Memory& values, const ElementType& type);

/// Combines `bytes` of values into as many of the target: by a kernel on the mesh's queue, or else at once on the host.
using CombineVectors = FunctionRef<void(std::byte* target, const std::byte* source, Index bytes, bool by_kernel)>;

/// The same with another associative and commutative operation.
void all_reduce_vector(Network& network, const AxisList& axes, const Memory& values, const ElementType& type,
                       CombineVectors combine);

/// Leaves in member `m`'s `values` the sum of the elements from `bound(m)` to `bound(m + 1)`, where they stand.
void reduce_scatter_sum(Network& network, const AxisList& axes, const Memory& values, const ElementType& type,
                        FunctionRef<Index(int)> bound);

}  // namespace kshard::detail
