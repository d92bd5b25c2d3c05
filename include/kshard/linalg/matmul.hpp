#pragma once

// Products, in float, double and both complex types. All are collective, and take any shardings over the same
// processes. Of a matrix and a vector, in either order, only vectors travel; `matmul_cost` tells what two matrices do.
// An operand of more than two axes is a batch of the matrices in its last two, and batches broadcast as in NumPy.

#include <kshard/linalg/matmul_cost.hpp>

namespace kshard {
namespace detail {

AnyArray matmul(const char* call, const AnyArray& a, const AnyArray& b, const std::optional<Sharding>& sharding,
                MatmulOptions options);
void matmul_into(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options);
AnyArray outer(const AnyArray& x, const AnyArray& y, const std::optional<Sharding>& sharding);

template <int RankA, int RankB>
constexpr int product_rank() {
  static_assert(RankA + RankB > 2, "kshard: two vectors are multiplied by dot or outer");
  return std::max(RankA, RankB) - (std::min(RankA, RankB) == 1 ? 1 : 0);
}

}  // namespace detail

/// The product `alpha a b`, as a new array.
/// @param a A matrix, a batch of them, or a vector if `b` is not one.
/// @param b A matrix, a batch of them, or a vector if `a` is not one.
/// @param sharding That of the result. By default its batch and its rows are cut as those of `a`, and its columns as
/// those of `b` over the mesh axes that are left.
/// @param options `alpha`, the forms and the schedule. `beta` has no effect.
template <class T, int RankA, class U, int RankB>
auto matmul(const Array<T, RankA>& a, const Array<U, RankB>& b, const std::optional<Sharding>& sharding = {},
            const MatmulOptions& options = {}) {
  return detail::NewArray<T, detail::product_rank<RankA, RankB>()>(
      detail::matmul("matmul", detail::algebraic<T>(a), detail::algebraic<T>(b), sharding, options));
}

/// The product `alpha a b`, cut as the operands are.
/// @param a A matrix, a batch of them, or a vector if `b` is not one.
/// @param b A matrix, a batch of them, or a vector if `a` is not one.
/// @param options `alpha`, the forms and the schedule. `beta` has no effect.
template <class T, int RankA, class U, int RankB>
auto matmul(const Array<T, RankA>& a, const Array<U, RankB>& b, const MatmulOptions& options) {
  return matmul(a, b, std::nullopt, options);
}

/// `c = alpha a b + beta c`. Once warm it allocates nothing, unless a matrix `c` shares memory with an operand, whose
/// shard is then copied first.
/// @param c The result, on any sharding.
/// @param a A matrix, a batch of them, or a vector if `b` is not one.
/// @param b A matrix, a batch of them, or a vector if `a` is not one.
/// @param options The two factors, the forms and the schedule.
template <class R, int RankC, class T, int RankA, class U, int RankB>
void matmul_into(const Array<R, RankC>& c, const Array<T, RankA>& a, const Array<U, RankB>& b,
                 const MatmulOptions& options = {}) {
  static_assert(RankC == detail::product_rank<RankA, RankB>(), "kshard: the product has another rank than the target");
  detail::matmul_into(detail::writable(c), detail::algebraic<R>(a), detail::algebraic<R>(b), options);
}

/// The matrix of `x[i] y[j]`. Nothing is conjugated.
/// @param x A vector with an element for each row.
/// @param y A vector with an element for each column.
/// @param sharding That of the result; by default as in `matmul`.
template <class T, class U, int RankX, int RankY>
detail::NewArray<T, 2> outer(const Array<T, RankX>& x, const Array<U, RankY>& y,
                             const std::optional<Sharding>& sharding = {}) {
  static_assert(RankX == 1 && RankY == 1, "kshard: outer multiplies two vectors");
  return detail::NewArray<T, 2>(detail::outer(detail::algebraic<T>(x), detail::algebraic<T>(y), sharding));
}

}  // namespace kshard
