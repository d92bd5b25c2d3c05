#pragma once

// Checks of the indices that kernels use. A kernel cannot throw, so a failure ends the job.

#include <kshard/config.hpp>
#include <kshard/core/compat.hpp>
#include <kshard/layout/dims.hpp>

#include <cstdio>

#if !defined(NDEBUG) || KSHARD_PROTECT_MEMORY
#define KSHARD_CHECKS_INDICES 1
#else
#define KSHARD_CHECKS_INDICES 0
#endif

namespace kshard::detail {

/// For a caller that has its own message for the wrong number of indices, which a second one would only bury.
template <int Rank, class... Indices>
KOKKOS_FORCEINLINE_FUNCTION Point<Rank> point_of([[maybe_unused]] Indices... indices) {
  if constexpr (sizeof...(Indices) == Rank) {
    return {static_cast<Index>(indices)...};
  } else {
    return {};
  }
}

/// Prints "kshard: <what> (1, 9) is outside [0, 4) x [0, 8): <advice>", and aborts.
[[noreturn]] void abort_outside(const char* what, const Index* index, const Index* lo, const Index* hi, int rank,
                                const char* advice);

/// `index` is a copy, so that the caller's can stay in registers.
template <int Rank>
KOKKOS_FUNCTION void abort_outside(const char* what, Point<Rank> index, Box<Rank> box, const char* advice) {
#if KSHARD_DEVICE_PASS
  for (int d = 0; d < Rank; ++d) {
    if (index[d] >= box.lo[d] && index[d] < box.hi[d]) continue;
    printf("kshard: %s %lld on axis %d is outside [%lld, %lld): %s\n", what, static_cast<long long>(index[d]), d,
           static_cast<long long>(box.lo[d]), static_cast<long long>(box.hi[d]), advice);
  }
  Kokkos::abort("kshard: an index is out of bounds");
#else
  abort_outside(what, index.values, box.lo.values, box.hi.values, Rank, advice);
#endif
}

}  // namespace kshard::detail
