#pragma once

#include <kshard/linalg/factor.hpp>

namespace kshard {

/// How `solve_triangular` reads its matrix.
struct TriangularOptions {
  Form form = Form::plain;     ///< Applies after the triangle has been taken.
  bool unit_diagonal = false;  ///< Takes the diagonal for ones, and does not read it.
  FactorOptions layout = {};   ///< That of the private copy of the triangle.
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const TriangularOptions& options);

namespace detail {

AnyArray solve_triangular(const AnyArray& a, const AnyArray& b, Triangle triangle, const TriangularOptions& options);

}  // namespace detail

/// The `x` of `t x = b`, cut as `b` is, where `t` is one triangle of `a` in some form. Collective. Throws a
/// `PivotError` if the diagonal has a zero or `t` is not finite, and an `Error` if `b` is not finite or `x` overflows.
/// @param a A square matrix. What its other triangle holds does not matter.
/// @param b A vector, or a matrix with a right-hand side in each column.
/// @param triangle Which one counts, as `a` is stored.
/// @param options The form of `t`, and whether its diagonal is read.
template <class T, class U, int Rank, int MatrixRank>
detail::NewArray<T, Rank> solve_triangular(const Array<T, MatrixRank>& a, const Array<U, Rank>& b, Triangle triangle,
                                           const TriangularOptions& options = {}) {
  return detail::NewArray<T, Rank>(
      detail::solve_triangular(detail::matrix<T>(a), detail::vector_or_matrix<T>(b), triangle, options));
}

}  // namespace kshard
