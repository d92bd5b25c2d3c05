#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"

#include <kshard/array/local.hpp>

#include <numeric>

namespace kshard::detail {
namespace {

/// The cuts of one dimension. Collective: the first rank of each block tells its length.
Cuts cuts_from_lengths(const Team& all, const Partition& partition, int dim, Index length) {
  const Grid& grid = partition.grid();
  const AxisList& axes = partition.axes(dim);
  std::vector<Index> bounds(static_cast<std::size_t>(grid.block_count(axes)) + 1);
  if (grid.with_block(all.rank(), axes, 0) == 0) {
    bounds[static_cast<std::size_t>(grid.block_of(all.rank(), axes)) + 1] = length;
  }
  all.sum(bounds.data(), static_cast<Index>(bounds.size()));
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  return Cuts::from_bounds(std::move(bounds));
}

/// The layout in which each rank owns cells of its `extents`. Collective.
Layout layout_from_shards(std::string_view call, const Sharding& sharding, const Dims& extents) {
  const Team& all = network_of(sharding.mesh()).all();
  Partition partition = sharding.partition();
  Dims shape;
  for (int d = 0; d < extents.rank(); ++d) {
    const Cuts cuts = cuts_from_lengths(all, partition, d, extents[d]);
    shape.push_back(cuts.extent());
    if (const auto& given = partition.cuts(d); given && *given != cuts) {
      fail("{}: the Views cut dimension {} at {}, but the sharding at {}", call, d, to_string(cuts), to_string(*given));
    }
    if (!cuts.is_even()) partition = partition.with_cuts(d, cuts);
  }
  Layout layout = in_call(call, [&] { return Layout(partition, shape); });
  all.agree(call, [&] {
    const Dims expected = layout.box(all.rank()).shape();
    for (int d = 0; d < extents.rank(); ++d) {
      if (extents[d] == expected[d]) continue;
      fail("the View has {} owned cells on axis {}, but that of rank {} has {}; under {} they must agree", extents[d],
           d, layout.grid().with_block(0, layout.axes(d), layout.block(all.rank(), d)), expected[d],
           to_string(sharding));
    }
  });
  return layout;
}

void begin_adoption(std::string_view call, const Strided& view, const Sharding& sharding, const Ghosts& ghosts) {
  network_of(sharding.mesh())
      .enter(call, "of", view.type, "of rank", view.extents.rank(), "as", sharding, "with", to_string(ghosts));
}

}  // namespace

AnyArray adopt(std::string_view call, const Strided& view, const Owner& owner, const Sharding& sharding,
               const Ghosts& ghosts) {
  begin_adoption(call, view, sharding, ghosts);
  const Ghosts widths = in_call(call, [&] { return ghosts.for_rank(view.extents.rank()); });
  Dims owned = view.extents;
  network_of(sharding.mesh()).all().agree(call, [&] {
    for (int d = 0; d < owned.rank(); ++d) {
      if (widths.low(d) > owned[d] - widths.high(d))
        fail("a View of extents {} has no room for {}", to_string(view.extents), to_string(ghosts));
      owned[d] -= widths.low(d) + widths.high(d);
    }
    if (!is_dense(view))
      fail("the View is padded or a part of a larger one, so it cannot be shared; use from_local_copy");
  });
  Layout layout = layout_from_shards(call, sharding, owned);
  const Sharding with_cuts(sharding.mesh(), layout.partition());
  return wrap_memory(Memory(view.data, bytes_of(view.extents, view.type), owner), view.type, with_cuts,
                     std::move(layout), widths, {}, network_of(sharding.mesh()).log().next_serial());
}

AnyArray adopt_copy(const Strided& view, const Sharding& sharding, const Ghosts& ghosts) {
  constexpr std::string_view call = "from_local_copy";
  begin_adoption(call, view, sharding, ghosts);
  const Layout layout = layout_from_shards(call, sharding, view.extents);
  AnyArray array =
      allocate(call, view.type, layout.shape(), Sharding(sharding.mesh(), layout.partition()), ghosts, Zeroed::ghosts);
  copy_shard(call, array.state().interior, view);
  return array;
}

void copy_shard(std::string_view call, const Strided& target, const Strided& source) {
  if (target.extents != source.extents) {
    fail("{}: cannot copy extents {} to {}; the View must have those of the owned cells", call,
         to_string(source.extents), to_string(target.extents));
  }
  if (!span_of(target).overlaps(span_of(source))) return copy(target, source);
  const Memory memory = workspace(Space::device, bytes_of(source.extents, source.type));
  const Strided between = dense(memory.data(), Space::device, source.type, source.extents);
  copy(between, source);
  copy(target, between);
}

Strided transposed(Strided view) {
  for (int low = 0, high = view.extents.rank() - 1; low < high; ++low, --high) {
    std::swap(view.extents[low], view.extents[high]);
    std::swap(view.strides[low], view.strides[high]);
  }
  return view;
}

}  // namespace kshard::detail
