#include "comm/mesh_state.hpp"

#include <kshard/comm/detail/all_reduce.hpp>

namespace kshard::detail {
namespace {

/// MPI's callback takes no argument of the user's. One thread calls kshard, and one reduction runs at a time.
struct {
  const FunctionRef<void(const void*, void*)>* combine = nullptr;
  Index bytes = 0;
} current_reduction;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void combine_values(void* earlier, void* later, int* count, MPI_Datatype* /*type*/) {
  for (Index at = 0; at < *count * current_reduction.bytes; at += current_reduction.bytes) {
    (*current_reduction.combine)(static_cast<std::byte*>(earlier) + at, static_cast<std::byte*>(later) + at);
  }
}

}  // namespace

void all_reduce_bytes(const Mesh& mesh, void* value, Index bytes, FunctionRef<void(const void*, void*)> combine) {
  if (mesh.size() == 1) return;
  current_reduction = {&combine, bytes};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(combine_values, /*commute=*/0, &op);
  call_and_wait(MPI_Iallreduce, MPI_IN_PLACE, value, 1, type, op, network_of(mesh).all().comm());
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  current_reduction = {};
}

}  // namespace kshard::detail
