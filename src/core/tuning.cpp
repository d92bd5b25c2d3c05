#include "vendor/device.hpp"

#include <kshard/core/detail/tuning.hpp>

namespace kshard::detail {

Tuning::Tuning(const ExecutionSpace& instance, bool as_gpu) : gpu_kernels(as_gpu) {
  // Kernels and memory
  host_threads = host_instance_of(instance).concurrency();
  if (on_gpu) resident_threads = instance.concurrency();
  memory_bytes = device::memory_bytes(instance);
  array_pool_bytes = as_gpu ? memory_bytes / 16 : 0;
#if KSHARD_X86
  interleaves_reads = !__builtin_cpu_is("amd") || !__builtin_cpu_supports("avx512f");  // not so since Zen 4
#else
  interleaves_reads = true;
#endif

  // Linear algebra
  has_lapack = has_device_lapack;
  factor_block = as_gpu && has_lapack ? 1024 : 256;
  max_unblocked_order = as_gpu && has_lapack ? 1 << 15 : 0;  // cuSOLVER counts its workspace in `int`
  // A search among GPUs makes the host wait twice for each column.
  max_gathered_rows = as_gpu ? (on_gpu ? 1 << 17 : 8) : 0;
  factors_beside_update = as_gpu;
  blocks_for_cache = !as_gpu;
  rows_between_polls = as_gpu ? Index{1} << 40 : 512;  // fewer would have BLAS pack the other operand too often
  line_sum_terms = as_gpu ? 1 << 24 : 1 << 16;

  // Pipelined transposes
  chunk_bytes = as_gpu ? 64 << 20 : 256 << 10;
  chunk_message_bytes = as_gpu ? 1 << 20 : 32 << 10;
  cached_shard_bytes = as_gpu ? 0 : 8 << 20;
  min_chunks = as_gpu ? 8 : 1;        // then all but an eighth of the transforms and copies run beside messages
  chunks_in_flight = as_gpu ? 2 : 1;  // one is copied to the host while the other is sent
  chunks_fit_cache = !as_gpu;

  // Particles
  defers_owner_checks = as_gpu;
}

}  // namespace kshard::detail
