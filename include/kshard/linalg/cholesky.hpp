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
      : Factor<T>(detail::AnyFactor::cholesky(detail::algebraic<T>(a), options)) {}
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
