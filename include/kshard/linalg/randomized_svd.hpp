#pragma once

// The largest few singular triplets, from products with a random block. Both functions are collective, and need no
// ELPA. The result is exact for a matrix whose rank is at most `k + oversampling`. Otherwise the error of triplet `i`
// falls as the singular value past that block, over `s[i]`, to the power `2 power_iterations + 1`.

#include <kshard/linalg/detail/linear_map.hpp>
#include <kshard/linalg/svd.hpp>
#include <kshard/random/key.hpp>

namespace kshard {

/// How much `randomized_svd` spends on accuracy.
struct RandomizedSvdOptions {
  Index oversampling = 10;     ///< The columns of the block beyond those that are returned.
  Index power_iterations = 4;  ///< Each is one more product with the matrix and one with its adjoint. At most 1000.
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const RandomizedSvdOptions& options);

namespace detail {

AnySvd randomized_svd(const AnyArray& a, Index k, const random::Key& key, const RandomizedSvdOptions& options);
AnySvd randomized_svd(LinearMap apply, LinearMap adjoint, const AnyArray& out, const AnyArray& in, Index k,
                      const random::Key& key, const RandomizedSvdOptions& options);

}  // namespace detail

/// Of a matrix. `u` is cut as its rows are, and `vh` as its columns.
/// @param a A matrix on any sharding.
/// @param k How many triplets, at most its lesser extent.
/// @param key Gives the random block, which does not depend on the sharding.
/// @param options The width of the block, and how often it is multiplied.
template <class T, int Rank>
Svd<std::remove_const_t<T>> randomized_svd(const Array<T, Rank>& a, Index k, const random::Key& key,
                                           const RandomizedSvdOptions& options = {}) {
  return detail::randomized_svd(detail::matrix<T>(a), k, key, options).template as<T>();
}

/// Of an operator on fields. A column of `u` or a row of `vh` is a field in row-major order, for `reshape` to restore.
/// @param a A function `a(out, in)`, as for `cg`.
/// @param adjoint The function `adjoint(in, out)`, which sets its first argument too.
/// @param out,in The functions are given new arrays with the shapes, shardings and ghosts of these.
/// @param k How many triplets.
/// @param key Gives the random block.
/// @param options The width of the block, and how often it is multiplied.
template <class Operator, class Adjoint, class T, int OutRank, class U, int InRank>
Svd<std::remove_const_t<T>> randomized_svd(Operator&& a, Adjoint&& adjoint, const Array<T, OutRank>& out,
                                           const Array<U, InRank>& in, Index k, const random::Key& key,
                                           const RandomizedSvdOptions& options = {}) {
  using R = std::remove_const_t<T>;
  return detail::randomized_svd(detail::erase_map<R, OutRank, InRank>(a),
                                detail::erase_map<R, InRank, OutRank>(adjoint), detail::algebraic<R>(out),
                                detail::algebraic<R>(in), k, key, options)
      .template as<T>();
}

}  // namespace kshard
