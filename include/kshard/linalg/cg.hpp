#pragma once

#include <kshard/linalg/krylov.hpp>

namespace kshard {
namespace detail {

CgResult cg(const KrylovProblem& problem);

}  // namespace detail

/// Solves `a x = b` by conjugate gradients, for a Hermitian `a` that is positive or negative definite, starting from
/// what `x` holds. Collective. Throws a `ConvergenceError` if it does not converge, and then leaves no worse an `x`
/// than it was given, unless it has only run out of iterations.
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
  return detail::solve_by(detail::cg, a, b, x, std::nullopt, options);
}

/// Conjugate gradients with a preconditioner, otherwise as the `cg` without one. Collective.
/// @param a A matrix, or a function `a(out, in)`.
/// @param b The right-hand side, on any sharding.
/// @param x The first guess, and on return the solution.
/// @param preconditioner Given as `a` is. It is Hermitian and definite, and near to the inverse of `a`.
/// @param options When to stop. They apply to the residual without the preconditioner.
template <class Operator, class U, class T, int Rank, int OtherRank, class Preconditioner,
          detail::IfPreconditioner<Preconditioner> = 0>
CgResult cg(Operator&& a, const Array<U, OtherRank>& b, const Array<T, Rank>& x, Preconditioner&& preconditioner,
            const CgOptions& options = {}) {
  const auto precondition = detail::erase_map<T, Rank>(preconditioner);
  return detail::solve_by(detail::cg, a, b, x, detail::LinearMap(precondition), options);
}

}  // namespace kshard
