#pragma once

#include <kshard/comm/mesh.hpp>
#include <kshard/core/detail/function_ref.hpp>

#include <cstring>

namespace kshard::detail {

/// Combines one value of `bytes` from each rank, in order of rank. `combine(earlier, later)` leaves its result in
/// `later`.
void all_reduce_bytes(const Mesh& mesh, void* value, Index bytes, FunctionRef<void(const void*, void*)> combine);

/// Collective: one message per step, however many numbers the value holds.
template <class Op>
typename Op::Value all_reduce(const Mesh& mesh, const Op& op, typename Op::Value value) {
  all_reduce_bytes(mesh, &value, sizeof value, [&](const void* earlier, void* later) {
    // MPI's buffers need not be aligned for the type.
    typename Op::Value operands[2] = {op.identity, op.identity};
    std::memcpy(static_cast<void*>(operands), earlier, sizeof value);
    std::memcpy(static_cast<void*>(operands + 1), later, sizeof value);
    operands[1] = op.combine(operands[0], operands[1]);
    std::memcpy(later, operands + 1, sizeof value);
  });
  return value;
}

}  // namespace kshard::detail
