#pragma once

// How a product of two matrices is carried out, and what that costs. Nothing here communicates.

#include <kshard/layout/cost.hpp>
#include <kshard/linalg/detail/operands.hpp>
#include <kshard/linalg/form.hpp>

#include <optional>

namespace kshard {

/// The ways in which the ranks share a product of two matrices.
enum class Schedule {
  local,           ///< Each rank has all that its part of the result needs. Nothing is sent.
  all_gather,      ///< Each rank fetches the rows of `a` and the columns of `b` that it lacks, all at once.
  summa,           ///< The same in panels, each of which travels while the one before is multiplied.
  reduce_scatter,  ///< One operand stays where it is, and panels of partial sums go to the result's owners.
};

/// For `c = alpha a b + beta c`.
struct MatmulOptions {
  Kokkos::complex<double> alpha = 1;  ///< The factor of the product. It must be real for real arrays.
  Kokkos::complex<double> beta = 0;   ///< The factor of `c`, real if that is. With zero, `c` is not read.

  Form a = Form::plain;  ///< How the left operand is read.
  Form b = Form::plain;  ///< How the right operand is read.

  /// For two matrices; by default the one that is expected to be fastest.
  std::optional<Schedule> schedule = {};

  /// About how many rows or columns a panel has. By default the panels of one step hold 32 MiB or an eighth of the
  /// largest shard, whichever is more.
  Index panel = automatic;
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const MatmulOptions& options);

/// What one rank does in a product of two matrices.
struct MatmulCost {
  Schedule schedule = Schedule::local;  ///< The one that was asked for, or else chosen.
  char stationary = 'c';                ///< Which of 'a', 'b' and 'c' stays where it is.
  Index steps = 1;                      ///< How many panels the others are cut into.
  Index bytes_out = 0;                  ///< What the rank sends over all steps.
  Index bytes_in = 0;                   ///< What it receives over all steps.
  Index panel_bytes = 0;                ///< The rank's panels of one step. A few steps are in flight at once.
};

/// What `matmul_into` would do on one rank, for layouts that number the ranks alike. It needs no MPI. Throws if the
/// shapes do not fit, or the options ask for what cannot be.
/// @param c The layout of the result.
/// @param a That of the left operand, as it is stored.
/// @param b That of the right operand, as it is stored.
/// @param type The type of the elements.
/// @param rank Whose cost is wanted.
/// @param options Those of the product.
MatmulCost matmul_cost(const Layout& c, const Layout& a, const Layout& b, const ElementType& type, int rank,
                       const MatmulOptions& options = {});

namespace detail {

MatmulCost matmul_cost(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options);

}  // namespace detail

/// What `matmul_into(c, a, b, options)` would do on this rank.
/// @param c The result.
/// @param a The left operand.
/// @param b The right operand.
/// @param options Those of the product.
template <class R, class T, class U>
MatmulCost matmul_cost(const Array<R, 2>& c, const Array<T, 2>& a, const Array<U, 2>& b,
                       const MatmulOptions& options = {}) {
  return detail::matmul_cost(c.erased(), detail::algebraic<R>(a), detail::algebraic<R>(b), options);
}

/// The enumerator's name.
/// @param schedule Any schedule.
std::string to_string(Schedule schedule);

/// As in "summa in 8 steps, c stays; this rank sends 64.0 MiB and receives 64.0 MiB, with panels of 24.0 MiB".
/// @param cost From `matmul_cost`.
std::string to_string(const MatmulCost& cost);

}  // namespace kshard
