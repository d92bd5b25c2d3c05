#pragma once

#include <kshard/linalg/factor.hpp>

namespace kshard {

/// `a = l l^H`.
template <class T>
class Cholesky : public Factor<T> {
 public:
  /// Factors as `cholesky` does. Collective.
  /// @param a A square matrix, of which only the lower triangle is read.
  /// @param options The layout in which it is factored.
  explicit Cholesky(const Array<const T, 2>& a, const FactorOptions& options = {})
      : Factor<T>(detail::AnyFactor::cholesky("cholesky", detail::algebraic<T>(a), options)) {}

  /// The `x` of `l x = b`, cut as `b` is. Throws if `b` is not finite, or `x` overflows.
  /// @param b A vector, or a matrix with a right-hand side in each column.
  /// @param form That of `l`. With `Form::adjoint` this is the second half of `solve`.
  template <class U, int Rank>
  Array<T, Rank> half_solve(const Array<U, Rank>& b, Form form = Form::plain) const {
    return Array<T, Rank>(this->erased().half_solve(detail::vector_or_matrix<T>(b), form));
  }

  /// `half_solve` into an existing array.
  /// @param x Gets the solution. It has the shape of `b` and any sharding, and may be `b`.
  /// @param b A vector, or a matrix with a right-hand side in each column.
  /// @param form That of `l`.
  template <class R, int ResultRank, class U, int Rank>
  void half_solve_into(const Array<R, ResultRank>& x, const Array<U, Rank>& b, Form form = Form::plain) const {
    this->erased().half_solve_into(detail::writable_as<T, Rank>(x), detail::vector_or_matrix<T>(b), form);
  }
};

/// Factors the Hermitian matrix whose lower triangle is that of `a`; what lies above the diagonal does not matter.
/// Throws a `PivotError` unless it is finite and positive definite. Solving and inverting throw one if it is singular
/// to rounding, by an estimate of its condition that the first of them makes.
/// @param a A square matrix on any sharding.
/// @param options The layout in which it is factored.
template <class T, int Rank>
Cholesky<std::remove_const_t<T>> cholesky(const Array<T, Rank>& a, const FactorOptions& options = {}) {
  detail::matrix<T>(a);
  return Cholesky<std::remove_const_t<T>>(a, options);
}

}  // namespace kshard
