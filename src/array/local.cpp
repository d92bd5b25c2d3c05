#include "array/storage.hpp"
#include "array/view_layout.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"

#include <kshard/array/local.hpp>

#include <numeric>

namespace kshard::detail {
namespace {

constexpr std::string_view how_to_adopt_blank_views =
    "To adopt a View that is yet to be filled, first set it to zero, as by Kokkos::deep_copy(view, 0)";

/// The ghosts are left out, since they may differ between ranks.
void begin_adoption(std::string_view call, const LocalView& view, const std::optional<Dims>& shape,
                    const Sharding& sharding, const std::optional<Ghosts>& ghosts) {
  const bool has_offsets = view.first_index.has_value();
  network_of(sharding.mesh())
      .enter(call, "of", view.cells.type, "of rank", view.cells.extents.rank(), "as", sharding, "with a shape",
             shape.has_value(), "offsets", has_offsets, "ghosts from offsets", has_offsets && !ghosts);
}

std::vector<int> axes_in_reverse(int rank) {
  std::vector<int> axes(static_cast<std::size_t>(rank));
  std::iota(axes.rbegin(), axes.rend(), 0);
  return axes;
}

Dims in_reverse(const Dims& dims) {
  Dims result;
  for (int d = dims.rank() - 1; d >= 0; --d) result.push_back(dims[d]);
  return result;
}

/// An array on `cells`, which are the View's in the array's order of axes.
AnyArray share_view(std::string_view call, const LocalView& view, const Strided& cells, const Mesh& mesh,
                    const ViewLayout& fitted) {
  network_of(mesh).all().agree(call, [&] {
    if (!is_dense(cells))
      fail("the View is padded or a part of a larger one, so it cannot be shared; use from_local_copy");
  });
  AnyArray array = wrap_memory(Memory(cells.data, bytes_of(cells.extents, cells.type), view.owner), cells.type,
                               Sharding(mesh, fitted.layout.partition()), fitted.layout, fitted.ghosts, {},
                               network_of(mesh).log().next_serial());
  expect_equal_replicas(call, array, view.bits, how_to_adopt_blank_views);
  return array;
}

/// Without a shape, nothing would catch a spec or ghosts that were written for the array's axes.
void expect_one_reading(const Sharding& sharding, const std::optional<Ghosts>& ghosts, int rank) {
  const std::vector<int> axes = axes_in_reverse(rank);
  const Ghosts widths = ghosts.value_or(Ghosts()).for_rank(rank);
  const Mesh& mesh = sharding.mesh();
  const bool follows_grid = mesh.grid().axes().size() > 1 && sharding.spec() == partitioned(mesh).spec();
  const bool reads_both_ways = sharding.partition().select(axes).spec() == sharding.spec();
  if ((follows_grid || reads_both_ways) && widths.select(axes) == widths) return;
  fail(
      "the sharding and the ghosts describe the View's axes, in its own order, and no longer the array's. Write them "
      "so, and give the global shape in that order too: from_local_transposed(view, shape, sharding, ghosts)");
}

void copy_cells_safely(Queue& queue, const Strided& target, const Strided& source) {
  if (!span_of(target).overlaps(span_of(source))) return copy(queue, target, source);
  const Memory memory = workspace(Space::device, bytes_of(source.extents, source.type));
  const Strided between = dense(memory.data(), Space::device, source.type, source.extents);
  copy(queue, between, source);
  copy(queue, target, between);
}

/// The cells of a shard that have the View's extents: the owned ones, or those and the ghosts.
const Strided& cells_like(std::string_view call, const AnyArray& array, const Strided& view) {
  const ArrayState& state = array.state();
  if (view.extents == state.interior.extents) return state.interior;
  if (view.extents == state.storage.extents) return state.storage;
  fail("{}: the View has extents {}, but this rank's shard has {}, or {} with its ghosts", call,
       to_string(view.extents), to_string(state.interior.extents), to_string(state.storage.extents));
}

}  // namespace

AnyArray adopt(const LocalView& view, const std::optional<Dims>& shape, const Sharding& sharding,
               const std::optional<Ghosts>& ghosts) {
  constexpr std::string_view call = "from_local";
  const ProfilingRegion region(call);
  begin_adoption(call, view, shape, sharding, ghosts);
  return share_view(call, view, view.cells, sharding.mesh(), layout_of_views(call, view, shape, sharding, ghosts));
}

AnyArray adopt_transposed(const LocalView& view, const std::optional<Dims>& shape, const Sharding& sharding,
                          const std::optional<Ghosts>& ghosts, const AxisNames& names) {
  constexpr std::string_view call = "from_local_transposed";
  const ProfilingRegion region(call);
  begin_adoption(call, view, shape, sharding, ghosts);
  const int rank = view.cells.extents.rank();
  network_of(sharding.mesh()).all().agree(call, [&] {
    if (!shape) expect_one_reading(sharding, ghosts, rank);
    if (!names.empty()) expect_names(names, rank);
  });
  const ViewLayout fitted = layout_of_views(call, view, shape, sharding, ghosts);

  const std::vector<int> axes = axes_in_reverse(rank);
  const Layout layout(fitted.layout.partition().select(axes), in_reverse(fitted.layout.shape()));
  Strided cells = view.cells;
  cells.extents = in_reverse(cells.extents);
  cells.strides = in_reverse(cells.strides);
  const AnyArray array = share_view(call, view, cells, sharding.mesh(), {layout, fitted.ghosts.select(axes)});
  return names.empty() ? array : array.with_names(AxisNames(names.rbegin(), names.rend()));
}

AnyArray adopt_copy(const LocalView& view, const std::optional<Dims>& shape, const Sharding& sharding,
                    const std::optional<Ghosts>& ghosts) {
  constexpr std::string_view call = "from_local_copy";
  const ProfilingRegion region(call);
  begin_adoption(call, view, shape, sharding, ghosts);
  const ViewLayout fitted = layout_of_views(call, view, shape, sharding, ghosts);
  AnyArray array = allocate(call, view.cells.type, fitted.layout.shape(),
                            Sharding(sharding.mesh(), fitted.layout.partition()), fitted.ghosts, Zeroed::nothing);
  copy(queue_of(array), array.state().storage, view.cells);
  expect_equal_replicas(call, array, view.bits, how_to_adopt_blank_views);
  return array;
}

void copy_to_shard(const AnyArray& array, const Strided& view) {
  const ProfilingRegion region("copy_from_local");
  copy_cells_safely(queue_of(array), cells_like("copy_from_local", array, view), view);
}

void copy_from_shard(const Strided& view, const AnyArray& array) {
  const ProfilingRegion region("copy_to_local");
  copy_cells_safely(queue_of(array), view, cells_like("copy_to_local", array, view));
}

}  // namespace kshard::detail
