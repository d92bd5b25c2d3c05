#include "linalg/arguments.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/solvers/substitution.hpp"

#include <kshard/linalg/basics.hpp>
#include <kshard/linalg/solve_triangular.hpp>

namespace kshard::detail {
namespace {

/// One block of the substitution, and the indices that come before and after it.
struct Step {
  Span k;
  Span done;
  Span rest;
};

Step step(const CyclicMatrix& t, const Triangular& how, Index number) {
  const Span k = t.block(how.is_lower() ? number : t.block_count() - 1 - number);
  return how.is_lower() ? Step{k, CyclicMatrix::before(k), t.after(k)} : Step{k, t.after(k), CyclicMatrix::before(k)};
}

/// Each step reads one block row of the matrix: for what earlier unknowns add to this block, or, transposed, for what
/// this block adds to later ones. The ranks' shares are summed on the diagonal.
void solve_few(const CyclicMatrix& t, const Triangular& how, const Patch& x) {
  const Span columns = x.columns().span;
  Queue& queue = t.queue();
  const Patch later = x.scratch(x.rows(), x.columns());
  clear(queue, later.cells());
  for (Index number = 0; number < t.block_count(); ++number) {
    const auto [k, done, rest] = step(t, how, number);
    const Patch unknowns = x.scratch({k, t.down()}, {columns, t.across().all_on_owner_of(k.begin)});
    const Patch along_row = x.scratch({k, t.down()}, {columns, AxisDistribution()});
    unknowns.from(x).run();
    if (!transposes(how.form))
      gemm(queue, along_row.cells(), {t.cells(k, done), how.form}, x.cells(done, columns), -1, 0);
    (transposes(how.form) ? later : along_row).from(unknowns, k, columns).adding_back().run();
    solve_left(queue, t.cells(k, k), how, unknowns.cells());
    x.from(unknowns, k, columns).run();
    if (!transposes(how.form)) continue;
    along_row.from(unknowns).run();
    gemm(queue, later.cells(rest, columns), {t.cells(k, rest), how.form}, along_row.cells(), -1, 1);
  }
}

void solve_many(const CyclicMatrix& t, const Triangular& how, const Patch& x) {
  const Span columns = x.columns().span;
  Queue& queue = t.queue();
  LookAheadQueue look_ahead(queue);
  const bool is_transposed = transposes(how.form);
  const auto fetch = [&](Index number) {
    const auto [k, done, rest] = step(t, how, number);
    const Span all{std::min(k.begin, rest.begin), std::max(k.end, rest.end)};
    const Patch panel =
        t.scratch({is_transposed ? k : all, t.down()}, {is_transposed ? all : k, t.across()}, t.storage_order());
    copy(queue, panel.cells(), t.cells(panel.rows().span, panel.columns().span));
    return is_transposed ? panel.broadcast(look_ahead, AxisDistribution(), t.down())
                         : panel.broadcast(look_ahead, t.down(), AxisDistribution());
  };
  if (t.order() == 0) return;
  Broadcast next = fetch(0);
  for (Index number = 0; number < t.block_count(); ++number) {
    const Step now = step(t, how, number);
    const Patch panel =
        (number + 1 < t.block_count() ? std::exchange(next, fetch(number + 1)) : next).await(look_ahead);
    solve_left(queue, panel.cells(now.k, now.k), how, x.cells(now.k, columns));
    const Patch unknowns = x.scratch({now.k, AxisDistribution()}, x.columns());
    unknowns.fetch(queue, x);
    const Strided factors = is_transposed ? panel.cells(now.k, now.rest) : panel.cells(now.rest, now.k);
    look_ahead.multiply(x.cells(now.rest, columns), {factors, how.form}, unknowns.cells(), -1, 1);
  }
  look_ahead.finish();
}

/// A few right-hand sides travel to the matrix, which stays where it is. Many stay, and the matrix travels in panels.
Patch solution(const TriangularSystem& system, const AnyArray& b) {
  const CyclicMatrix& t = system.factors;
  const Patch given(as_matrix(b));
  const Span columns = given.columns().span;
  const bool are_few = columns.size() <= std::min(t.block_size(), t.order());
  Patch x =
      are_few ? t.scratch(t.columns(), {columns, AxisDistribution()})
              : t.scratch(t.rows(),
                          {columns, AxisDistribution::along(t.grid(), 1, ceil_div(columns.size(), t.grid().size(1)))});
  if (system.permutation == nullptr) {
    x.from(given).run();
  } else {
    std::vector<Run> rows;
    rows.reserve(system.permutation->size());
    for (const Index source : *system.permutation) rows.push_back({1, source, static_cast<Index>(rows.size())});
    x.from(given, rows, columns).run();
  }
  for (const Triangular& how : system.triangles) (are_few ? solve_few : solve_many)(t, how, x);
  return x;
}

void store(const AnyArray& x, const Patch& solved) { Patch(as_matrix(x)).from(solved).run(); }

}  // namespace

void substitute_in_place(const TriangularSystem& system, const AnyArray& x) { store(x, solution(system, x)); }

void substitute(const char* call, const TriangularSystem& system, const std::optional<Scaling>& scaling,
                const AnyArray& x, const AnyArray& b) {
  if (!scaling) {
    const Patch solved = solution(system, b);
    if (is_finite_everywhere(solved.mesh(), solved.cells())) return store(x, solved);
  }
  expect_finite_right_side(call, b);
  const AnyArray given = cut_as(x.sharding(), b);
  if (scaling) {
    // Each right-hand side is made as large as is safe, so that its small elements do not underflow.
    const AnyArray matrix = as_matrix(x);
    const AnyArray& rows = scaling->rows;
    const AnyArray columns = normalizing_exponents(as_matrix(given), 1, rows, safe_exponent(x.element_type()));
    scale_into(matrix, as_matrix(given), {rows, columns});
    substitute_in_place(system, x);
    scale_into(matrix, matrix, {scaling->columns, negated(columns)});
  } else {
    // A sum has overflowed, which the solution need not.
    const double room = std::ldexp(1.0, headroom(x.element_type()));
    axpby(queue_of(x), cells_of(x), 1 / room, cells_of(given), 0);
    substitute_in_place(system, x);
    rescale(queue_of(x), cells_of(x), room);
  }
  expect_finite_solution(call, x);
}

AnyArray solve_triangular(const AnyArray& a, const AnyArray& b, Triangle triangle, const TriangularOptions& options) {
  const char* const call = "solve_triangular";
  const ProfilingRegion region = begin_call(call, {&a, &b}, "triangle", triangle, "form", options.form, "unit diagonal",
                                            options.unit_diagonal, to_string(options.layout));
  expect_square(call, a);
  expect_right_side(call, a.shape(), b);
  const CyclicMatrix t = CyclicMatrix::copy_of(call, a, triangle, StorageOrder::row_major, options.layout);
  const Diagonal pivots = options.unit_diagonal ? Diagonal() : read_diagonal(t);
  if (const Index pivot = pivots.first_bad; pivot != Diagonal::nowhere) {
    const char* const fault = pivots.is_zero ? "singular" : "not finite";
    throw PivotError(fmt::format("{}: the matrix is {} at pivot {}", call, fault, pivot), pivot,
                     pivots.is_zero ? ErrorCode::singular : ErrorCode::invalid_argument);
  }
  const Index nearest = options.unit_diagonal ? 1 : 0;
  expect_finite(call, a,
                triangle == Triangle::lower ? MatrixPart{-t.order(), -nearest} : MatrixPart{nearest, t.order()});
  std::optional<Scaling> scaling;
  if (!pivots.are_in_range(a.element_type())) {
    const Scaling of_rows{normalizing_exponents(as_matrix(diagonal(a)), 0), zero_exponents(a, 1)};
    scale_patch(t, transposes(options.form) ? Scaling{of_rows.columns, of_rows.rows} : of_rows);
    scaling = of_rows;
  }
  AnyArray x = allocate(call, b.element_type(), b.shape(), b.sharding(), {}, Zeroed::nothing, b.names());
  substitute(call, {t, {Triangular{triangle, options.form, options.unit_diagonal}}}, scaling, x, b);
  return x;
}

}  // namespace kshard::detail
