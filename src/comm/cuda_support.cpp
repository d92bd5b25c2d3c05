#include "comm/cuda_support.hpp"
#include "platform/job.hpp"

#include <kshard/core/compat.hpp>

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <charconv>

namespace kshard::detail {
namespace {

/// The first number after `name`, if the text has that.
std::optional<int> major_version(std::string_view text, std::string_view name) {
  const std::size_t place = text.find(name);
  if (place == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_of("0123456789", place), text.size()));
  int major = 0;
  std::from_chars(text.data(), text.data() + text.size(), major);
  return major;
}

/// Empty if the library says that it takes GPU memory.
std::string_view obstacle_in(const MpiLibrary& library) {
  if (major_version(library.version, "CRAY MPICH")) {
    if (library.is_enabled_by_variable) return {};
    return "Cray MPICH has GPU support turned off: set MPICH_GPU_SUPPORT_ENABLED=1, and link with a craype-accel "
           "module.";
  }
  if (library.query_gpu_support != nullptr) {
    constexpr int cuda = 0;  // MPIX_GPU_SUPPORT_CUDA
    int is_supported = 0;
    if (library.query_gpu_support(cuda, &is_supported) == MPI_SUCCESS && is_supported != 0) return {};
    return "MPICH reports no CUDA support: use one configured --with-cuda, and do not set MPIR_CVAR_ENABLE_GPU=0.";
  }
  // Before MPICH 4, the other query fails an assertion.
  if (library.query_cuda_support == nullptr || major_version(library.version, "MPICH Version").value_or(4) < 4) {
    return "This MPI cannot be asked for CUDA support: use Open MPI or MPICH 4, configured --with-cuda.";
  }
  return library.query_cuda_support() != 0 ? "" : "MPI reports no CUDA support: use one configured --with-cuda.";
}

}  // namespace

CudaSupport cuda_support_of(const MpiLibrary& library, bool allocates_async) {
  std::string obstacles(obstacle_in(library));
  if (allocates_async) {
    obstacles += obstacles.empty() ? "" : " ";
    obstacles +=
        "Kokkos allocates with cudaMallocAsync, whose memory MPI cannot share: build it with "
        "-DKokkos_ENABLE_IMPL_CUDA_MALLOC_ASYNC=OFF.";
  }
  // Before Open MPI 5, its answer is a constant of the build, and says nothing of this run's network layer.
  return {obstacles.empty() && major_version(library.version, "Open MPI").value_or(5) >= 5, obstacles};
}

CudaSupport own_cuda_support() {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(version, &length);
  return cuda_support_of({version, reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support")),
                          reinterpret_cast<int (*)(int, int*)>(dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")),
                          environment("MPICH_GPU_SUPPORT_ENABLED") == "1"},
                         pools_device_memory);
}

}  // namespace kshard::detail
