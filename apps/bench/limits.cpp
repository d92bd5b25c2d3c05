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

template <int Streams>
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t read_in_streams(const std::uint64_t* words, Index count) {
  const Index apart = count / Streams;
  std::uint64_t bits = 0;
  for (Index i = 0; i < apart; ++i) {
    for (int stream = 0; stream < Streams; ++stream) bits ^= words[stream * apart + i];
  }
  for (Index i = Streams * apart; i < count; ++i) bits ^= words[i];
  return bits;
}

#if KSHARD_X86
__attribute__((target_clones("avx2", "default")))
#endif
std::uint64_t
read_words(const std::uint64_t* words, Index count, int streams) {
  if (streams == 1) return read_in_streams<1>(words, count);
  return streams == 3 ? read_in_streams<3>(words, count) : read_in_streams<4>(words, count);
}

std::uint64_t read_memory(const std::vector<const void*>& arrays, Index bytes, int streams) {
  std::uint64_t bits = 0;
  for (const void* array : arrays) {
    share_among_threads(bytes / 8, [&](Index begin, Index end) {
      __atomic_fetch_xor(&bits, read_words(static_cast<const std::uint64_t*>(array) + begin, end - begin, streams),
                         __ATOMIC_RELAXED);
    });
  }
  return bits;
}

}  // namespace

void enter_read_limits(Benchmark& benchmark, const std::vector<const void*>& shards, Index bytes) {
  if (!benchmark.has_host_peers()) return;
  const std::uint64_t bits = read_memory(shards, bytes, 1);
  for (const int streams : {1, 3, 4}) {
    const auto read = [shards, bytes, streams] { return read_memory(shards, bytes, streams); };
    benchmark.enter(fmt::format("reading in {} stream{}", streams, streams > 1 ? "s" : ""), Role::limit, read,
                    [&] { return read() == bits; });
  }
}

void copy_memory(void* target, const void* source, Index bytes) {
  share_among_threads(bytes, [&](Index begin, Index end) {
    std::memcpy(static_cast<char*>(target) + begin, static_cast<const char*>(source) + begin,
                static_cast<std::size_t>(end - begin));
  });
}

}  // namespace kshard::bench
