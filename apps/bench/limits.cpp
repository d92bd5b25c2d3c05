#include "bench/limits.hpp"

#include <Kokkos_Core.hpp>

#include <cstring>

namespace kshard::bench {
namespace {

/// Calls `f(begin, end)` on each host thread.
template <class F>
void share_among_threads(Index count, const F& f) {
  const Index threads = Kokkos::DefaultHostExecutionSpace().concurrency();
  Kokkos::parallel_for("limit",
                       Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::IndexType<Index>>(0, threads),
                       [&](Index thread) { f(count * thread / threads, count * (thread + 1) / threads); });
}

/// One core reads fastest from several places at once.
#if defined(__x86_64__) && !defined(__CUDACC__)
__attribute__((target_clones("avx2", "default")))
#endif
std::uint64_t
read_four(const std::uint64_t* const (&from)[4], Index count) {
  std::uint64_t bits = 0;
  for (Index i = 0; i < count; ++i) bits ^= from[0][i] ^ from[1][i] ^ from[2][i] ^ from[3][i];
  return bits;
}

}  // namespace

std::uint64_t read_memory(const std::vector<const void*>& arrays, Index bytes) {
  std::uint64_t bits = 0;
  const Index quarter = bytes / 32;
  for (const void* array : arrays) {
    share_among_threads(quarter, [&](Index begin, Index end) {
      const auto* const first = static_cast<const std::uint64_t*>(array) + begin;
      __atomic_fetch_xor(&bits,
                         read_four({first, first + quarter, first + 2 * quarter, first + 3 * quarter}, end - begin),
                         __ATOMIC_RELAXED);
    });
  }
  return bits;
}

void copy_memory(void* target, const void* source, Index bytes) {
  share_among_threads(bytes, [&](Index begin, Index end) {
    std::memcpy(static_cast<char*>(target) + begin, static_cast<const char*>(source) + begin,
                static_cast<std::size_t>(end - begin));
  });
}

}  // namespace kshard::bench
