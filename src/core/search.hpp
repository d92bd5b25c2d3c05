#pragma once

#include <kshard/core/compat.hpp>

namespace kshard::detail {

/// The first `i` in [0, count) at which `is_below(i)` is false, where it is true for all before and none after.
template <class Predicate>
KOKKOS_FORCEINLINE_FUNCTION Index partition_point(Index count, const Predicate& is_below) {
  Index first = 0;
  while (first < count) {
    const Index middle = (first + count) / 2;
    if (is_below(middle)) {
      first = middle + 1;
    } else {
      count = middle;
    }
  }
  return first;
}

}  // namespace kshard::detail
