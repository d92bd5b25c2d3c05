#include "comm/mesh_state.hpp"

#include <kshard/comm/detail/all_reduce.hpp>

namespace kshard::detail {

void all_reduce_bytes(const Mesh& mesh, void* value, Index bytes, FunctionRef<void(const void*, void*)> combine) {
  network_of(mesh).all().all_reduce(value, bytes, combine);
}

}  // namespace kshard::detail
