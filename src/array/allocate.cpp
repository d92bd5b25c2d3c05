#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"
#include "platform/host_memory.hpp"

#include <kshard/core/runtime.hpp>

namespace kshard::detail {
namespace {

/// Collective over the node. Throws if its ranks together ask for more than they could touch without being killed.
void expect_room(const Communicator& node, Index bytes) {
  Headroom room = read_headroom();
  const std::vector<Index> requests = node.all_gather({bytes, room.group_id});
  double on_node = 0;
  double in_group = 0;
  for (std::size_t i = 0; i < requests.size(); i += 2) {
    on_node += static_cast<double>(requests[i]);
    in_group += requests[i + 1] == room.group_id ? static_cast<double>(requests[i]) : 0;
  }
  const auto is_short_anywhere = [&] {
    const bool is_short =
        on_node > static_cast<double>(room.node) || in_group > static_cast<double>(room.group) || bytes > room.process;
    const std::vector<Index> verdicts = node.all_gather({is_short ? 1 : 0});
    return std::count(verdicts.begin(), verdicts.end(), 1) > 0;
  };
  if (!is_short_anywhere()) return;
  release_unused_memory();
  node.all_gather({0});  // so that all have released theirs
  room = read_headroom();

  const auto expect = [&](double wanted, Index free, const char* where) {
    if (bytes == 0 || wanted <= static_cast<double>(free)) return;
    fail(ErrorCode::out_of_memory,
         "cannot allocate {} of host memory: the ranks of this node need {}, and {} is free {}; use more nodes or a "
         "smaller array",
         bytes_text(static_cast<double>(bytes)), bytes_text(wanted), bytes_text(static_cast<double>(free)), where);
  };
  expect(on_node, room.node, "on it");
  expect(in_group, room.group, "under the job's memory limit");

  if (bytes > room.process) {
    fail(ErrorCode::out_of_memory,
         "cannot allocate {} of host memory: ulimit -v or ulimit -d leaves this rank {}; raise it, or use more ranks",
         bytes_text(static_cast<double>(bytes)), bytes_text(static_cast<double>(room.process)));
  }
}

void clear_ghosts(const AnyArray& array) {
  for (const Region& part : ghost_regions(array)) clear(queue_of(array), part_of(array.state().storage, part));
}

}  // namespace

Index bytes_of(const Dims& extents, const ElementType& type) {
  Index bytes = 0;
  if (__builtin_mul_overflow(extents.size(), type.bytes, &bytes)) {
    fail("the size of {} {} overflows: an array has fewer than 2^63 bytes", to_string(type), to_string(extents));
  }
  return bytes;
}

Memory allocate_everywhere(std::string_view call, const Mesh& mesh, Space space, Index bytes, Index max_bytes,
                           const std::string& label) {
  const Network& network = network_of(mesh);
  Memory memory;
  const bool checks_room = max_bytes >= min_bytes_to_check && (space == Space::host || !on_gpu);
  if (checks_room) network.all().compare_calls();
  network.all().agree(call, [&] {
    if (checks_room) expect_room(network.node(), bytes);
    memory = space == Space::device ? network.context().allocate(bytes, label) : Memory(space, bytes, label);
  });
  return memory;
}

Memory borrow_everywhere(std::string_view call, const Mesh& mesh, Index bytes, Index max_bytes) {
  const auto allocate_agreed = [&] {
    return allocate_everywhere(call, mesh, Space::device, bytes, max_bytes, "kshard::workspace");
  };
  if (on_gpu) return allocate_agreed();
  allocate_agreed();  // only to see that there is room; it touches no page
  return queue_of(mesh).borrow(Space::device, bytes);
}

AnyArray allocate(std::string_view call, const ElementType& type, const Dims& shape, const Sharding& sharding,
                  const Ghosts& ghosts, Zeroed zeroed, const AxisNames& names) {
  const ProfilingRegion region(call);
  const Mesh& mesh = sharding.mesh();
  network_of(mesh).enter(call, "of", type, shape, "as", sharding, "with", to_string(ghosts));
  Layout layout = in_call(call, [&] { return sharding.layout(shape); });
  const Ghosts widths = in_call(call, [&] { return ghosts.for_shard(layout, mesh.rank()); });
  const Index max_bytes = in_call(call, [&] {
    bytes_of(shape, type);
    return bytes_of(with_ghosts(layout.largest_shard(), ghosts.for_rank(shape.rank())), type);
  });
  const Dims owned = layout.box(mesh.rank()).shape();
  Memory memory = allocate_everywhere(call, mesh, Space::device, bytes_of(with_ghosts(owned, widths), type), max_bytes,
                                      "kshard::array");
  AnyArray array = wrap_memory(std::move(memory), type, sharding, std::move(layout), widths, names,
                               network_of(mesh).log().next_serial());

  if (zeroed == Zeroed::everything) clear(queue_of(mesh), array.state().storage);
  if (zeroed == Zeroed::ghosts) clear_ghosts(array);
  return array;
}

AnyArray allocate_like(std::string_view call, const AnyArray& model, const ElementType& type, Zeroed zeroed) {
  return allocate(call, type, model.shape(), model.sharding(), model.ghosts(), zeroed, model.names());
}

AnyArray borrow_like(std::string_view call, const AnyArray& model) {
  const ArrayState& state = model.state();
  const ElementType& type = model.element_type();
  const Index bytes = bytes_of(state.storage.extents, type);
  Memory memory = borrow_everywhere(call, model.mesh(), bytes, network_of(model.mesh()).all().largest(bytes));
  AnyArray array = wrap_memory(std::move(memory), type, state.sharding, state.layout, state.ghosts, state.names,
                               network_of(model.mesh()).log().next_serial());
  clear_ghosts(array);
  return array;
}

AnyArray borrow_array(const ElementType& type, const Dims& shape, const Sharding& sharding) {
  Layout layout = sharding.layout(shape);
  const Index bytes = bytes_of(layout.box(sharding.mesh().rank()).shape(), type);
  return wrap_memory(queue_of(sharding.mesh()).borrow(Space::device, bytes), type, sharding, std::move(layout), {});
}

AnyArray apart_from(const AnyArray& result, const AnyArray& operand) {
  const ArrayState& state = operand.state();
  if (!state.memory.overlaps(result.state().memory)) return operand;
  AnyArray copied =
      wrap_memory(workspace(Space::device, bytes_of(state.storage.extents, state.storage.type)), state.storage.type,
                  state.sharding, state.layout, state.ghosts, state.names, state.serial);
  copy(queue_of(operand), copied.state().storage, state.storage);
  return copied;
}

AnyArray clone(const AnyArray& array) {
  const ProfilingRegion region("clone");
  enter_call("clone", {&array});
  AnyArray result = allocate_like("clone", array, array.element_type(), Zeroed::nothing);
  copy(queue_of(array), result.state().storage, array.state().storage);
  return result;
}

}  // namespace kshard::detail
