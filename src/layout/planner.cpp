#include "layout/routing.hpp"
#include "layout/segments.hpp"

#include <kshard/layout/detail/planner.hpp>

namespace kshard::detail {
namespace {

/// The part of a run that lies in one block of the source and one block of the target.
struct Segment {
  Run run;
  int source_block = 0;
  int target_block = 0;
  bool in_ghosts = false;
};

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
  const bool skips_empty_blocks = reach.widest_low() == 0 && reach.widest_high() == 0;
  for (int block = lo < 0 ? 0 : cuts.owner(lo); block <= last_block; ++block) {
    if (skips_empty_blocks && cuts.begin(block) == cuts.end(block)) {
      if (cuts.begin(block) == cuts.extent()) return;
      block = cuts.owner(cuts.begin(block));
    }
    f(block);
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

  /// To all blocks of the target, or to one.
  std::vector<Segment> leaving(int source_block, std::optional<int> target_block) const {
    std::vector<Segment> segments;
    for (const Run& run : runs) {
      const Run mine = clip(run, End::source, source.begin(source_block), source.end(source_block));
      const auto add_parts_in = [&](int block) {
        for_parts_in(target, block, reach, mine, [&](const Run& part, bool in_ghosts) {
          segments.push_back({part, source_block, block, in_ghosts});
        });
      };
      target_block ? add_parts_in(*target_block) : for_blocks_near(target, mine, End::target, reach, add_parts_in);
    }
    return segments;
  }

  std::vector<Segment> arriving(int target_block) const {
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
};

/// One segment for each axis of an index map. Together they make a piece.
using Choice = std::vector<const Segment*>;

/// Turns the segments of each axis into one rank's pieces.
class Planner {
 public:
  /// With `max_ghost_axes`, it plans for the ghosts within `reach` that lie outside the shard on at most so many axes.
  Planner(const Storage& source, const Storage& target, const IndexMap& map, const RankOrder& order,
          const Ghosts& reach = {}, int max_ghost_axes = 0)
      : source_(source), target_(target), map_(map), order_(order), reach_(reach), max_ghost_axes_(max_ghost_axes) {}

  CommSchedule schedule(int rank) const {
    CommSchedule schedule;
    schedule.rank = rank;
    schedule.ranks = source_.layout.grid().size();
    std::vector<std::vector<Segment>> leaving;
    std::vector<std::vector<Segment>> arriving;
    for (const AxisMap& axis : map_) {
      const int s = axis.source_axis;
      const int t = axis.target_axis;
      const AxisPlanner planner{axis.runs, cuts_of(source_, s), cuts_of(target_, t),
                                t < 0 ? AxisGhosts() : reach_.along(t)};
      leaving.push_back(planner.leaving(s < 0 ? 0 : source_.layout.block(rank, s), only_block_to_serve(rank, t)));
      arriving.push_back(planner.arriving(t < 0 ? 0 : target_.layout.block(order_.to_target(rank), t)));
    }
    const Routing routing(source_.layout, target_.layout, order_);
    for_each_choice(leaving, [&](const Choice& choice) {
      if (is_wanted(choice) && !is_source_everywhere()) add_sends(schedule, choice, routing);
    });
    for_each_choice(arriving, [&](const Choice& choice) {
      if (is_wanted(choice)) add_receive(schedule, choice);
    });
    schedule.sort();
    return schedule;
  }

 private:
  static Cuts cuts_of(const Storage& storage, int axis) {
    return axis < 0 ? Cuts::even(1, 1) : storage.layout.cuts(axis);
  }

  bool is_source_everywhere() const { return is_replicated(source_.layout); }

  /// Where the ranks along an axis of the target all have replicas of the source, each block is served by its own.
  std::optional<int> only_block_to_serve(int rank, int axis) const {
    if (axis < 0) return std::nullopt;
    const AxisList& repeating = source_.layout.replica_axes();
    const AxisList& cutting = target_.layout.axes(axis);
    const auto repeats = [&](int mesh_axis) { return std::count(repeating.begin(), repeating.end(), mesh_axis) > 0; };
    const bool are_own = order_.target_of_source.empty() && source_.layout.grid() == target_.layout.grid() &&
                         std::all_of(cutting.begin(), cutting.end(), repeats);
    if (!are_own && !is_source_everywhere()) return std::nullopt;
    return target_.layout.block(order_.to_target(rank), axis);
  }

  bool is_wanted(const Choice& choice) const {
    const auto ghost_axes = std::count_if(choice.begin(), choice.end(), [](const Segment* s) { return s->in_ghosts; });
    return max_ghost_axes_ == 0 || (ghost_axes > 0 && ghost_axes <= max_ghost_axes_);
  }

  void add_sends(CommSchedule& schedule, const Choice& choice, const Routing& routing) const {
    const Grid& grid = target_.layout.grid();
    int holder = order_.to_target(schedule.rank);
    for (std::size_t a = 0; a < map_.size(); ++a) {
      const int axis = map_[a].target_axis;
      if (axis >= 0) holder = grid.with_block(holder, target_.layout.axes(axis), choice[a]->target_block);
    }
    routing.add_sends(schedule, make_piece(choice, schedule.rank, holder), holder);
  }

  void add_receive(CommSchedule& schedule, const Choice& choice) const {
    const Grid& grid = source_.layout.grid();
    int holder = schedule.rank;
    for (std::size_t a = 0; a < map_.size(); ++a) {
      const int axis = map_[a].source_axis;
      if (axis >= 0) holder = grid.with_block(holder, source_.layout.axes(axis), choice[a]->source_block);
    }
    Routing::add_receive(schedule, make_piece(choice, holder, order_.to_target(schedule.rank)), holder);
  }

  Piece make_piece(const Choice& choice, int source_rank, int target_rank) const {
    const Region from = source_.cells(source_rank);
    const Region to = target_.cells(target_rank);
    const Dims source_strides = row_major_strides(from.shape());
    const Dims target_strides = row_major_strides(to.shape());
    Piece piece;
    for (std::size_t a = 0; a < map_.size(); ++a) {
      const Run& run = choice[a]->run;
      const int s = map_[a].source_axis;
      const int t = map_[a].target_axis;
      if (s >= 0) piece.source.offset += (run.source - from.lo[s]) * source_strides[s];
      if (t >= 0) piece.target.offset += (run.target - to.lo[t]) * target_strides[t];
      piece.negate = piece.negate != run.negate;
      if (run.count == 1) continue;
      piece.extents.push_back(run.count);
      piece.source.strides.push_back(run.source_step * source_strides[s]);
      piece.target.strides.push_back(run.target_step * target_strides[t]);
    }
    return piece;
  }

  const Storage& source_;
  const Storage& target_;
  const IndexMap& map_;
  const RankOrder& order_;
  Ghosts reach_;
  int max_ghost_axes_;
};

}  // namespace

Region Storage::cells(int rank) const {
  const Ghosts widths = ghosts.for_shard(layout, rank);
  Region region = layout.box(rank);
  const Dims extents = with_ghosts(region.shape(), widths);
  for (int d = 0; d < layout.rank(); ++d) {
    region.lo[d] -= widths.low(d);
    region.hi[d] = region.lo[d] + extents[d];
  }
  return region;
}

CommSchedule plan_transfer(const Storage& source, const Storage& target, const IndexMap& map, int rank,
                           const RankOrder& order) {
  return Planner(source, target, map, order).schedule(rank);
}

CommSchedule plan_reshard(const Storage& source, const Storage& target, int rank, const RankOrder& order) {
  return plan_transfer(source, target, identity_map(source.layout.shape()), rank, order);
}

CommSchedule plan_ghosts(const Storage& storage, const IndexMap& map, const Ghosts& widths, bool corners, int rank) {
  return Planner(storage, storage, map, {}, widths, corners ? max_rank : 1).schedule(rank);
}

}  // namespace kshard::detail
