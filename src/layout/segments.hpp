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

/// Calls `f(part, in_ghosts)` with the parts of a run in the low ghosts, the owned cells and the high ghosts of a
/// block.
template <class F>
void for_parts_in(const Cuts& cuts, int block, const AxisGhosts& reach, const Run& run, const F& f) {
  const Index bounds[] = {cuts.begin(block) - reach.before(block), cuts.begin(block), cuts.end(block),
                          cuts.end(block) + reach.after(block, cuts.blocks())};
  for (int zone = 0; zone < 3; ++zone) {
    const Run part = clip(run, End::target, bounds[zone], bounds[zone + 1]);
    if (part.count > 0) f(part, zone != 1);
  }
}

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
