// Both arrays are seen in one *common* shape, of which each of their axes merges a few. A block of such an axis is an
// interval of row-major indices, and so a few boxes of the common shape. Pieces are where the boxes of two shards meet.

#include "layout/routing.hpp"
#include "layout/segments.hpp"

#include <kshard/layout/detail/reshape_planner.hpp>

#include <numeric>
#include <set>

namespace kshard::detail {
namespace {

Index size_of(const Dims& shape, const AxisSpan& axes) {
  Index size = 1;
  for (int d = axes.begin; d < axes.end; ++d) size *= shape[d];
  return size;
}

bool is_like_vector(const Storage& storage, const AxisSpan& axes) {
  for (int d = axes.begin + 1; d < axes.end; ++d) {
    if (!storage.layout.axes(d).empty() || !(storage.ghosts.along(d) == AxisGhosts())) return false;
  }
  return true;
}

/// Adds the boxes that make up the row-major indices [begin, end) over `axes`, in their order. `box` has the others.
void add_boxes(std::vector<Region>& boxes, Region box, const Dims& shape, const AxisSpan& axes, Index begin,
               Index end) {
  if (begin >= end) return;
  if (axes.size() == 0) return boxes.push_back(box);
  const AxisSpan inner{axes.begin + 1, axes.end};
  const Index row = size_of(shape, inner);
  const auto add_rows = [&](Index first, Index last, Index from, Index to) {
    box.lo[axes.begin] = first;
    box.hi[axes.begin] = last;
    if (first < last) add_boxes(boxes, box, shape, inner, from, to);
  };
  const Index first_whole = ceil_div(begin, row);
  const Index end_of_whole = end / row;
  if (first_whole > end_of_whole) return add_rows(begin / row, begin / row + 1, begin % row, end % row);
  add_rows(begin / row, first_whole, begin % row, row);
  add_rows(first_whole, end_of_whole, 0, row);
  add_rows(end_of_whole, ceil_div(end, row), 0, end % row);
}

/// One of the two arrays, seen in the common shape.
class Side {
 public:
  Side(const Storage& storage, const Dims& common) : storage_(storage), common_(common) {}

  /// Says that some of the array's axes, which are like a vector, are these of the common shape.
  void pair(const AxisSpan& own, const AxisSpan& common) { pairs_.push_back({own, common}); }

  std::vector<Region> boxes_of(int rank) const {
    const Region shard = storage_.layout.box(rank);
    std::vector<Region> boxes{{Dims::filled(common_.rank(), 0), common_}};
    for (const auto& [own, common] : pairs_) {
      std::vector<Region> narrowed;
      for (const Region& box : boxes) {
        add_boxes(narrowed, box, common_, common, shard.lo[own.begin] * row_of(own), shard.hi[own.begin] * row_of(own));
      }
      boxes = std::move(narrowed);
    }
    return boxes;
  }

  /// The ranks, of the replica of `near`, whose blocks lie between the corners of one of the boxes.
  std::set<int> ranks_around(const std::vector<Region>& boxes, int near) const {
    const Layout& layout = storage_.layout;
    std::set<int> ranks;
    for (const Region& box : boxes) {
      Dims last = box.hi;
      for (int d = 0; d < last.rank(); ++d) --last[d];
      std::vector<std::vector<int>> blocks;
      for (const auto& [own, common] : pairs_) {
        const auto owner = [&, own = own, common = common](const Dims& index) {
          return layout.cuts(own.begin).owner(flat(index, common) / row_of(own));
        };
        blocks.emplace_back(static_cast<std::size_t>(owner(last) - owner(box.lo) + 1));
        std::iota(blocks.back().begin(), blocks.back().end(), owner(box.lo));
      }
      for_each_choice(blocks, [&](const std::vector<const int*>& choice) {
        int rank = near;
        for (std::size_t n = 0; n < choice.size(); ++n) {
          rank = layout.grid().with_block(rank, layout.axes(pairs_[n].own.begin), *choice[n]);
        }
        ranks.insert(rank);
      });
    }
    return ranks;
  }

  /// Where a box that begins at `corner` lies in a rank's storage.
  PieceSide place_of(const Dims& corner, int rank) const {
    const Region stored = storage_.cells(rank);
    const Dims strides = row_major_strides(stored.shape());
    PieceSide side{0, common_};
    for (const auto& [own, common] : pairs_) {
      const Index unit = strides[own.end - 1];
      side.offset += (flat(corner, common) - stored.lo[own.begin] * row_of(own)) * unit;
      for (int d = common.begin; d < common.end; ++d) side.strides[d] = unit * size_of(common_, {d + 1, common.end});
    }
    return side;
  }

