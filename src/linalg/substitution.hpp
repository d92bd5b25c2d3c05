#pragma once

#include "linalg/blas.hpp"
#include "linalg/cyclic.hpp"

namespace kshard::detail {

/// Right-hand sides, laid out for solving with the triangles of one matrix. Everything here is collective.
///
/// A few of them travel to the matrix, which stays where it is. Many stay, and the matrix travels in panels.
class RightSides {
 public:
  /// Row `i` is row `permutation[i]` of the vector or matrix `b`, or row `i` if there is no permutation.
  RightSides(const Cyclic& matrix, const AnyArray& b, const std::vector<Index>& permutation = {});

  void solve(const Triangular& how);
  void store(const AnyArray& x) const;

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

  const Cyclic& t_;
  Span columns_;
  bool are_few_;
  Patch x_;
};

}  // namespace kshard::detail
