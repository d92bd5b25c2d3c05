#pragma once

#include <kshard/core/compat.hpp>

namespace kshard::detail {

/// All that kshard chooses by the kind of processor. They are run-time values, so that tests take a GPU's paths on a
/// CPU too. A CPU that stands in for a GPU claims to be a small one, so that small arrays take the paths of large ones.
struct Tuning {
  /// `as_gpu` is true on a GPU.
  Tuning(const ExecutionSpace& instance, bool as_gpu);

  /// Whether kernels are a GPU's, with a thread for each column of cells, or a CPU's, with a thread for many rows.
  bool gpu_kernels;

  // Kernels and memory
  int host_threads;
  Index resident_threads = 192;
  Index cells_per_launch = Index{1} << 30;  ///< So that a launch counts in 32 bits.
  Index memory_bytes;
  Index array_pool_bytes;  ///< How much memory of arrays that have died is kept for new ones.
  bool interleaves_reads;  ///< Whether a core reads fastest from several places at once.

  // Sorts
  int sort_fan_out = 64;  ///< Into how many groups each level of a sample sort divides its ranks.

  // Linear algebra
  bool has_lapack;             ///< For device memory. Without it the host factors panels, and products do the rest.
  Index factor_block;          ///< The widest default block of a factorisation: enough for gemm's full speed.
  Index max_unblocked_order;   ///< Up to which one rank leaves a whole factorisation to the vendor.
  Index max_gathered_rows;     ///< Up to which one rank factors a panel of LU, whose ranks otherwise search together.
  bool factors_beside_update;  ///< Whether the next panel is factored on the second queue.
  bool blocks_for_cache;       ///< Whether BLAS is given strips and small triangles that stay in a core's cache.
  Index rows_between_polls;    ///< Of a product, while a panel travels: MPI moves large messages only when called.
  Index line_sum_terms;        ///< How many terms of the sums of rows or columns are made at once.

  // Pipelined transposes
  Index chunk_bytes;  ///< How much is transformed before it is sent, for each host thread if `chunks_fit_cache`.
  Index chunk_message_bytes;  ///< A chunk grows until its part for each peer is this large.
  Index cached_shard_bytes;   ///< Up to which a shard stays in a CPU's outer cache, and its chunks are smaller.
  Index min_chunks;           ///< Of a shard that is sent, where those messages allow.
  int chunks_in_flight;       ///< How many chunks are in flight while the next is transformed: 1 or 2.
  bool chunks_fit_cache;      ///< Whether a chunk stays in cache. Otherwise each copy of it is a pass over memory.

  // Particles
  bool defers_owner_checks;  ///< Whether a paint or a read must not wait to learn that its particles were valid.
};

}  // namespace kshard::detail