 private:
  struct Pair {
    AxisSpan own;
    AxisSpan common;
  };

  Index row_of(const AxisSpan& own) const { return size_of(storage_.layout.shape(), {own.begin + 1, own.end}); }

  Index flat(const Dims& index, const AxisSpan& common) const {
    Index place = 0;
    for (int d = common.begin; d < common.end; ++d) place = place * common_[d] + index[d];
    return place;
  }

  const Storage& storage_;
  const Dims& common_;
  std::vector<Pair> pairs_;
};

/// Calls `f` with the pieces from one rank of the source to one of the target, in an order that both ends agree on.
template <class F>
void for_each_piece(const Side& source, int sender, const Side& target, int receiver, const F& f) {
  const std::vector<Region> wanted = target.boxes_of(receiver);
  for (const Region& held : source.boxes_of(sender)) {
    for (Region box : wanted) {
      for (int d = 0; d < box.lo.rank(); ++d) {
        box.lo[d] = std::max(box.lo[d], held.lo[d]);
        box.hi[d] = std::min(box.hi[d], held.hi[d]);
      }
      if (box.shape().size() == 0) continue;
      f(Piece{0, 0, false, box.shape(), source.place_of(box.lo, sender), target.place_of(box.lo, receiver)});
    }
  }
}

}  // namespace

std::vector<AxisGroup> axis_groups(const Dims& source, const Dims& target) {
  std::vector<AxisGroup> groups;
  AxisGroup group;
  while (group.source.end < source.rank() && group.target.end < target.rank()) {
    group = {{group.source.end, group.source.end + 1}, {group.target.end, group.target.end + 1}};
    while (size_of(source, group.source) != size_of(target, group.target)) {
      ++(size_of(source, group.source) < size_of(target, group.target) ? group.source : group.target).end;
    }
    groups.push_back(group);
  }
  groups.back().source.end = source.rank();  // the axes that are left have extent 1
  groups.back().target.end = target.rank();
  return groups;
}

bool can_plan_reshape(const Storage& source, const Storage& target) {
  int common_rank = 0;
  for (const AxisGroup& group : axis_groups(source.layout.shape(), target.layout.shape())) {
    const bool source_is_vector = is_like_vector(source, group.source);
    const bool target_is_vector = is_like_vector(target, group.target);
    if (!source_is_vector && !target_is_vector) return false;
    common_rank += !source_is_vector ? group.source.size() : (target_is_vector ? 1 : group.target.size());
  }
  return common_rank <= max_rank;
}

CommSchedule plan_reshape(const Storage& source, const Storage& target, int rank, const RankOrder& order) {
  Dims common;
  Side from(source, common);
  Side to(target, common);
  for (const AxisGroup& group : axis_groups(source.layout.shape(), target.layout.shape())) {
    // The side that is not like a vector gives the common shape its axes.
    const auto pair = [&](Side& fine, const Storage& storage, const AxisSpan& axes, Side& coarse,
                          const AxisSpan& merged) {
      const int first = common.rank();
      const int step = is_like_vector(storage, axes) ? axes.size() : 1;
      for (int d = axes.begin; d < axes.end; d += step) {
        fine.pair({d, d + step}, {common.rank(), common.rank() + 1});
        common.push_back(size_of(storage.layout.shape(), {d, d + step}));
      }
      coarse.pair(merged, {first, common.rank()});
    };
    if (is_like_vector(target, group.target)) {
      pair(from, source, group.source, to, group.target);
    } else {
      pair(to, target, group.target, from, group.source);
    }
  }

  CommSchedule schedule;
  schedule.rank = rank;
  schedule.ranks = source.layout.grid().size();
  const Routing routing(source.layout, target.layout, order);
  const int as_target = order.to_target(rank);
  for (const int holder : to.ranks_around(from.boxes_of(rank), as_target)) {
    for_each_piece(from, rank, to, holder, [&](const Piece& piece) { routing.add_sends(schedule, piece, holder); });
  }
  for (const int holder : from.ranks_around(to.boxes_of(as_target), rank)) {
    for_each_piece(from, holder, to, as_target,
                   [&](const Piece& piece) { Routing::add_receive(schedule, piece, holder); });
  }
  schedule.sort();
  return schedule;
}

}  // namespace kshard::detail
