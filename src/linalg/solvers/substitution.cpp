#include "linalg/arguments.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/solvers/substitution.hpp"

namespace kshard::detail {

RightSides::RightSides(const CyclicMatrix& matrix, const AnyArray& b, const std::vector<Index>& permutation)
    : t_(matrix),
      columns_{0, b.rank() == 2 ? b.shape()[1] : 1},
      are_few_(columns_.size() <= t_.block_size()),
      x_(are_few_
             ? t_.scratch(t_.columns(), {columns_, BlockCyclic()})
             : t_.scratch(t_.rows(),
                          {columns_, BlockCyclic::along(t_.grid(), 1, ceil_div(columns_.size(), t_.grid().size(1)))})) {
  std::vector<Run> rows;
  rows.reserve(permutation.size());
  for (const Index source : permutation) rows.push_back({1, source, static_cast<Index>(rows.size())});
  const Patch given(as_matrix(b));
  deliver(permutation.empty() ? x_.from(given) : x_.from(given, rows, columns_));
}

void RightSides::solve(const Triangular& how) { are_few_ ? solve_few(how) : solve_many(how); }

void RightSides::store(const AnyArray& x) const { deliver(Patch(as_matrix(x)).from(x_)); }

bool RightSides::are_finite() const { return is_finite_everywhere(x_.mesh(), x_.cells()); }

RightSides::Step RightSides::step(const Triangular& how, Index number) const {
  const Span k = t_.block(how.is_lower() ? number : t_.block_count() - 1 - number);
  return how.is_lower() ? Step{k, CyclicMatrix::before(k), t_.after(k)} : Step{k, t_.after(k), CyclicMatrix::before(k)};
}

/// Each step reads one block row of the matrix: for what earlier unknowns add to this block, or, transposed, for what
/// this block adds to later ones. The ranks' shares are summed on the diagonal.
void RightSides::solve_few(const Triangular& how) {
  const Patch later = x_.scratch(x_.rows(), x_.columns());
  clear(unconverted_queue(), later.cells());
  for (Index number = 0; number < t_.block_count(); ++number) {
    const auto [k, done, rest] = step(how, number);
    const Patch unknowns = x_.scratch({k, t_.down()}, {columns_, t_.across().all_on_owner_of(k.begin)});
    const Patch along_row = x_.scratch({k, t_.down()}, {columns_, BlockCyclic()});
    deliver(unknowns.from(x_));
    if (!transposes(how.form)) gemm(along_row.cells(), {t_.cells(k, done), how.form}, x_.cells(done, columns_), -1, 0);
    deliver((transposes(how.form) ? later : along_row).from(unknowns, k, columns_).adding_back());
    solve_left(t_.cells(k, k), how, unknowns.cells());
    deliver(x_.from(unknowns, k, columns_));
    if (!transposes(how.form)) continue;
    deliver(along_row.from(unknowns));
    gemm(later.cells(rest, columns_), {t_.cells(k, rest), how.form}, along_row.cells(), -1, 1);
  }
}

void RightSides::solve_many(const Triangular& how) {
  LookAheadQueue look_ahead;
  const bool is_transposed = transposes(how.form);
  const auto fetch = [&](Index number) {
    const auto [k, done, rest] = step(how, number);
    const Span all{std::min(k.begin, rest.begin), std::max(k.end, rest.end)};
    const Patch panel =
        t_.scratch({is_transposed ? k : all, t_.down()}, {is_transposed ? all : k, t_.across()}, t_.storage_order());
    copy(unconverted_queue(), panel.cells(), t_.cells(panel.rows().span, panel.columns().span));
    return is_transposed ? panel.broadcast(look_ahead, BlockCyclic(), t_.down())
                         : panel.broadcast(look_ahead, t_.down(), BlockCyclic());
  };
  if (t_.order() == 0) return;
  auto next = fetch(0);
  for (Index number = 0; number < t_.block_count(); ++number) {
    const Step now = step(how, number);
    const auto [panel, request] = number + 1 < t_.block_count() ? std::exchange(next, fetch(number + 1)) : next;
    LookAheadQueue::await(request);
    solve_left(panel.cells(now.k, now.k), how, x_.cells(now.k, columns_));
    const Patch unknowns = x_.scratch({now.k, BlockCyclic()}, x_.columns());
    deliver(unknowns.from(x_));
    const MatrixOperand factors(is_transposed ? panel.cells(now.k, now.rest) : panel.cells(now.rest, now.k), how.form);
    look_ahead.overlap({0, factors.rows()}, [&](Span rows) {
      gemm(row_range(x_.cells(now.rest, columns_), rows), factors.part(rows, {0, now.k.size()}), unknowns.cells(), -1,
           1);
    });
  }
  look_ahead.finish();
}

void substitute(const char* call, const TriangularSystem& system, const AnyArray& x, const AnyArray& b) {
  const auto solved = [&](const AnyArray& given) {
    RightSides sides(system.factors, given, system.permutation);
    for (const Triangular& triangle : system.triangles) sides.solve(triangle);
    return sides;
  };
  if (!system.scaling) {
    if (const RightSides sides = solved(b); sides.are_finite()) return sides.store(x);
  }
  expect_finite_right_side(call, b);
  const AnyArray given = cut_as(x.sharding(), b);
  if (system.scaling) {
    // Each right-process side is made as large as is safe, so that its small elements do not underflow.
    const AnyArray matrix = as_matrix(x);
    const AnyArray& rows = system.scaling->rows;
    const AnyArray columns = normalizing_exponents(as_matrix(given), 1, rows, safe_exponent(x.element_type()));
    scale_into(matrix, as_matrix(given), {rows, columns});
    solved(x).store(x);
    scale_into(matrix, matrix, {system.scaling->columns, negated(columns)});
  } else {
    // A sum has overflowed, which the solution need not.
    const double room = std::ldexp(1.0, headroom(x.element_type()));
    axpby(x.state().interior, 1 / room, given.state().interior, 0);
    solved(x).store(x);
    rescale(x.state().interior, room);
  }
  expect_finite_solution(call, x);
}

}  // namespace kshard::detail
