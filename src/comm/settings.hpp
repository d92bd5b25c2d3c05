#pragma once

#include <kshard/comm/transport.hpp>

#include <optional>
#include <string_view>

namespace kshard::detail {

// Whether MPI may be given GPU memory. Each library tells in its own way, and some abort when asked in another.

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

/// What the build and the MPI library allow.
struct Abilities {
  bool has_gpu = false;
  bool has_gpu_kernels = false;
  bool mpi_reads_gpu_memory = false;
  std::string gpu_aware_obstacles{};  ///< With none, a user may ask for `gpu_aware` although MPI does not confirm it.
};

Abilities own_abilities();

/// `MeshOptions` with the environment read and nothing left automatic.
struct Settings {
  Transport transport = Transport::mpi;
  Index message_bytes = 0;
  std::optional<double> check_seconds;  ///< Set by KSHARD_CHECK.
};

/// Throws if an option or a variable is malformed, or asks for what cannot be had.
Settings resolve(const MeshOptions& options, const Abilities& abilities);

}  // namespace kshard::detail
