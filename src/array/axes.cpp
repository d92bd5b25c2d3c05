#include "array/storage.hpp"
#include "core/fail.hpp"

#include <kshard/array/axes.hpp>

namespace kshard::detail {
namespace {

/// The same memory as an array whose axis `d` is `dims[d]`, or a new one of extent 1 where that is -1.
AnyArray with_axes(const AnyArray& array, const std::vector<int>& dims, Partition partition) {
  auto state = std::make_shared<ArrayState>(array.state());
  state->sharding = Sharding(array.mesh(), std::move(partition));
  state->layout = state->sharding.layout(selected(array.shape(), dims));
  state->box = state->layout.box(array.mesh().rank());
  state->ghosts = state->ghosts.select(dims).for_shard(state->layout, array.mesh().rank());
  state->names = names_of(array, dims);
  Dims extents = selected(state->storage.extents, dims);
  const Dims owned = selected(state->interior.extents, dims);
  extents[0] -= owned[0] - state->box.shape()[0];  // a rank that lacks the one cell of a dropped axis has no rows
  state->storage.extents = extents;
  state->interior.extents = state->box.shape();
  state->storage.strides = state->interior.strides = row_major_strides(extents);
  return AnyArray(std::move(state));
}

/// Lets the mesh axes that cut a dropped axis cut the first remaining one too, so that the ranks which lacked the
/// dropped axis's one cell have empty blocks.
Partition with_holders_only(const Partition& kept, Index extent, const Layout& layout, int dropped) {
  const Cuts inner = kept.cuts(0).value_or(Cuts::even(extent, kept.grid().block_count(kept.axes(0))));
  const Cuts& outer = layout.cuts(dropped);
  std::vector<Index> bounds(static_cast<std::size_t>(outer.owner(0) * Index{inner.blocks()}), 0);
  for (int block = 0; block < inner.blocks(); ++block) bounds.push_back(inner.begin(block));
  bounds.resize(static_cast<std::size_t>(outer.blocks() * Index{inner.blocks()} + 1), extent);

  std::vector<SpecEntry> entries = kept.spec().entries();
  const SpecEntry holders = layout.partition().spec()[dropped];
  entries[0].names.insert(entries[0].names.begin(), holders.names.begin(), holders.names.end());
  Partition partition(kept.grid(), PartitionSpec(std::move(entries)));
  for (int d = 1; d < max_rank; ++d) {
    if (const std::optional<Cuts>& cuts = kept.cuts(d)) partition = partition.with_cuts(d, *cuts);
  }
  return partition.with_cuts(0, Cuts::from_bounds(std::move(bounds)));
}

}  // namespace

AnyArray expand_dims(const AnyArray& array, const std::vector<Index>& axes) {
  const ProfilingRegion region("expand_dims");
  const Index rank = array.rank() + static_cast<Index>(axes.size());
  std::vector<int> dims(static_cast<std::size_t>(rank));
  for (const Index axis : axes) {
    if (axis < -rank || axis >= rank) fail("expand_dims: the result has {} axes, and so no axis {}", rank, axis);
    int& dim = dims[static_cast<std::size_t>(wrap(axis, rank))];
    if (dim < 0) fail("expand_dims: axis {} is given twice", wrap(axis, rank));
    dim = -1;
  }
  int next = 0;
  for (int& dim : dims) dim = dim < 0 ? -1 : next++;
  return with_axes(array, dims, array.sharding().partition().select(dims));
}

AnyArray squeeze(const AnyArray& array, const std::vector<Axis>& axes) {
  const ProfilingRegion region("squeeze");
  const std::vector<int> dropped = in_call("squeeze", [&] { return distinct_axes(array, axes); });
  std::vector<int> kept;
  for (int d = 0; d < array.rank(); ++d) {
    if (std::count(dropped.begin(), dropped.end(), d) == 0) kept.push_back(d);
  }
  Partition partition = array.sharding().partition().select(kept);
  for (const int d : dropped) {
    if (array.shape()[d] != 1) fail("squeeze: axis {} of shape {} has not the extent 1", d, to_string(array.shape()));
    const bool is_cut = !array.layout().axes(d).empty();
    if (is_cut ? array.ghosts() != Ghosts() : array.ghosts().select({d}) != Ghosts()) {
      fail("squeeze: with {}, an array without axis {} cannot share the memory; slice(a, on({}, 0)) makes a copy",
           to_string(array.ghosts()), d, d);
    }
    if (is_cut) partition = with_holders_only(partition, array.shape()[kept[0]], array.layout(), d);
  }
  return with_axes(array, kept, std::move(partition));
}

}  // namespace kshard::detail
