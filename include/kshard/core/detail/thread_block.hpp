#pragma once

// Kernels whose threads share scratch memory. A kernel is a series of calls to `block.for_each_thread(f)`, each of
// which ends in a barrier. So a CPU can run the very threads of a GPU one after another, where Kokkos would give it
// teams of one.

#include <kshard/core/detail/threads.hpp>
#include <kshard/vendor/intrinsics.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

namespace kshard::detail {

inline constexpr int block_threads = 256;
inline constexpr int max_scratch_bytes = 36 << 10;
inline constexpr int scratch_alignment = 16;

/// A Kokkos team of `block_threads`.
template <class Member>
struct DeviceBlock {
  const Member& member;
  void* memory;

  KOKKOS_FORCEINLINE_FUNCTION unsigned index() const { return static_cast<unsigned>(member.league_rank()); }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* scratch() const {
    return static_cast<T*>(memory);
  }

  /// Adds atomically in scratch memory, and returns what was there.
  KOKKOS_FORCEINLINE_FUNCTION static unsigned fetch_add(unsigned* counter, unsigned amount) {
    return fetch_add_in_scratch(counter, amount);
  }

  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_thread(const F& f) const {
    f(static_cast<unsigned>(member.team_rank()));
    member.team_barrier();
  }
};

struct HostBlock {
  unsigned number;
  void* memory;

  unsigned index() const { return number; }

  template <class T>
  T* scratch() const {
    return static_cast<T*>(memory);
  }

  static unsigned fetch_add(unsigned* counter, unsigned amount) { return std::exchange(*counter, *counter + amount); }

  /// Odd blocks go backwards, so that a kernel which depends on the order of its threads gives a wrong result.
  template <class F>
  void for_each_thread(const F& f) const {
    for (unsigned turn = 0; turn < block_threads; ++turn) f(number % 2 == 0 ? turn : block_threads - 1 - turn);
  }
};

template <class Kernel>
struct RunBlock {
  Kernel kernel;
  int scratch_bytes;

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Member& member) const {
    kernel(DeviceBlock<Member>{member, scratch_of(member, scratch_bytes)});
  }
};

template <class Kernel>
void run_blocks(const void* kernel, Index begin, Index end, Index scratch_bytes) {
  const Kernel local = untracked_copy(*static_cast<const Kernel*>(kernel));
  alignas(scratch_alignment) std::byte memory[max_scratch_bytes];
  // At the end of the buffer, where a sanitizer sees an overrun.
  std::byte* const scratch = memory + (max_scratch_bytes - round_up(scratch_bytes, scratch_alignment));
  for (Index block = begin; block < end; ++block) {
    std::memset(scratch, 0xA5, static_cast<std::size_t>(scratch_bytes));
    local(HostBlock{static_cast<unsigned>(block), scratch});
  }
}

/// Queues `kernel(block)` for fewer than 2^31 blocks, each with scratch memory that is not initialised.
template <class Kernel>
void launch_blocks(Queue& queue, const std::string& label, Index blocks, Index scratch_bytes, const Kernel& kernel) {
  if (blocks == 0) return;
  if constexpr (on_gpu) {
    Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<block_threads>> policy(
        queue.instance(), static_cast<int>(blocks), block_threads);
    policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<ScratchSize>(scratch_bytes + scratch_alignment)));
    Kokkos::parallel_for(label, by_argument(policy), RunBlock<Kernel>{kernel, static_cast<int>(scratch_bytes)});
  } else {
    queue.launch_on_host(label, blocks, {&kernel, sizeof kernel, run_blocks<Kernel>, scratch_bytes});
  }
}

/// How many blocks should share the work of so many threads, where each block ends with a result to store. A few waves
/// of them keep the device full until nearly the end.
inline Index blocks_for_reduction(const Tuning& tuning, Index threads) {
  if (threads <= Index{4} * block_threads) return 1;
  return std::min(ceil_div(threads, block_threads), ceil_div(4 * tuning.resident_threads, block_threads));
}

}  // namespace kshard::detail
