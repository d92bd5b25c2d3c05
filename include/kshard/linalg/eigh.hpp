#pragma once

// Eigenvalues of Hermitian matrices, of which only the lower triangles are read. All functions are collective. A matrix
// that is cut needs a build with ELPA; one that is replicated is solved on one rank. They throw a `PivotError` for a
// matrix that is not finite, and an `Error` with `ErrorCode::not_converged` if the solver fails.

#include <kshard/layout/range.hpp>
#include <kshard/linalg/factor.hpp>

namespace kshard {

/// Which pairs `eigh` finds, and how.
struct EighOptions {
  /// The numbers of the pairs, from 0 for the lowest: `Range(0, 10)` for those ten, and `Range(-10, none)` for the
  /// highest. It must lie within the matrix, and have the step 1.
  Range subset = whole;

  FactorOptions layout = {};  ///< That in which a cut matrix is solved. The block is lowered to a power of two.
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const EighOptions& options);

/// Eigenvalues, and their vectors.
template <class T, int Rank = 2>
struct Eigenpairs {
  Array<detail::RealOf<T>, 1> values;  ///< Rising, and replicated.
  Array<T, Rank> vectors;              ///< Orthonormal, with one for each index of the last axis.
};

/// Its two arrays, without values.
/// @param pairs What to describe.
template <class T, int Rank>
std::string to_string(const Eigenpairs<T, Rank>& pairs) {
  return "Eigenpairs{values=" + to_string(pairs.values) + ", vectors=" + to_string(pairs.vectors) + "}";
}

namespace detail {

std::pair<AnyArray, AnyArray> eigh(const AnyArray& a, const std::optional<AnyArray>& b, bool wants_vectors,
                                   const EighOptions& options);

template <class T, int Rank = 2>
Eigenpairs<std::remove_const_t<T>, Rank> as_pairs(const std::pair<AnyArray, AnyArray>& pairs) {
  return {Array<RealOf<T>, 1>(pairs.first), NewArray<T, Rank>(pairs.second)};
}

}  // namespace detail

/// The pairs of `a v = w v`. The vectors are cut as `a` is, and their signs or phases do not depend on the sharding.
/// @param a A square matrix.
/// @param options Which pairs.
template <class T, int Rank>
Eigenpairs<std::remove_const_t<T>> eigh(const Array<T, Rank>& a, const EighOptions& options = {}) {
  return detail::as_pairs<T>(detail::eigh(detail::matrix<T>(a), std::nullopt, true, options));
}

/// The pairs of `a v = w b v`, with `v^H b v = 1`. Throws a `PivotError` unless `b` is positive definite.
/// @param a A square matrix.
/// @param b One of the same shape, on any sharding.
/// @param options Which pairs.
template <class T, int Rank, class U, int OtherRank>
Eigenpairs<std::remove_const_t<T>> eigh(const Array<T, Rank>& a, const Array<U, OtherRank>& b,
                                        const EighOptions& options = {}) {
  return detail::as_pairs<T>(detail::eigh(detail::matrix<T>(a), detail::matrix<T>(b), true, options));
}

/// The values of `eigh` alone, for much less work.
/// @param a A square matrix.
/// @param options Which values.
template <class T, int Rank>
Array<detail::RealOf<T>, 1> eigvalsh(const Array<T, Rank>& a, const EighOptions& options = {}) {
  return Array<detail::RealOf<T>, 1>(detail::eigh(detail::matrix<T>(a), std::nullopt, false, options).first);
}

/// The values of the generalised `eigh` alone.
/// @param a A square matrix.
/// @param b A positive definite one of the same shape, on any sharding.
/// @param options Which values.
template <class T, int Rank, class U, int OtherRank>
Array<detail::RealOf<T>, 1> eigvalsh(const Array<T, Rank>& a, const Array<U, OtherRank>& b,
                                     const EighOptions& options = {}) {
  return Array<detail::RealOf<T>, 1>(detail::eigh(detail::matrix<T>(a), detail::matrix<T>(b), false, options).first);
}

}  // namespace kshard
