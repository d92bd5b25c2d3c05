#include "array/storage.hpp"
#include "linalg/patch.hpp"

namespace kshard::detail {
namespace {

Layout stored_layout(const Grid& grid, const Band& rows, const Band& columns, Order order) {
  std::vector dims{rows.deal.cutting(rows.span), columns.deal.cutting(columns.span)};
  if (order == Order::column_major) std::swap(dims[0], dims[1]);
  return make_layout(grid, dims);
}

Run unmoved(Span span) { return {span.size(), span.begin, span.begin}; }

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
      bands_{{{0, matrix.shape()[0]}, {}}, {{0, matrix.shape()[1]}, {}}},
      layout_(matrix.layout()),
      ghosts_(matrix.state().ghosts),
      memory_(matrix.state().memory),
      cells_(matrix.state().interior) {}

Patch::Patch(const Mesh& mesh, const Grid& grid, const ElementType& type, const Band& rows, const Band& columns,
             FunctionRef<Memory(Index, Index)> allocate, Order order)
    : mesh_(mesh), bands_{rows, columns}, order_(order), layout_(stored_layout(grid, rows, columns, order)) {
  const Dims extents = layout_.box(mesh.rank()).shape();
  memory_ = allocate(bytes_of(extents, type), bytes_of(layout_.largest_shard(), type));
  cells_ = dense(memory_.data(), Space::device, type, extents);
  if (order == Order::column_major) cells_ = flipped(cells_);
}

Patch Patch::scratch(const Band& rows, const Band& columns, Order order) const {
  const auto from_pool = [](Index bytes, Index /*most*/) { return unconverted_queue().borrow(Space::device, bytes); };
  return {mesh_, grid(), type(), rows, columns, from_pool, order};
}

Span Patch::local(int dim, Span span) const {
  const Band& band = bands_[dim];
  const int mine = band.deal.coordinate(grid(), mesh_.rank());
  return {band.deal.count({band.span.begin, span.begin}, mine), band.deal.count({band.span.begin, span.end}, mine)};
}

Index Patch::place(int dim, Index index) const {
  return bands_[dim].deal.place(index, bands_[dim].span, layout_.cuts(stored_axis(dim)));
}

AxisMap Patch::map_from(const Patch& source, int dim, const std::vector<Run>& runs) const {
  std::vector<Run> stored;
  for (const Run& run : runs) {
    for (Index done = 0; done < run.count; done += stored.back().count) {
      const Index from = run.source + done;
      const Index to = run.target + done;
      const Index count =
          std::min({run.count - done, source.bands_[dim].deal.run_end(from) - from, bands_[dim].deal.run_end(to) - to});
      stored.push_back({count, source.place(dim, from), place(dim, to)});
    }
  }
  return {source.stored_axis(dim), stored_axis(dim), joined(std::move(stored))};
}

Shipment Patch::from(const Patch& source, Span rows, Span columns) const {
  return from(source, std::vector{unmoved(rows)}, columns);
}

Shipment Patch::from(const Patch& source, const std::vector<Run>& rows, Span columns) const {
  const IndexMap map{map_from(source, 0, rows), map_from(source, 1, {unmoved(columns)})};
  Plan plan = plan_transfer({source.layout_, source.ghosts_}, {layout_, ghosts_}, map, source.mesh_.rank(),
                            rank_order(source.mesh_, mesh_));
  return {source.mesh_, std::move(plan), type(), source.memory_, memory_};
}

std::pair<Patch, Courier::Ticket> Patch::spread(Courier& courier, const Deal& rows, const Deal& columns) const {
  const auto nothing_yet = [](Index, Index) { return Memory(); };
  Patch copy(mesh_, grid(), type(), {bands_[0].span, rows}, {bands_[1].span, columns}, nothing_yet, order_);
  Shipment shipment = copy.from(*this);
  const bool stays = shipment.plan.receives.empty() && copy.cells_.extents == cells_.extents;
  if (stays) shipment.plan.locals.clear();
  shipment.target = copy.memory_ =
      stays ? memory_ : unconverted_queue().borrow(Space::device, bytes_of(copy.cells_.extents, type()));
  copy.cells_.data = copy.memory_.data();
  return {std::move(copy), courier.post(shipment)};
}

}  // namespace kshard::detail
