#include "comm/cuda_support.hpp"
#include "platform/job.hpp"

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

}  // namespace

CudaSupport cuda_support_of(const MpiLibrary& library) {
  const auto active_if = [](bool is_active) { return is_active ? CudaSupport::active : CudaSupport::absent; };
  if (major_version(library.version, "CRAY MPICH")) return active_if(library.is_enabled_by_variable);
  if (library.query_gpu_support != nullptr) {
    constexpr int cuda = 0;  // MPIX_GPU_SUPPORT_CUDA
    int is_supported = 0;
    return active_if(library.query_gpu_support(cuda, &is_supported) == MPI_SUCCESS && is_supported != 0);
  }
  // Before MPICH 4, the other query fails an assertion.
  const bool may_ask = major_version(library.version, "MPICH Version").value_or(4) >= 4;
  if (!may_ask || library.query_cuda_support == nullptr || library.query_cuda_support() == 0) {
    return CudaSupport::absent;
  }
  // Before Open MPI 5, its answer is a constant of the build.
  return major_version(library.version, "Open MPI").value_or(5) >= 5 ? CudaSupport::active : CudaSupport::built_in;
}

CudaSupport own_cuda_support() {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(version, &length);
  return cuda_support_of({version, reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support")),
                          reinterpret_cast<int (*)(int, int*)>(dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")),
                          environment("MPICH_GPU_SUPPORT_ENABLED") == "1"});
}

}  // namespace kshard::detail
