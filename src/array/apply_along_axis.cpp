#include "array/pipelined_transpose.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"
#include "layout/chunks.hpp"
#include "layout/recut.hpp"

#include <kshard/array/apply_along_axis.hpp>
#include <kshard/array/detail/alignment.hpp>
#include <kshard/array/reshape.hpp>

namespace kshard::detail {
namespace {

Dims with_extent(Dims shape, int axis, Index extent) {
  shape[axis] = extent;
  return shape;
}

void expect_same_lines(const char* call, const AnyArray& out, const AnyArray& in, int axis) {
  if (with_extent(out.shape(), axis, 1) != with_extent(in.shape(), axis, 1)) {
    fail("{}: shapes {} and {} may differ only on axis {}", call, to_string(out.shape()), to_string(in.shape()), axis);
  }
  if (in.shape()[axis] == 0 && out.shape().size() > 0) {
    fail("{}: axis {} of shape {} has no elements", call, axis, to_string(in.shape()));
  }
  if (congruence(out.mesh(), in.mesh()) != Congruence::same_order) {
    fail("{}: the two arrays are not on the same processes in the same order; reshard one of them", call);
  }
  expect_one_context(call, out.mesh(), in.mesh());
  expect_names_in_place(call, out.names(), in.names());
}

/// The array itself, or a copy that has whole lines and that no result overwrites. Collective.
AnyArray with_whole_lines(const AnyArray& in, const Sharding& whole, const AnyArray& out, int axis) {
  const bool is_cut = !in.layout().axes(axis).empty();
  if (!is_cut && !in.state().memory.overlaps(out.state().memory)) return in;
  AnyArray lines = borrow_array(in.element_type(), in.shape(), whole);
  is_cut ? move_into(lines, resharding(in)) : copy(queue_of(in), lines.state().storage, in.state().interior);
  return lines;
}

void run_batches(const AnyArray& out, const AnyArray& in, int axis, BatchSize size,
                 FunctionRef<void(const LineBatch&)> kernel) {
  const Mesh& mesh = in.mesh();
  const ElementType& type = out.element_type();
  const Sharding whole(mesh, with_whole_axis(in.layout(), axis));
  const Layout computed = whole.layout(out.shape());
  const bool moves = !equivalent(computed, out.layout());
  const Tuning tuning = tuning_for_chunks(mesh);
  const AnyArray source = with_whole_lines(in, whole, out, axis);
  const bool is_chunked = moves || size == BatchSize::bounded;
  const Chunks chunks(
      computed, {axis},
      is_chunked ? elements_in_chunk(tuning, computed, out.layout(), type.bytes, moves) : max_chunk_elements, true);

  const Region box = computed.box(mesh.rank());
  const Dims line_strides = with_extent(row_major_strides(with_extent(in.shape(), axis, 1)), axis, 0);
  const auto run = [&](Index chunk, const Strided& results) {
    if (results.extents.size() == 0) return;
    const Region lines = chunks.region(chunk, source.box().shape());
    Operand<Counter> numbers{{0}, line_strides};
    for (int d = 0; d < in.rank(); ++d) numbers.first.first += (box.lo[d] + lines.lo[d]) * line_strides[d];
    kernel({results, part_of(source.state().interior, lines), axis, numbers});
  };
  if (!moves) {
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      run(chunk, part_of(out.state().interior, chunks.region(chunk, box.shape())));
    }
    return;
  }
  PipelinedTranspose transpose(mesh, tuning, type, out.state().memory.bytes(), true);
  for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
    transpose.add_chunk(chunks.plan_transfer_of(chunk, storage_of(out), mesh.rank()));
  }
  const Index slot_bytes = round_up(bytes_of(chunks.region(0, box.shape()).shape(), type), buffer_alignment);
  const Memory slots = queue_of(mesh).borrow(Space::device, transpose.slots() * slot_bytes);
  transpose.run(out.state().memory.data(), {}, [&](Index chunk, Index slot) {
    const Dims extents = chunks.region(chunk, box.shape()).shape();
    std::byte* const results = slots.data() + slot * slot_bytes;
    run(chunk, {results, Space::device, type, extents, chunks.buffer_strides(extents)});
    return results;
  });
}

/// Whether some other axis can take the cut, and leave each rank at most twice its share.
bool has_axis_for_cut(const Layout& layout, int axis) {
  if (layout.axes(axis).empty()) return true;
  return layout.rank() > 1 && Layout(with_whole_axis(layout, axis), layout.shape()).largest_shard().size() <=
                                  2 * layout.largest_shard().size();
}

/// Collective. Deals the lines out as the rows of a matrix, which takes two more copies each way.
void run_on_rows(const AnyArray& out, const AnyArray& in, int axis, BatchSize size,
                 FunctionRef<void(const LineBatch&)> kernel) {
  std::vector<int> order = first_axes(in.rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const auto with_axis_last = [&](const AnyArray& array) {
    const Dims shape = selected(array.shape(), order);
    return borrow_array(array.element_type(), shape, sharding_after(array.sharding(), order, shape));
  };
  const auto matrix_for = [&](const AnyArray& array) {
    return borrow_array(array.element_type(), {array.shape().size() / array.shape()[axis], array.shape()[axis]},
                        {in.mesh(), by_all_cuts(in.sharding().partition())});
  };
  AnyArray rows = matrix_for(in);
  AnyArray turned = with_axis_last(in);
  move_into(turned, transposing(in, {order.begin(), order.end()}));
  reshape_into(rows, std::exchange(turned, {}));
  const AnyArray results = matrix_for(out);
  run_batches(results, std::exchange(rows, {}), 1, size, kernel);
  turned = with_axis_last(out);
  reshape_into(turned, results);
  move_into(out, {"apply_along_axis", turned, inverse(transposing_map(out.shape(), order)), out.shape()});
}

}  // namespace

void for_each_line_batch(const char* call, const AnyArray& out, const AnyArray& in, const Axis& axis, BatchSize size,
                         FunctionRef<void(const LineBatch&)> kernel) {
  const ProfilingRegion region(call);
  const int along = in_call(call, [&] { return axis.in(in); });
  network_of(in.mesh()).enter(call, "of", in, "into", out, "along", along);
  expect_same_lines(call, out, in, along);
  if (out.shape().size() == 0) return;
  (has_axis_for_cut(in.layout(), along) ? run_batches : run_on_rows)(out, in, along, size, kernel);
}

}  // namespace kshard::detail
