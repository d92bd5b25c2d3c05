#pragma once

// Stores that go past a CPU's cache, which saves reading their target from memory first. Where the processor has none
// they are plain ones. A thread that has made some must call `finish_stores`.

#include "core/copier.hpp"

#include <cstring>

#if KSHARD_X86
#include <emmintrin.h>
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
  constexpr Index ahead = 32 * cache_line;  // between such stores, Zen 5 by itself fetches too late
  for (Index line = head; line < end; line += cache_line) {
    if (line + ahead < end) __builtin_prefetch(from + line + ahead);
    stream_line(to + line, from + line);
  }
  std::memcpy(to + end, from + end, static_cast<std::size_t>(bytes - end));
}

inline void finish_stores() {
#if KSHARD_X86
  _mm_sfence();
#endif
}

}  // namespace kshard::detail
