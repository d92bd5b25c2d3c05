#pragma once

#include <kshard/linalg/factor.hpp>

namespace kshard {

struct TriangularOptions {
  Form form = Form::plain;
  bool unit_diagonal = false;  ///< Takes the diagonal for ones, and does not read it.
  FactorOptions layout = {};
};

namespace detail {

AnyArray solve_triangular(const AnyArray& a, const AnyArray& b, Triangle triangle, const TriangularOptions& options);

}  // namespace detail

/// The `x` of `t x = b`, for a vector or a matrix `b`, and cut as that is. `t` is one triangle of `a` in some form;
/// what the other holds does not matter. Collective. Throws a `PivotError` if the diagonal has a zero or `t` is not
/// finite, and an `Error` if `b` is not finite or `x` overflows.
template <class T, class U, int Rank, int MatrixRank>
detail::NewArray<T, Rank> solve_triangular(const Array<T, MatrixRank>& a, const Array<U, Rank>& b, Triangle triangle,
                                           const TriangularOptions& options = {}) {
  return detail::NewArray<T, Rank>(
      detail::solve_triangular(detail::matrix<T>(a), detail::vector_or_matrix<T>(b), triangle, options));
}

}  // namespace kshard
