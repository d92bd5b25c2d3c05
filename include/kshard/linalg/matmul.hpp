#pragma once

// Products of a matrix and a vector, in either order, in float, double and both complex types. All are collective, and
// take any shardings over the same processes. The matrix stays where it is; only vectors travel.

#include <kshard/array/array.hpp>

#include <optional>

namespace kshard {
namespace detail {

AnyArray matmul(const AnyArray& a, const AnyArray& b, const std::optional<Sharding>& sharding);
void matmul_into(const AnyArray& c, const AnyArray& a, const AnyArray& b);

template <class T, int RankA, class U, int RankB>
constexpr void expect_factors() {
  static_assert(is_complex<T> || std::is_same_v<const T, const float> || std::is_same_v<const T, const double>,
                "kshard: linear algebra is in float, double and Kokkos::complex of those");
  static_assert(std::is_same_v<const T, const U>, "kshard: the element types differ; convert with astype first");
  static_assert(RankA + RankB == 3, "kshard: matmul takes a matrix and a vector");
}

}  // namespace detail

/// Without a sharding, the result is cut as the matrix's free dimension is.
template <class T, int RankA, class U, int RankB>
detail::NewArray<T, 1> matmul(const Array<T, RankA>& a, const Array<U, RankB>& b,
                              const std::optional<Sharding>& sharding = {}) {
  detail::expect_factors<T, RankA, U, RankB>();
  return detail::NewArray<T, 1>(detail::matmul(a.erased(), b.erased(), sharding));
}

/// `c` may be the vector itself.
template <class R, class T, int RankA, class U, int RankB>
void matmul_into(const Array<R, 1>& c, const Array<T, RankA>& a, const Array<U, RankB>& b) {
  detail::expect_factors<T, RankA, U, RankB>();
  detail::matmul_into(detail::writable(c), detail::readable_as<R>(a), b.erased());
}

}  // namespace kshard
