#pragma once

// Scaling of a matrix's rows and columns by powers of two, which rounds nothing. Everything here is collective.

#include "linalg/distribution/patch.hpp"

namespace kshard::detail {

/// Multiplies element (i, j) by 2^(rows[i] + columns[j]). A factor may thus lie outside the range of the elements.
/// The exponents are vectors of whole doubles, on any shardings. A shallow handle.
struct Scaling {
  AnyArray rows;
  AnyArray columns;
};

/// The sum of the terms in each row (0) or column (1), on workspace from the pool. `make_terms` sets its first argument
/// to a double for each element in some rows of this rank's shard.
AnyArray line_sums(const AnyArray& a, int dim, FunctionRef<void(const Strided&, Span)> make_terms);

/// Zeros, for the rows (0) or the columns (1) of a matrix.
AnyArray zero_exponents(const AnyArray& a, int dim);

AnyArray negated(const AnyArray& exponents);
void add_and_floor(const AnyArray& exponents, double offset);

/// The exponents that bring the sum of the magnitudes in each row (0) or column (1) of a finite matrix just below
/// 2^`target`, once the other dimension is scaled by `others`, if there are any.
AnyArray normalizing_exponents(const AnyArray& a, int dim, const std::optional<AnyArray>& others = {}, int target = 0);

/// Exponents for the columns which, with some for the rows, bring the elements that are not zero nearest to 1 in the
/// least squares of their logarithms (Curtis and Reid). The outcome does not depend on how `a` was scaled.
AnyArray geometric_column_exponents(const AnyArray& a);

/// The two matrices are cut alike, and may be the same.
void scale_into(const AnyArray& target, const AnyArray& source, const Scaling& scaling);

/// For a patch that spans the whole matrix.
void scale_patch(const Patch& patch, const Scaling& scaling);

/// That of the scaled matrix, which is not formed.
double scaled_one_norm(const AnyArray& a, const Scaling& scaling);

/// The logarithm of what the scaling multiplies a determinant by.
double log_determinant_of(const Scaling& scaling);

/// The largest exponent less the smallest.
double spread_of(const AnyArray& exponents);

/// The bits to keep free at each end of a type's range: for a condition number, and for long sums.
int headroom(const ElementType& type);

/// Magnitudes from 2^-`safe_exponent` to 2^`safe_exponent` leave that room.
int safe_exponent(const ElementType& type);

}  // namespace kshard::detail
