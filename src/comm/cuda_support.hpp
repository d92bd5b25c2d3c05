#pragma once

// Whether MPI may be given GPU memory. Each library tells in its own way, and some abort when asked in another.

#include <string_view>

namespace kshard::detail {

enum class CudaSupport {
  absent,
  built_in,  ///< Whether the network layer of this run has it too, nothing tells.
  active
};

/// What there is to ask. A function that the library lacks is null.
struct MpiLibrary {
  std::string_view version;                       ///< From `MPI_Get_library_version`.
  int (*query_cuda_support)() = nullptr;          ///< `MPIX_Query_cuda_support`.
  int (*query_gpu_support)(int, int*) = nullptr;  ///< MPICH's `MPIX_GPU_query_support`.
  bool is_enabled_by_variable = false;            ///< Cray's MPICH_GPU_SUPPORT_ENABLED=1.
};

CudaSupport cuda_support_of(const MpiLibrary& library);

/// That of the library which is running.
CudaSupport own_cuda_support();

}  // namespace kshard::detail
