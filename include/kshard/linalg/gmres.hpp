#pragma once

#include <kshard/linalg/krylov.hpp>

namespace kshard {
namespace detail {

CgResult gmres(const KrylovProblem& problem);

}  // namespace detail

/// Solves `a x = b` by restarted GMRES, for any square `a`. Collective, and it ends and throws as `cg` does. It holds
/// `options.restart + 5` arrays like `x`.
/// @param a A matrix, or a function `a(out, in)` as for `cg`.
/// @param b The right-hand side, on any sharding.
/// @param x The first guess, and on return the solution. It shares no memory with `b`.
/// @param options When to stop.
template <class Operator, class U, class T, int Rank, int OtherRank>
CgResult gmres(Operator&& a, const Array<U, OtherRank>& b, const Array<T, Rank>& x, const CgOptions& options = {}) {
  return detail::solve_by(detail::gmres, a, b, x, std::nullopt, options);
}

/// GMRES with a preconditioner on the right, otherwise as the `gmres` without one. Collective.
/// @param a A matrix, or a function `a(out, in)`.
/// @param b The right-hand side, on any sharding.
/// @param x The first guess, and on return the solution.
/// @param preconditioner Given as `a` is. It is linear, and near to the inverse of `a`.
/// @param options When to stop. They apply to the residual without the preconditioner.
template <class Operator, class U, class T, int Rank, int OtherRank, class Preconditioner,
          detail::IfPreconditioner<Preconditioner> = 0>
CgResult gmres(Operator&& a, const Array<U, OtherRank>& b, const Array<T, Rank>& x, Preconditioner&& preconditioner,
               const CgOptions& options = {}) {
  const auto precondition = detail::erase_map<T, Rank>(preconditioner);
  return detail::solve_by(detail::gmres, a, b, x, detail::LinearMap(precondition), options);
}

}  // namespace kshard
