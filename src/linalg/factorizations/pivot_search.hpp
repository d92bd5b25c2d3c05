#pragma once

#include "linalg/distribution/cyclic_matrix.hpp"

namespace kshard::detail {

/// Collective. LU of a panel of `a` with partial pivoting, by all the ranks that have rows of it, in the order of
/// `queue`. Each of those has the diagonal block in `top`, and its own rows of the rest in `below`, and gets the pivots
/// that `getrf` would give.
std::vector<int> factor_together(Queue& queue, const CyclicMatrix& a, const Patch& top, const Patch& below);

}  // namespace kshard::detail
