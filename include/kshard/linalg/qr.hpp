#pragma once

// For matrices with at least as many rows as columns, and so few columns that one rank can hold a few squares of them.
// Both functions are collective, and throw a `PivotError` for a matrix that is not finite.

#include <kshard/linalg/factor.hpp>

namespace kshard {

/// The thin factorisation `a = q r`.
template <class T>
struct Qr {
  Array<T, 2> q;  ///< Orthonormal columns, in the shape and sharding of the matrix.
  Array<T, 2> r;  ///< Square, upper triangular and replicated. It overflows only where a column's norm does.
};

/// Its two arrays, without values.
/// @param qr What to describe.
template <class T>
std::string to_string(const Qr<T>& qr) {
  return "Qr{q=" + to_string(qr.q) + ", r=" + to_string(qr.r) + "}";
}

namespace detail {

std::pair<AnyArray, AnyArray> qr(const AnyArray& a);
AnyArray lstsq(const AnyArray& a, const AnyArray& b, const std::optional<Sharding>& sharding);

}  // namespace detail

/// `a = q r`. The diagonal of `r` is real and not negative, so that at full rank the sharding changes only the
/// rounding.
/// @param a A matrix with at least as many rows as columns.
template <class T, int Rank>
Qr<std::remove_const_t<T>> qr(const Array<T, Rank>& a) {
  const auto [q, r] = detail::qr(detail::matrix<T>(a));
  return {detail::NewArray<T, 2>(q), detail::NewArray<T, 2>(r)};
}

/// The `x` for which `a x` is nearest to `b`. Throws a `PivotError` if the columns of `a` are dependent to rounding,
/// and an `Error` if `b` is not finite or `x` overflows.
/// @param a A matrix with at least as many rows as columns.
/// @param b A vector, or a matrix with a right-hand side in each column.
/// @param sharding That of the result; by default replicated.
template <class T, class U, int Rank, int MatrixRank>
detail::NewArray<T, Rank> lstsq(const Array<T, MatrixRank>& a, const Array<U, Rank>& b,
                                const std::optional<Sharding>& sharding = {}) {
  return detail::NewArray<T, Rank>(detail::lstsq(detail::matrix<T>(a), detail::vector_or_matrix<T>(b), sharding));
}

}  // namespace kshard
