#pragma once

// Singular values of matrices of any shape. All functions are collective. They throw a `PivotError` for a matrix that
// is not finite, and an `Error` with `ErrorCode::not_converged` if an iteration fails. `svd` and `svdvals` need a build
// with ELPA, unless the matrix is replicated, or one of its extents is at least as many times the other as there are
// ranks.

#include <kshard/linalg/factor.hpp>

namespace kshard {

/// `a = u diag(s) vh`, for an m x n matrix and k = min(m, n). Both factors are cut as the matrix is, except that a k x
/// k one is replicated where it is no larger than a rank's share of the matrix.
template <class T>
struct Svd {
  Array<T, 2> u;                  ///< k orthonormal columns.
  Array<detail::RealOf<T>, 1> s;  ///< Falling, and replicated.
  Array<T, 2> vh;                 ///< k orthonormal rows.
};

/// Its three arrays, without values.
/// @param svd What to describe.
template <class T>
std::string to_string(const Svd<T>& svd) {
  return "Svd{u=" + to_string(svd.u) + ", s=" + to_string(svd.s) + ", vh=" + to_string(svd.vh) + "}";
}

/// `a = u p`, for an m x n matrix.
template <class T>
struct Polar {
  Array<T, 2> u;  ///< In the shape and sharding of the matrix, with orthonormal columns, or rows if it is wide.
  Array<T, 2> p;  ///< n x n, Hermitian and positive semidefinite. It lies as the `vh` of `svd` does.
};

/// Its two arrays, without values.
/// @param polar What to describe.
template <class T>
std::string to_string(const Polar<T>& polar) {
  return "Polar{u=" + to_string(polar.u) + ", p=" + to_string(polar.p) + "}";
}

namespace detail {

struct AnySvd {
  template <class T>
  Svd<std::remove_const_t<T>> as() const {
    return {NewArray<T, 2>(u), Array<RealOf<T>, 1>(s), NewArray<T, 2>(vh)};
  }

  AnyArray u;
  AnyArray s;
  AnyArray vh;
};

AnySvd svd(const AnyArray& a, bool wants_vectors, const FactorOptions& options);
std::pair<AnyArray, AnyArray> polar(const AnyArray& a, const FactorOptions& options);

}  // namespace detail

/// The thin singular value decomposition. Each value is right to some machine epsilons of the largest. The signs or
/// phases of the vectors do not depend on the sharding.
/// @param a A matrix on any sharding.
/// @param options The layout in which it is factored.
template <class T, int Rank>
Svd<std::remove_const_t<T>> svd(const Array<T, Rank>& a, const FactorOptions& options = {}) {
  return detail::svd(detail::matrix<T>(a), true, options).template as<T>();
}

/// The `s` of `svd` alone.
/// @param a A matrix on any sharding.
/// @param options The layout in which it is factored.
template <class T, int Rank>
Array<detail::RealOf<T>, 1> svdvals(const Array<T, Rank>& a, const FactorOptions& options = {}) {
  return Array<detail::RealOf<T>, 1>(detail::svd(detail::matrix<T>(a), false, options).s);
}

/// The polar decomposition, whose `u` is the nearest matrix to `a` that is orthonormal, even if `a` is singular.
/// @param a A matrix on any sharding.
/// @param options The layout in which it is factored.
template <class T, int Rank>
Polar<std::remove_const_t<T>> polar(const Array<T, Rank>& a, const FactorOptions& options = {}) {
  const auto [u, p] = detail::polar(detail::matrix<T>(a), options);
  return {detail::NewArray<T, 2>(u), detail::NewArray<T, 2>(p)};
}

}  // namespace kshard
