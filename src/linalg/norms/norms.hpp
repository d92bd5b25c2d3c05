#pragma once

#include "linalg/local/submatrix.hpp"

#include <kshard/linalg/norm.hpp>

namespace kshard::detail {

/// Sets `terms` to a double for each element in some rows of this rank's shard.
using TermsOfRows = FunctionRef<void(const Strided& terms, Span rows)>;

/// Collective: the sum of the terms in each row (0) or column (1), on workspace from the pool.
AnyArray line_sums(const AnyArray& a, int dim, TermsOfRows make_terms);

/// Collective: the largest singular value of a finite matrix, given the largest magnitude in it, which is not zero.
double spectral_norm(const AnyArray& a, double largest);

}  // namespace kshard::detail
