#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "linalg/distribution/patch.hpp"

namespace kshard::detail {
namespace {

Layout stored_layout(const Grid& grid, const DistributedRange& rows, const DistributedRange& columns,
                     StorageOrder order) {
  std::vector dims{rows.distribution.partition(rows.span), columns.distribution.partition(columns.span)};
  if (order == StorageOrder::column_major) std::swap(dims[0], dims[1]);
  return make_layout(grid, dims);
}

/// Sorts runs by their source, and joins those that follow each other at both ends.
std::vector<Run> joined(std::vector<Run> runs) {
  std::sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) { return a.source < b.source; });
  std::vector<Run> result;
  for (const Run& run : runs) {
    Run* const last = result.empty() ? nullptr : &result.back();
    if (last != nullptr && last->source + last->count == run.source && last->target + last->count == run.target) {
      last->count += run.count;
    } else {
      result.push_back(run);
    }
  }
  return result;
}

}  // namespace

Patch::Patch(const AnyArray& matrix)
    : mesh_(matrix.mesh()),
      ranges_{{{0, matrix.shape()[0]}, {}}, {{0, matrix.shape()[1]}, {}}},
      layout_(matrix.layout()),
      ghosts_(matrix.state().ghosts),
      memory_(matrix.state().memory),
      cells_(matrix.state().interior) {}

Patch::Patch(const Mesh& mesh, const Grid& grid, const ElementType& type, const DistributedRange& rows,
             const DistributedRange& columns, FunctionRef<Memory(Index, Index)> allocate, StorageOrder order)
    : mesh_(mesh), ranges_{rows, columns}, order_(order), layout_(stored_layout(grid, rows, columns, order)) {
  const Dims extents = layout_.box(mesh.rank()).shape();
  memory_ = allocate(bytes_of(extents, type), bytes_of(layout_.largest_shard(), type));
  cells_ = dense(memory_.data(), Space::device, type, extents);
  if (order == StorageOrder::column_major) cells_ = flipped(cells_);
}

Patch Patch::scratch(Queue& queue, const ElementType& type, const DistributedRange& rows,
                     const DistributedRange& columns, StorageOrder order) const {
  const auto from_pool = [&](Index bytes, Index /*max_bytes*/) { return queue.borrow(Space::device, bytes); };
  return {mesh_, grid(), type, rows, columns, from_pool, order};
}

Span Patch::local(int dim, Span span) const {
  const DistributedRange& range = ranges_[dim];
  const int mine = range.distribution.coordinate(grid(), mesh_.rank());
  return {range.distribution.count({range.span.begin, span.begin}, mine),
          range.distribution.count({range.span.begin, span.end}, mine)};
}

Index Patch::place(int dim, Index index) const {
  return ranges_[dim].distribution.place(index, ranges_[dim].span, layout_.cuts(stored_axis(dim)));
}

AxisMap Patch::map_from(const Patch& source, int dim, const std::vector<Run>& runs) const {
  std::vector<Run> stored;
  for (const Run& run : runs) {
    for (Index done = 0; done < run.count; done += stored.back().count) {
      const Index from = run.source + done;
      const Index to = run.target + done;
      const Index count = std::min({run.count - done, source.ranges_[dim].distribution.run_end(from) - from,
                                    ranges_[dim].distribution.run_end(to) - to});
      stored.push_back({count, source.place(dim, from), place(dim, to)});
    }
  }
  return {source.stored_axis(dim), stored_axis(dim), joined(std::move(stored))};
}

CommSchedule Patch::plan_from(const Patch& source, const std::vector<Run>& rows, Span columns) const {
  const IndexMap map{map_from(source, 0, rows), map_from(source, 1, {unmoved(columns)})};
  return plan_transfer({source.layout_, source.ghosts_}, {layout_, ghosts_}, map, source.mesh_.rank(),
                       rank_order(source.mesh_, mesh_));
}

Transfer Patch::by_schedule(const Patch& source, CommSchedule schedule) const {
  return Transfer::of(source.mesh_, std::move(schedule), {Field{type(), source.memory_, memory_}});
}

BroadcastTree Patch::tree_from(const Patch& source, Index first_row) const {
  if (layout_.shape().size() == 0) return {};
  Dims first{source.place(0, first_row), source.place(1, columns().span.begin)};
  if (source.order_ == StorageOrder::column_major) std::swap(first[0], first[1]);
  const AxisList& repeated = source.layout_.replica_axes();
  for (const int axis : layout_.replica_axes()) {
    if (grid().size(axis) == 1 || std::count(repeated.begin(), repeated.end(), axis) > 0) continue;
    return {grid(), axis, grid().coordinate(source.layout_.owner(first), axis)};
  }
  return {};
}

void Patch::fetch(Queue& after, const Patch& source, const std::vector<Run>& rows) const {
  const LookAheadQueue order(after);
  const BroadcastTree tree = tree_from(source, rows.front().source);
  order.run(by_schedule(source, tree.from_source(plan_from(source, rows, columns().span))));
  for (CommSchedule& stage : stages_of(tree)) order.run(by_schedule(*this, std::move(stage)));
}

Broadcast Patch::broadcast(LookAheadQueue& look_ahead, const AxisDistribution& rows,
                           const AxisDistribution& columns) const {
  const auto nothing_yet = [](Index, Index) { return Memory(); };
  Patch copy(mesh_, grid(), type(), {ranges_[0].span, rows}, {ranges_[1].span, columns}, nothing_yet, order_);
  CommSchedule schedule = copy.plan_from(*this, {unmoved(ranges_[0].span)}, ranges_[1].span);
  const BroadcastTree tree = copy.tree_from(*this, ranges_[0].span.begin);
  const bool stays = schedule.receives.empty() && copy.cells_.extents == cells_.extents;
  if (stays) schedule.locals.clear();
  copy.memory_ = stays ? memory_ : look_ahead.queue().borrow(Space::device, bytes_of(copy.cells_.extents, type()));
  copy.cells_.data = copy.memory_.data();
  Transfer transfer = look_ahead.post(mesh_, tree.from_source(std::move(schedule)), {type(), memory_, copy.memory_});
  return {std::move(copy), std::move(transfer), tree};
}

const Patch& Broadcast::await(LookAheadQueue& look_ahead) const {
  transfer.wait_for_arrival();
  for (CommSchedule& stage : patch.stages_of(tree)) {
    look_ahead.post(patch.mesh_, std::move(stage), {patch.type(), patch.memory_, patch.memory_}).wait_for_arrival();
  }
  return patch;
}

}  // namespace kshard::detail
