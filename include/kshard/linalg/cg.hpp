#pragma once

#include <kshard/array/reshard.hpp>
#include <kshard/core/detail/function_ref.hpp>
#include <kshard/linalg/matmul.hpp>

namespace kshard {

/// `cg` has converged when `norm(b - a x) <= max(relative * norm(b), absolute)`.
struct CgOptions {
  double relative = 1e-5;            ///< The residual to reach, as a fraction of `norm(b)`.
  double absolute = 0;               ///< A residual that is small enough whatever `b` is.
  Index max_iterations = automatic;  ///< By default ten times the number of elements.
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const CgOptions& options);

/// How `cg` has ended. It is the same on every rank.
struct CgResult {
  Index iterations = 0;    ///< The steps taken, over all restarts.
  double residual = 0;     ///< `norm(b - a x)`, computed afresh from the `x` that is returned.
  bool converged = false;  ///< Whether `residual` meets the tolerance.
};

/// Its members, by name.
/// @param result What to describe.
std::string to_string(const CgResult& result);

namespace detail {

using LinearMap = FunctionRef<void(const AnyArray& out, const AnyArray& in)>;

CgResult cg(LinearMap apply, const AnyArray& b, const AnyArray& x, std::optional<LinearMap> precondition,
            const CgOptions& options);

template <class T, int Rank, class F>
auto erase_map(F& f) {
  return [&f](const AnyArray& out, const AnyArray& in) {
    Array<T, Rank> result(out);
    Array<T, Rank> argument(in);
    if constexpr (std::is_convertible_v<F&, Array<const T, 2>>) {
      matmul_into(result, f, argument);
    } else {
      f(result, argument);
      const bool was_assigned = &result.erased().state() != &out.state();
      if (was_assigned) reshard_into(Array<T, Rank>(out), result);
    }
  };
}

}  // namespace detail

/// Solves `a x = b` by conjugate gradients, for a Hermitian positive definite `a`, starting from what `x` holds.
/// Collective.
///
/// It stops without converging at the limit of iterations, when
/// rounding keeps the residual from falling, or when `a` shows itself to be indefinite or not finite.
///
/// What a function throws on every rank passes through. If it throws on some, every rank throws an `Error`; or, where
/// the others are left waiting inside the function, the job ends with the message.
/// @param a A matrix, or a function `a(out, in)` that sets the owned cells of `out`. Both arrays have the sharding and
/// the ghosts of `x`, and it may fill the ghosts of `in`.
/// @param b The right-hand side, on any sharding.
/// @param x The first guess, and on return the solution. It shares no memory with `b`.
/// @param options When to stop.
template <class Operator, class U, class T, int Rank, int OtherRank>
CgResult cg(Operator&& a, const Array<U, OtherRank>& b, const Array<T, Rank>& x, const CgOptions& options = {}) {
  return detail::cg(detail::erase_map<T, Rank>(a), detail::algebraic<T>(detail::of_rank<Rank>(b)), detail::writable(x),
                    std::nullopt, options);
}

/// Preconditioned conjugate gradients, otherwise as the `cg` without one. Collective.
/// @param a A matrix, or a function `a(out, in)`.
/// @param b The right-hand side, on any sharding.
/// @param x The first guess, and on return the solution.
/// @param preconditioner Given as `a` is. It is Hermitian positive definite, and near to the inverse of `a`.
/// @param options When to stop. They apply to the residual without the preconditioner.
template <class Operator, class U, class T, int Rank, int OtherRank, class Preconditioner,
          std::enable_if_t<!std::is_same_v<std::decay_t<Preconditioner>, CgOptions>, int> = 0>
CgResult cg(Operator&& a, const Array<U, OtherRank>& b, const Array<T, Rank>& x, Preconditioner&& preconditioner,
            const CgOptions& options = {}) {
  const auto precondition = detail::erase_map<T, Rank>(preconditioner);
  return detail::cg(detail::erase_map<T, Rank>(a), detail::algebraic<T>(detail::of_rank<Rank>(b)), detail::writable(x),
                    detail::LinearMap(precondition), options);
}

}  // namespace kshard
