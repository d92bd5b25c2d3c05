#pragma once

// The partitions that an array passes through while its axes are made whole in turn.

#include <kshard/layout/layout.hpp>

namespace kshard::detail {

/// The given spec, with the chosen cuts of those dimensions that stay cut as they were. Those of a whole dimension say
/// nothing, and would not fit it once its extent changes.
Partition with_spec(const Partition& before, const PartitionSpec& spec);

/// Moves the mesh axes of one dimension to another, as its least significant. Only ranks along them exchange data.
Partition with_cut_moved(const Partition& before, int from, int to);

/// Moves the cut of a dimension, if it has one, to the other one that leaves the smallest shards.
Partition with_whole_axis(const Layout& layout, int dim);

/// Cuts the first dimension by all the mesh axes that cut any.
Partition by_all_cuts(const Partition& before);

}  // namespace kshard::detail
