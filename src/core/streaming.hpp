#pragma once

// Stores that go past a CPU's cache, which saves reading their target from memory first. Where the processor has none
// they are plain ones. A thread that has made some must call `finish_stores`.

#include "core/copier.hpp"

#include <cstring>

#if KSHARD_X86
#include <immintrin.h>
#endif

namespace kshard::detail {

/// The target is a whole cache line.
inline void stream_line(void* target, const void* source) {
#if KSHARD_X86
  for (int i = 0; i < 4; ++i) {
    _mm_stream_si128(static_cast<__m128i*>(target) + i, _mm_loadu_si128(static_cast<const __m128i*>(source) + i));
  }
#else
  std::memcpy(target, source, cache_line);
#endif
}

/// The target is `bytes` of whole cache lines.
inline void stream_lines(std::byte* target, const std::byte* source, Index bytes) {
  const auto fetch_ahead = [=](Index at) {
    constexpr Index ahead = 32 * cache_line;  // between such stores, Zen 5 by itself fetches too late
    if (at + ahead < bytes) __builtin_prefetch(source + at + ahead);
  };
#if KSHARD_X86
  const auto in_whole_lines = [&]() __attribute__((target("avx512f"))) {
    for (Index at = 0; at < bytes; at += cache_line) {
      fetch_ahead(at);
      _mm512_stream_si512(reinterpret_cast<__m512i*>(target + at), _mm512_loadu_si512(source + at));
    }
  };
  if (__builtin_cpu_supports("avx512f")) return in_whole_lines();
#endif
  for (Index at = 0; at < bytes; at += cache_line) {
    fetch_ahead(at);
    stream_line(target + at, source + at);
  }
}

inline Index bytes_to_next_line(const void* address) {
  return wrap(-reinterpret_cast<std::intptr_t>(address), cache_line);
}

/// A `memcpy`, which for `Action::stream` streams all but short runs.
inline void store_run(Action action, void* target, const void* source, Index bytes) {
  if (KSHARD_X86 == 0 || action != Action::stream || bytes < 16 * cache_line) {
    std::memcpy(target, source, static_cast<std::size_t>(bytes));
    return;
  }
  auto* const to = static_cast<std::byte*>(target);
  const auto* const from = static_cast<const std::byte*>(source);
  const Index head = bytes_to_next_line(to);
  const Index end = head + (bytes - head) / cache_line * cache_line;
  std::memcpy(to, from, static_cast<std::size_t>(head));
  stream_lines(to + head, from + head, end - head);
  std::memcpy(to + end, from + end, static_cast<std::size_t>(bytes - end));
}

inline void finish_stores() {
#if KSHARD_X86
  _mm_sfence();
#endif
}

}  // namespace kshard::detail
