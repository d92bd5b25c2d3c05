#pragma once

#include <kshard/linalg/krylov.hpp>

namespace kshard {
namespace detail {

CgResult minres(const KrylovProblem& problem);

}  // namespace detail

/// Solves `a x = b` by MINRES, for a Hermitian `a` that may be indefinite. Collective, and it ends and throws as `cg`
/// does.
/// @param a A matrix, or a function `a(out, in)` as for `cg`.
/// @param b The right-hand side, on any sharding.
/// @param x The first guess, and on return the solution. It shares no memory with `b`.
/// @param options When to stop.
template <class Operator, class U, class T, int Rank, int OtherRank>
CgResult minres(Operator&& a, const Array<U, OtherRank>& b, const Array<T, Rank>& x, const CgOptions& options = {}) {
  return detail::solve_by(detail::minres, a, b, x, std::nullopt, options);
}

/// MINRES with a preconditioner, otherwise as the `minres` without one. Collective.
/// @param a A matrix, or a function `a(out, in)`.
/// @param b The right-hand side, on any sharding.
/// @param x The first guess, and on return the solution.
/// @param preconditioner Given as `a` is. It is Hermitian and definite, even where `a` is not.
/// @param options When to stop. They apply to the residual without the preconditioner.
template <class Operator, class U, class T, int Rank, int OtherRank, class Preconditioner,
          detail::IfPreconditioner<Preconditioner> = 0>
CgResult minres(Operator&& a, const Array<U, OtherRank>& b, const Array<T, Rank>& x, Preconditioner&& preconditioner,
                const CgOptions& options = {}) {
  const auto precondition = detail::erase_map<T, Rank>(preconditioner);
  return detail::solve_by(detail::minres, a, b, x, detail::LinearMap(precondition), options);
}

}  // namespace kshard
