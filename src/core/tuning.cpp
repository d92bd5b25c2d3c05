#include "core/device.hpp"

#include <kshard/core/detail/tuning.hpp>

namespace kshard::detail {

Tuning::Tuning(const ExecutionSpace& instance, bool as_gpu) : gpu_kernels(as_gpu) {
  // Kernels and memory
  host_threads = host_instance_of(instance).concurrency();
  if (on_gpu) resident_threads = instance.concurrency();
  memory_bytes = device::memory_bytes(instance);
  array_pool_bytes = as_gpu ? memory_bytes / 16 : 0;
#if defined(__x86_64__) && !defined(__CUDACC__)
  interleaves_reads = !__builtin_cpu_is("amd") || !__builtin_cpu_supports("avx512f");  // not so since Zen 4
#else
  interleaves_reads = true;
#endif

  // Linear algebra

  // Fourier transforms

  // Particles

  // Files
}

}  // namespace kshard::detail
