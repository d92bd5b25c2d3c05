#pragma once

#include "linalg/local/submatrix.hpp"

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

/// The sharding of a vector that lies along the rows (0) or the columns (1) of a matrix.
inline Sharding sharding_along(const AnyArray& a, int dim) {
  return {a.mesh(), a.sharding().partition().select({dim})};
}

/// Sets `terms` to a double for each element in some rows of this rank's shard.
using TermsOfRows = FunctionRef<void(const Strided& terms, Span rows)>;

/// Collective: the sum of the terms in each row (0) or column (1), on workspace from the pool.
AnyArray line_sums(const AnyArray& a, int dim, TermsOfRows make_terms);

}  // namespace kshard::detail
