#pragma once

#include <kshard/core/detail/strided.hpp>

#include <limits>

namespace kshard::detail {

/// On one rank, in device memory: `y = a x` if `summed_dim` is 1, and `y = x a` if it is 0. The vectors and the rows
/// of `a` are contiguous. BLAS counts in `int`, so a matrix goes in panels of at most `most` rows and columns.
void gemv(const Strided& y, const Strided& a, const Strided& x, int summed_dim,
          Index most = std::numeric_limits<int>::max() / 2);

}  // namespace kshard::detail
