#include "layout/segments.hpp"

#include <algorithm>

namespace kshard::detail {
namespace {

Index first_of(const Run& run, End end) { return end == End::source ? run.source : run.target; }
Index step_of(const Run& run, End end) { return end == End::source ? run.source_step : run.target_step; }

/// Calls `f` with each block whose `reach` may take in the indices at one end of a run.
template <class F>
void for_blocks_near(const Cuts& cuts, const Run& run, End end, const AxisGhosts& reach, const F& f) {
  if (run.count == 0) return;
  const Index first = first_of(run, end);
  const Index last = first + (run.count - 1) * step_of(run, end);
  const Index lo = std::min(first, last) - reach.widest_high();
  const Index hi = std::max(first, last) + reach.widest_low();
  if (hi < 0 || lo >= cuts.extent()) return;
  const int last_block = hi >= cuts.extent() ? cuts.blocks() - 1 : cuts.owner(hi);
  for (int block = lo < 0 ? 0 : cuts.owner(lo); block <= last_block; ++block) f(block);
}

}  // namespace

Run clip(Run run, End end, Index lo, Index hi) {
  const Index first = first_of(run, end);
  const Index step = step_of(run, end);
  const auto steps_to = [&](Index distance) { return distance > 0 ? ceil_div(distance, step > 0 ? step : -step) : 0; };
  const Index skipped = steps_to(step > 0 ? lo - first : first - (hi - 1));
  const Index stop = std::min(run.count, steps_to(step > 0 ? hi - first : first - (lo - 1)));
  run.count = std::max<Index>(stop - skipped, 0);
  if (run.count > 0) {
    run.source += skipped * run.source_step;
    run.target += skipped * run.target_step;
  }
  return run;
}

std::vector<Segment> AxisPlanner::leaving(int source_block) const {
  std::vector<Segment> segments;
  for (const Run& run : runs) {
    const Run mine = clip(run, End::source, source.begin(source_block), source.end(source_block));
    for_blocks_near(target, mine, End::target, reach, [&](int block) {
      for_parts_in(target, block, reach, mine, [&](const Run& part, bool in_ghosts) {
        segments.push_back({part, source_block, block, in_ghosts});
      });
    });
  }
  return segments;
}

std::vector<Segment> AxisPlanner::arriving(int target_block) const {
  std::vector<Segment> segments;
  for (const Run& run : runs) {
    for_parts_in(target, target_block, reach, run, [&](const Run& mine, bool in_ghosts) {
      for_blocks_near(source, mine, End::source, {}, [&](int block) {
        const Run part = clip(mine, End::source, source.begin(block), source.end(block));
        if (part.count > 0) segments.push_back({part, block, target_block, in_ghosts});
      });
    });
  }
  return segments;
}

}  // namespace kshard::detail
