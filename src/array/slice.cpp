#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"
#include "layout/segments.hpp"

#include <kshard/array/detail/alignment.hpp>
#include <kshard/array/slice.hpp>

namespace kshard::detail {

Strided selected_cells(const char* call, const AnyArray& array, const std::vector<Subscript>& subscripts) {
  const IndexMap map = in_call(call, [&] { return slicing_map(array.shape(), subscripts); });
  const Region& box = array.box();
  Region part{box.lo, box.lo};
  Dims steps;
  for (const AxisMap& axis : map) {
    const int d = axis.source_axis;
    const Run run = clip(axis.runs.front(), End::source, box.lo[d], box.hi[d]);
    part.lo[d] = run.source - box.lo[d];
    part.hi[d] = part.lo[d] + run.count;
    steps.push_back(run.source_step);
  }
  Strided cells = part_of(array.state().interior, part);
  for (int d = 0; d < array.rank(); ++d) cells.strides[d] *= steps[d];
  return cells;
}

std::vector<Subscript> in_axis_order(const AnyArray& array, std::initializer_list<GivenSubscript> given) {
  std::vector<Axis> axes;
  int leading = 0;
  for (const GivenSubscript& entry : given) axes.push_back(entry.first ? *entry.first : Axis(leading++));
  std::vector<Subscript> ordered(static_cast<std::size_t>(array.rank()), whole);
  const GivenSubscript* entry = given.begin();
  for (const int axis : in_call("slice", [&] { return distinct_axes(array, axes); })) {
    ordered[static_cast<std::size_t>(axis)] = entry++->second;
  }
  return ordered;
}

std::vector<Subscript> subscripts_of(const Dims& index) { return {index.begin(), index.end()}; }

void get_element(const AnyArray& array, const Dims& index, void* value) {
  const ProfilingRegion region("get_element");
  const Network& network = network_of(array.mesh());
  network.enter("get_element", index, "of", array);
  const Strided cell = selected_cells("get_element", array, subscripts_of(index));
  Dims from_start = index;
  for (int d = 0; d < index.rank(); ++d) from_start[d] = wrap(index[d], array.shape()[d]);
  const int owner = array.layout().owner(from_start);
  if (owner == array.mesh().rank())
    copy(queue_of(array), dense(value, Space::host, cell.type, cell.extents), cell, WaitFor::result);
  // An all-reduce rather than a broadcast, so that no rank returns before the calls have been compared.
  const Index bytes = cell.type.bytes;
  if (owner != array.mesh().rank()) std::memset(value, 0, static_cast<std::size_t>(bytes));
  network.all().all_reduce(value, bytes, [&](const void* earlier, void* later) {
    for (Index i = 0; i < bytes; ++i) static_cast<std::byte*>(later)[i] |= static_cast<const std::byte*>(earlier)[i];
  });
}

AnyArray with_common_names(const char* call, const std::vector<AnyArray>& arrays) {
  if (arrays.empty()) fail("{}: there are no arrays", call);
  AxisNames names = arrays.front().names();
  for (const AnyArray& array : arrays) {
    expect_same_names(call, names, array.names());
    for (std::size_t d = 0; d < names.size(); ++d) {
      if (names[d].empty()) names[d] = array.names()[d];
    }
    in_call(call, [&] { expect_same_processes(arrays.front().mesh(), array.mesh()); });
  }
  return in_call(call, [&] { return arrays.front().with_names(names); });
}

AnyArray stack(const std::vector<AnyArray>& arrays, int axis) {
  const ProfilingRegion region("stack");
  const AnyArray first = with_common_names("stack", arrays);
  for (const AnyArray& array : arrays) {
    if (array.shape() != first.shape())
      fail("stack: shapes {} and {} differ", to_string(first.shape()), to_string(array.shape()));
  }
  const int rank = first.rank() + 1;
  if (axis < -rank || axis >= rank) fail("stack: the result has {} axes, and so no axis {}", rank, axis);
  const Index place = wrap(axis, rank);

  std::vector<int> dims = first_axes(first.rank());
  dims.insert(dims.begin() + place, -1);
  Dims shape = selected(first.shape(), dims);
  shape[static_cast<int>(place)] = static_cast<Index>(arrays.size());
  AnyArray result =
      allocate("stack", first.element_type(), shape, {first.mesh(), first.sharding().partition().select(dims)}, {},
               Zeroed::nothing, names_of(first, dims));

  std::vector<Subscript> subscripts(static_cast<std::size_t>(place) + 1, whole);
  Index number = 0;
  for (const AnyArray& array : arrays) {
    subscripts.back() = number++;
    move_into(result, assigning(result, subscripts, array));
  }
  return result;
}

}  // namespace kshard::detail
