#include "array/copy_slices.hpp"
#include "array/storage.hpp"
#include "comm/axis_ranks.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "vendor/scan.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/take.hpp>

#include <numeric>

namespace kshard::detail {
namespace {

struct ListTrue {
  using value_type = Index;

  const bool* mask;
  Index size;
  Index* indices;
  Index* count;

  KOKKOS_FUNCTION void operator()(Index i, Index& before, bool is_final) const {
    if (is_final && mask[i]) indices[before] = i;
    before += mask[i] ? 1 : 0;
    if (is_final && i == size - 1) *count = before;
  }
};

/// Writes the indices at which this rank's part of a dense mask is true, and returns their number.
Index list_true(const Memory& indices, const AnyArray& mask) {
  Queue& queue = queue_of(mask);
  const Index size = mask.box().shape()[0];
  if (size == 0) return 0;
  const Memory count = queue.borrow(Space::pinned, sizeof(Index));
  device::scan(queue, "kshard::compress", size,
               ListTrue{mask.state().memory.as<bool>(), size, indices.as<Index>(), count.as<Index>()});
  queue.synchronize(WaitFor::count);
  return *count.as<Index>();
}

/// Collective. The cuts whose blocks are as long as the ranks' counts.
Cuts cuts_of_counts(const AxisRanks& ranks, Index count) {
  const Communicator& all = network_of(ranks.mesh).all();
  const auto own = static_cast<std::size_t>(ranks.place()) + 1;
  std::vector<Index> bounds(static_cast<std::size_t>(ranks.count()) + 1);
  if (ranks.rank_at(0) == 0) bounds[own] = count;
  all.sum(bounds.data(), ranks.count() + 1);
  all.agree("compress", [&] {
    if (bounds[own] != count) fail("ranks that hold the same part of the mask have other values in it");
  });
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  return Cuts::from_bounds(std::move(bounds));
}

}  // namespace

AnyArray compress(const AnyArray& mask, const AnyArray& array, const Axis& axis) {
  const ProfilingRegion region("compress");
  const int along = in_call("compress", [&] { return axis.in(array); });
  in_call("compress", [&] { expect_same_processes(array.mesh(), mask.mesh()); });
  network_of(array.mesh()).enter("compress", "of", array, "by", mask, "along", along);
  if (mask.shape()[0] != array.shape()[along]) {
    fail("compress: the mask has {} elements, and axis {} of shape {} has {}", mask.shape()[0], along,
         to_string(array.shape()), array.shape()[along]);
  }
  expect_same_names("compress", mask.names(), names_of(array, {along}));
  Queue& queue = queue_of(array);
  const AnyArray own =
      borrow_array(mask.element_type(), mask.shape(), sharding_after(array.sharding(), {along}, mask.shape()));
  move_into(own, resharding(mask));
  const Memory indices = queue.borrow(Space::device, own.box().shape()[0] * Index{sizeof(Index)});
  const Index count = list_true(indices, own);
  const Cuts picked = cuts_of_counts({array.mesh(), array.layout().axes(along)}, count);

  Dims shape = array.shape();
  shape[along] = picked.extent();
  const Sharding sharding = sharding_after(array.sharding(), first_axes(array.rank()), shape);
  AnyArray result = allocate("compress", array.element_type(), shape, sharding, {}, Zeroed::nothing, array.names());
  const bool moves = picked != result.layout().cuts(along);
  const AnyArray packed =
      moves ? borrow_array(array.element_type(), shape, {array.mesh(), sharding.partition().with_cuts(along, picked)})
            : result;
  copy_slices(queue, along, count, packed.state().storage, {}, array.state().interior, {indices.as<Index>()});
  if (moves) move_into(result, resharding(packed));
  return result;
}

AnyArray compress_all(const AnyArray& mask, const AnyArray& array) {
  const ProfilingRegion region("compress");
  if (mask.shape() != array.shape()) {
    fail("compress: the mask has shape {}, and the array {}", to_string(mask.shape()), to_string(array.shape()));
  }
  expect_same_names("compress", mask.names(), array.names());
  const AnyArray flat_mask = flattened(mask);
  return compress(flat_mask, flattened(array), 0);
}

}  // namespace kshard::detail
