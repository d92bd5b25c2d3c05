#pragma once

#include <kshard/layout/cuts.hpp>
#include <kshard/layout/detail/index_map.hpp>
#include <kshard/layout/ghosts.hpp>

#include <algorithm>
#include <vector>

namespace kshard::detail {

enum class End { source, target };

inline Index first_of(const Run& run, End end) { return end == End::source ? run.source : run.target; }
inline Index step_of(const Run& run, End end) { return end == End::source ? run.source_step : run.target_step; }

/// The part of a run whose indices at one end lie in [lo, hi).
inline Run clip(Run run, End end, Index lo, Index hi) {
  const Index first = first_of(run, end);
  const Index step = step_of(run, end);
  if (step == 0) {
    run.count = first >= lo && first < hi ? run.count : 0;
    return run;
  }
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

/// Calls `f` with every choice of one item per list, as a vector of pointers, in lexicographic order.
template <class Item, class F>
void for_each_choice(const std::vector<std::vector<Item>>& lists, const F& f) {
  std::vector<const Item*> choice;
  for (const auto& items : lists) {
    if (items.empty()) return;
    choice.push_back(items.data());
  }
  for (;;) {
    f(choice);
    std::size_t a = lists.size();
    for (; a > 0 && choice[a - 1] == &lists[a - 1].back(); --a) choice[a - 1] = lists[a - 1].data();
    if (a == 0) return;
    ++choice[a - 1];
  }
}

}  // namespace kshard::detail
