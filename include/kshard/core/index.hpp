#pragma once

#include <kshard/vendor/compiler.hpp>

#include <cstdint>

namespace kshard {

/// Every extent, index and byte count.
using Index = std::int64_t;

/// The most axes that an array can have.
inline constexpr int max_rank = 5;

namespace detail {

/// `n / d` rounded up, for `n >= 0` and `d > 0`.
KSHARD_FUNCTION constexpr Index ceil_div(Index n, Index d) { return n / d + (n % d != 0 ? 1 : 0); }

/// The least multiple of `d` that is not below `n`.
KSHARD_FUNCTION constexpr Index round_up(Index n, Index d) { return ceil_div(n, d) * d; }

/// The exponent of the least power of two that is not below `n`.
constexpr int ceil_log2(Index n) {
  int exponent = 0;
  while (Index{1} << exponent < n) ++exponent;
  return exponent;
}

/// `i` modulo `n`, in [0, n) for a negative `i` too.
KSHARD_FUNCTION constexpr Index wrap(Index i, Index n) { return i % n < 0 ? i % n + n : i % n; }

}  // namespace detail
}  // namespace kshard
