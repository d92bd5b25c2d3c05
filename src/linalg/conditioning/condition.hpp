#pragma once

// Estimates of condition numbers in the one-norm. Everything here but the last is collective.

#include "linalg/factorizations/factorization.hpp"

namespace kshard::detail {

/// Replaces a vector by its product with a square matrix, which is `plain` or `adjoint`.
using InPlaceProduct = FunctionRef<void(const AnyArray& x, Form form)>;

/// A lower bound of a matrix's one-norm, seldom under a third of it, from at most 10 products. It is infinite if one of
/// them overflows. `x` is workspace.
double estimate_one_norm(const AnyArray& x, InPlaceProduct multiply);

/// Of the scaled matrix that `lu` holds the factors of. It is infinite if one of the pivots is of no use.
double condition_of_lu(const Factorization& lu, const AnyArray& a, const Scaling& scaling);

/// Of the matrix scaled to a diagonal of ones; or an upper bound, where that already shows it not to be singular.
double condition_of_cholesky(const Factorization& cholesky, const AnyArray& diagonal);

/// Throws a `PivotError` if no digit of a solution could be trusted.
void expect_well_conditioned(const char* call, double condition, const Factorization& factorization);

}  // namespace kshard::detail
