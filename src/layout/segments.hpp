#pragma once

#include <kshard/layout/cuts.hpp>
#include <kshard/layout/detail/index_map.hpp>
#include <kshard/layout/ghosts.hpp>

#include <vector>

namespace kshard::detail {

/// The part of a run that lies in one block of the source and one block of the target.
struct Segment {
  Run run;
  int source_block = 0;
  int target_block = 0;
  bool in_ghosts = false;
};

enum class End { source, target };

/// The part of a run whose indices at one end lie in [lo, hi).
Run clip(Run run, End end, Index lo, Index hi);

/// Planning along one axis. A target block takes the indices within `reach` of it as well as its own.
///
/// Both functions list the segments of a given pair of blocks in the same order.
struct AxisPlanner {
  const std::vector<Run>& runs;
  Cuts source;
  Cuts target;
  AxisGhosts reach;

  std::vector<Segment> leaving(int source_block) const;
  std::vector<Segment> arriving(int target_block) const;
};

}  // namespace kshard::detail
