#include "array/callback.hpp"
#include "array/storage.hpp"
#include "core/fail.hpp"
#include "core/protection.hpp"
#include "core/strided.hpp"

#include <kshard/array/create.hpp>

namespace kshard::detail {

constexpr std::string_view rule_for_callbacks = "The callback must set every cell, to the same value for the same box";

void fill_by_callback(const AnyArray& array, const ValueBits& bits, FunctionRef<void()> fill) {
  CallbackGuard(array.mesh(), "from_callback").run(fill);
  expect_equal_replicas("from_callback", array, bits, rule_for_callbacks);
}

void fill_by_host_callback(const AnyArray& array, const ValueBits& bits,
                           FunctionRef<void(const Strided&, const Owner&)> fill) {
  constexpr std::string_view call = "from_host_callback";
  const CallbackGuard guard(array.mesh(), std::string(call));
  const Strided& cells = array.state().interior;
  Queue& queue = queue_of(array);
  if (!queue.tuning().gpu_kernels) {
    const DeviceAccess access(&queue);
    guard.run([&] { fill(cells, array.state().memory.owner()); });
  } else {
    const Memory memory =
        allocate_everywhere(call, array.mesh(), Space::host, bytes_of(cells.extents, cells.type),
                            bytes_of(array.layout().largest_shard(), cells.type), "kshard::host_shard");
    const Strided on_host = dense(memory.data(), Space::host, cells.type, cells.extents);
    guard.run([&] { fill(on_host, memory.owner()); });
    copy(queue, cells, on_host);
  }
  expect_equal_replicas(call, array, bits, rule_for_callbacks);
}

void enter_full(const Mesh& mesh, const ElementType& type, const void* value) {
  network_of(mesh).enter("full (fill takes a rank's own value)", "with", Elements{type, value, 1});
}

Dims one_per_block(const Mesh& mesh, int rank) {
  const int axes = static_cast<int>(mesh.grid().axes().size());
  if (axes > rank) fail("device_arange: mesh {} has {} axes; call device_arange<int, {}>", to_string(mesh), axes, axes);
  Dims shape;
  for (int d = 0; d < rank; ++d) shape.push_back(d < axes ? mesh.grid().size(d) : 1);
  return shape;
}

}  // namespace kshard::detail
