#pragma once

#include "linalg/conditioning/scaling.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"

namespace kshard::detail {

/// A matrix as a product of the triangles of `factors`, whose row `i` is row `permutation[i]` of the matrix, if there
/// is a permutation.
struct TriangularSystem {
  const CyclicMatrix& factors;
  std::vector<Triangular> triangles;
  const std::vector<Index>* permutation = nullptr;
};

/// Collective: solves for the vector or matrix `x`, whatever comes of it.
void substitute_in_place(const TriangularSystem& system, const AnyArray& x);

/// Collective, for a matrix that had `scaling` when it was factored. `x` may be `b`. Throws if `b` is not finite, or
/// `x` would not be.
void substitute(const char* call, const TriangularSystem& system, const std::optional<Scaling>& scaling,
                const AnyArray& x, const AnyArray& b);

}  // namespace kshard::detail
