#pragma once

// The dense decompositions, for finite matrices without names. All are collective, and their values are on the host.

#include "linalg/local/submatrix.hpp"
#include "linalg/matrices.hpp"

namespace kshard::detail {

/// Throws unless this build can find the eigenpairs of a matrix in this layout.
void expect_eigensolver(const char* call, const Layout& layout);

struct Pairs {
  std::vector<double> values;  ///< Rising.
  AnyArray vectors;            ///< As columns, if they are wanted.
};

/// Of a Hermitian matrix within the safe range, which it destroys. The vectors are cut as it is.
Pairs eigenpairs(const char* call, const AnyArray& a, Span wanted, bool wants_vectors, const FactorOptions& options);

/// The same by ELPA, in a build that has it, for an order above the sides of the grid.
Pairs pairs_by_elpa(const char* call, const AnyArray& a, Span wanted, bool wants_vectors, const FactorOptions& options);

struct Triplets {
  AnyArray u;
  std::vector<double> values;  ///< Falling, and in units of 2^`exponent`.
  AnyArray vh;
  int exponent = 0;
};

/// `u` and `vh` are cut as `a` is, or as `sharding_of_square` says. With `replicates_square` the square one is
/// replicated whatever its size, and no eigensolver for a cut matrix is needed.
Triplets singular_triplets(const char* call, const AnyArray& a, bool wants_vectors, const FactorOptions& options,
                           bool replicates_square = false);

/// Gives each row of `vh` its standard phase, and each column of `u` the one that keeps their product.
void standardize_phases(const AnyArray& u, const AnyArray& vh);

/// `a = u h`, both cut as `a` is.
struct PolarFactors {
  AnyArray u;
  AnyArray h;
};

/// By QDWH, of a square matrix within the safe range that is not empty.
PolarFactors polar_factors(const char* call, const AnyArray& a, const FactorOptions& options);

}  // namespace kshard::detail
