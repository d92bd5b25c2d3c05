#include "comm/settings.hpp"
#include "core/context.hpp"
#include "platform/job.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <charconv>

namespace kshard::detail {
namespace {

constexpr std::string_view transport_names[] = {"fastest", "mpi", "shared_memory", "staged", "gpu_aware"};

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

CudaSupport own_cuda_support() {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(version, &length);
  return cuda_support_of({version, reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support")),
                          reinterpret_cast<int (*)(int, int*)>(dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")),
                          environment("MPICH_GPU_SUPPORT_ENABLED") == "1"},
                         pools_device_memory);
}

std::optional<Index> number_in(const char* variable) {
  const std::optional<std::string_view> text = environment(variable);
  if (!text) return std::nullopt;
  Index value = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), value);
  if (error != std::errc() || end != text->data() + text->size() || value < 0) {
    fail("{} must be a whole number, not '{}'", variable, *text);
  }
  return value;
}

Transport transport_in_environment() {
  const std::string_view name = environment("KSHARD_TRANSPORT").value_or("fastest");
  const auto* const found = std::find(std::begin(transport_names), std::end(transport_names), name);
  if (found == std::end(transport_names)) {
    fail("KSHARD_TRANSPORT must be one of {}, not '{}'", fmt::join(transport_names, ", "), name);
  }
  return static_cast<Transport>(found - std::begin(transport_names));
}

Transport choose_transport(Transport wanted, const Abilities& can) {
  if (wanted == Transport::fastest) {
    if (!can.has_gpu_kernels) return Transport::shared_memory;
    return can.has_gpu && can.mpi_reads_gpu_memory ? Transport::gpu_aware : Transport::staged;
  }
  if (!can.has_gpu || wanted == Transport::staged) return wanted;
  if (wanted != Transport::gpu_aware) {
    fail(ErrorCode::unsupported, "transport {} cannot reach GPU memory; use staged or gpu_aware", to_string(wanted));
  }
  if (can.gpu_aware_obstacles.empty()) return wanted;
  fail(ErrorCode::unsupported, "transport gpu_aware cannot be had. {} Or use staged.", can.gpu_aware_obstacles);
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

Abilities own_abilities() {
  const CudaSupport support = on_gpu ? own_cuda_support() : CudaSupport();
  const bool as_gpu = Kokkos::is_initialized() ? Context::on_default_instance()->tuning().gpu_kernels : is_asynchronous;
  return {on_gpu, as_gpu, support.is_confirmed, support.obstacles};
}

Settings resolve(const MeshOptions& options, const Abilities& abilities) {
  Settings settings;
  settings.transport = choose_transport(
      options.transport == Transport::fastest ? transport_in_environment() : options.transport, abilities);

  // A host's message should stay in cache between packing and sending. A GPU's should outlast a launch and a fence.
  constexpr Index mebibyte = Index{1} << 20;
  const Index usual = settings.transport == Transport::gpu_aware ? 64 * mebibyte
                      : settings.transport == Transport::staged  ? 8 * mebibyte
                                                                 : mebibyte;
  const Index bytes =
      options.message_bytes == automatic ? number_in("KSHARD_MESSAGE_BYTES").value_or(usual) : options.message_bytes;
  if (bytes < 16 || bytes > 1024 * mebibyte) fail("the largest message must be from 16 to 2^30 bytes, not {}", bytes);
  settings.message_bytes = bytes / 16 * 16;  // so that no number is split

  if (number_in("KSHARD_CHECK").value_or(0) != 0) {
    settings.check_seconds = static_cast<double>(number_in("KSHARD_CHECK_SECONDS").value_or(300));
  }
  return settings;
}

}  // namespace kshard::detail

std::string kshard::to_string(Transport transport) {
  return std::string(detail::transport_names[static_cast<int>(transport)]);
}
