#pragma once

#include "linalg/conditioning/scaling.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"

namespace kshard::detail {

struct Factorization {
  bool is_lu() const { return !diagonal; }

  CyclicMatrix factors;  ///< `l` below the diagonal, and for `lu` also `u` above it.
  Sharding sharding;     ///< That of the matrix.
  Diagonal pivots;
  double log_determinant;
  Number determinant_sign = 1;

  // These two are for `lu`.
  std::vector<Index> permutation = {};
  std::optional<Scaling> scaling = {};  ///< What the matrix was scaled by before it was factored.

  std::optional<AnyArray> diagonal = {};  ///< Of the matrix, for `cholesky`, whose first solve estimates the condition.
  mutable std::optional<double> condition = {};  ///< In the one-norm, of the equilibrated matrix.
};

/// Collective. For a finite square matrix, whose pivots it does not judge.
Factorization factor_lu(const char* call, const AnyArray& a, const FactorOptions& options,
                        const std::optional<Scaling>& scaling = {});

/// Throws a `PivotError` unless a solve can divide by all the pivots.
void expect_pivots_in_range(const char* call, const Factorization& lu);

/// Collective: one of the stored factors as an array.
AnyArray triangle_of(const char* call, const Factorization& factorization, Triangle triangle, const Sharding& sharding);

/// Throws a `PivotError` if no digit of a solution could be trusted. Collective while the condition is unknown.
void expect_well_conditioned(const char* call, const Factorization& factorization);

/// Collective: that of the inverse of the factors' product, by `estimate_one_norm`.
double inverse_one_norm(const Factorization& lu);

/// Collective: a lower bound of a square matrix's one-norm, seldom under a third of it, from at most 10 products; or
/// infinity if one overflows. `multiply` replaces the workspace `x` by its product with the matrix or its adjoint.
double estimate_one_norm(const AnyArray& x, FunctionRef<void(const AnyArray&, Form)> multiply);

}  // namespace kshard::detail
