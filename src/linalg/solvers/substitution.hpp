#pragma once

#include "linalg/conditioning/scaling.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"
#include "linalg/local/blas.hpp"

namespace kshard::detail {

/// Right-process sides, laid out for solving with the triangles of one matrix. Everything here is collective.
///
/// A few of them travel to the matrix, which stays where it is. Many stay, and the matrix travels in panels.
class RightSides {
 public:
  /// Row `i` is row `permutation[i]` of the vector or matrix `b`, or row `i` if there is no permutation.
  RightSides(const CyclicMatrix& matrix, const AnyArray& b, const std::vector<Index>& permutation = {});

  void solve(const Triangular& how);
  void store(const AnyArray& x) const;
  bool are_finite() const;

 private:
  /// One block of the substitution, and the indices that come before and after it.
  struct Step {
    Span k;
    Span done;
    Span rest;
  };

  Step step(const Triangular& how, Index number) const;
  void solve_few(const Triangular& how);
  void solve_many(const Triangular& how);

  const CyclicMatrix& t_;
  Span columns_;
  bool are_few_;
  Patch x_;
};

/// A matrix as a product of triangles, with its rows permuted and with the scaling that it had when it was factored.
struct TriangularSystem {
  const CyclicMatrix& factors;
  std::vector<Triangular> triangles;
  const std::vector<Index>& permutation;
  const std::optional<Scaling>& scaling;
};

/// Collective. `x` may be `b`. Throws if `b` is not finite, or `x` would not be.
void substitute(const char* call, const TriangularSystem& system, const AnyArray& x, const AnyArray& b);

}  // namespace kshard::detail
