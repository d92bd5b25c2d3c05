#pragma once

// Whether MPI may be given GPU memory. Each library tells in its own way, and some abort when asked in another.

#include <string>
#include <string_view>

namespace kshard::detail {

/// What there is to ask. A function that the library lacks is null.
struct MpiLibrary {
  std::string_view version;                       ///< From `MPI_Get_library_version`.
  int (*query_cuda_support)() = nullptr;          ///< `MPIX_Query_cuda_support`.
  int (*query_gpu_support)(int, int*) = nullptr;  ///< MPICH's `MPIX_GPU_query_support`.
  bool is_enabled_by_variable = false;            ///< Cray's MPICH_GPU_SUPPORT_ENABLED=1.
};

struct CudaSupport {
  bool is_confirmed = false;  ///< Enough for `gpu_aware` to be the default.
  std::string obstacles{};    ///< Each condition that fails, and how to meet it. With none, a user may ask for it.
};

/// `allocates_async` says that Kokkos takes device memory from `cudaMallocAsync`.
CudaSupport cuda_support_of(const MpiLibrary& library, bool allocates_async);

/// That of this build, with the library which is running.
CudaSupport own_cuda_support();

}  // namespace kshard::detail
