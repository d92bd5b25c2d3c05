#include "layout/chunks.hpp"

#include <limits>

namespace kshard::detail {
namespace {

/// So many batches that follow each other in memory stay together, to fill cache lines and vector lanes.
constexpr Index min_run = 8;

/// Memory gives short rows at half its speed, so a chunk may be up to six times too large to keep so many together.
constexpr Index good_run = 192;

}  // namespace

BlockParts::BlockParts(const Cuts& blocks, Index first, Index width) {
  for (int block = 0; block < blocks.blocks(); ++block) {
    const Index count = std::clamp<Index>(blocks.end(block) - blocks.begin(block) - first, 0, width);
    if (count > 0) runs.push_back({count, bounds.back(), blocks.begin(block) + first});
    bounds.push_back(bounds.back() + count);
  }
}

Chunks::Chunks(Layout layout, const std::vector<int>& axes, Index elements, bool may_interleave)
    : layout_(std::move(layout)), widths_(layout_.largest_shard()), counts_(Dims::filled(layout_.rank(), 1)) {
  const Dims largest = widths_;
  const int innermost = *std::max_element(axes.begin(), axes.end());
  if (largest.size() == 0) {
    counts_[0] = 0;
    return;
  }
  Index room = elements;  // these two in batches
  Index max_width = max_chunk_elements;
  for (const int d : axes) {
    room /= largest[d];
    max_width /= largest[d];
  }

  const Index wanted_run = std::clamp(6 * std::min(room, good_run), min_run, good_run);
  Index run = 1;
  std::vector<int> batches;
  for (int d = largest.rank() - 1; d >= 0; --d) {
    if (std::count(axes.begin(), axes.end(), d) > 0) {
      widths_[d] = std::numeric_limits<Index>::max();
      continue;
    }
    const Index min_width = d > innermost ? ceil_div(wanted_run, run) : 1;
    counts_[d] = std::min(ceil_div(largest[d], std::max(room, min_width)), std::max<Index>(largest[d] / min_width, 1));
    widths_[d] = std::min(ceil_div(largest[d], counts_[d]), std::max<Index>(max_width, 1));
    max_width /= widths_[d];
    counts_[d] = ceil_div(largest[d], widths_[d]);
    room = counts_[d] > 1 ? 0 : room / widths_[d];
    if (d > innermost) run *= widths_[d];
    batches.insert(batches.begin(), d);
  }
  is_interleaved_ = may_interleave && run >= min_run;
  order_ = batches;
  order_.insert(is_interleaved_ ? order_.begin() : order_.end(), axes.begin(), axes.end());
}

Dims Chunks::corner(Index chunk) const {
  Dims corner = widths_;
  for (int d = corner.rank() - 1; d >= 0; --d) {
    corner[d] *= chunk % counts_[d];
    chunk /= counts_[d];
  }
  return corner;
}

Region Chunks::region(Index chunk, const Dims& shard) const {
  Region region{corner(chunk), shard};
  for (int d = 0; d < shard.rank(); ++d) {
    region.lo[d] = std::min(region.lo[d], shard[d]);
    region.hi[d] = region.lo[d] + std::min(widths_[d], shard[d] - region.lo[d]);
  }
  return region;
}

Dims Chunks::buffer_strides(const Dims& extents) const {
  Dims strides = extents;
  Index stride = 1;
  for (auto d = order_.rbegin(); d != order_.rend(); ++d) {
    strides[*d] = stride;
    stride *= extents[*d];
  }
  return strides;
}

CommSchedule Chunks::plan_transfer_of(Index chunk, const Storage& target, int rank) const {
  // Side by side, the buffers of all ranks are the shards of an array, which the planner can move like any other.
  const Dims first = corner(chunk);
  Partition partition = layout_.partition().select(order_);
  Dims shape;
  IndexMap map;
  for (const int d : order_) {
    const BlockParts parts(layout_.cuts(d), first[d], widths_[d]);
    map.push_back({shape.rank(), d, parts.runs});
    partition = partition.with_cuts(shape.rank(), Cuts::from_bounds(parts.bounds));
    shape.push_back(parts.bounds.back());
  }
  return plan_transfer({Layout(partition, shape), {}}, target, map, rank);
}

}  // namespace kshard::detail
