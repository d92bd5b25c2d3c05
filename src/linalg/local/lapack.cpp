#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"
#include "vendor/linalg/routines.hpp"

#include <vector>

namespace kshard::detail {
namespace {

constexpr Index reflectors_per_panel = 32;

/// Runs `factor` on a copy of a panel in host memory, and copies that back.
void factor_on_host(Queue& queue, const Strided& panel, FunctionRef<void(const Strided&)> factor) {
  const Memory memory = queue.borrow(Space::host, panel.extents.size() * panel.type.bytes);
  const Strided on_host = flipped(dense(memory.data(), Space::host, panel.type, flipped(panel).extents));
  copy(queue, on_host, panel, WaitFor::count);
  factor(on_host);
  copy(queue, panel, on_host, WaitFor::count);
}

/// The columns of the panel that begins at `first`.
Span panel_at(const Strided& a, Index first) { return {first, std::min(first + reflectors_per_panel, a.extents[1])}; }

/// The upper triangle `t` of a panel's reflectors `I - v t v^H`. Each has a square of its own in `factors`.
Strided triangle_of(const Memory& factors, const ElementType& type, Span panel) {
  std::byte* const first = factors.data() + panel.begin * reflectors_per_panel * type.bytes;
  return flipped(dense(first, Space::device, type, {panel.size(), panel.size()}));
}

/// Multiplies `c` by a panel's reflectors, as LAPACK's `larfb` does. Both have all the rows of `a`.
void reflect_by_panel(Queue& queue, bool is_adjoint, const Strided& a, const Memory& factors, Span panel,
                      const Strided& c) {
  if (c.extents[1] == 0) return;
  const Span below{panel.end, a.extents[0]};
  const Scratch top(queue, a.type, panel.size(), panel.size());  // in `a`, it shares its place with `r`
  copy(queue, top.cells, submatrix(a, panel, panel));
  keep_triangle(queue, top.cells, Triangle::lower);
  fill_with(queue, diagonal_within(top.cells), 1);
  const Strided rest = submatrix(a, below, panel);

  const Scratch projection(queue, a.type, c.extents[1], panel.size());
  const Scratch weights(queue, a.type, c.extents[1], panel.size());
  gemm(queue, flipped(projection.cells), {top.cells, Form::adjoint}, row_range(c, panel));
  gemm(queue, flipped(projection.cells), {rest, Form::adjoint}, row_range(c, below), 1, 1);
  gemm(queue, flipped(weights.cells), {triangle_of(factors, a.type, panel), is_adjoint ? Form::adjoint : Form::plain},
       flipped(projection.cells));
  gemm(queue, row_range(c, panel), top.cells, flipped(weights.cells), -1, 1);
  gemm(queue, row_range(c, below), rest, flipped(weights.cells), -1, 1);
}

}  // namespace

void herk(Queue& queue, const Strided& a, const Strided& c) {
  if (queue.tuning().has_lapack) return vendor::herk(queue, a, c);
  gemm(queue, c, a, {a, Form::adjoint}, -1, 1);
}

void potrf(Queue& queue, const Strided& a, int* failed_minor) {
  if (queue.tuning().has_lapack) return vendor::potrf(queue, a, failed_minor);
  int minor = 0;
  factor_on_host(queue, a, [&](const Strided& panel) { vendor::potrf(queue, panel, &minor); });
  queue.upload(failed_minor, &minor, sizeof minor);
}

void getrf(Queue& queue, const Strided& a, int* pivots) {
  if (queue.tuning().has_lapack) return vendor::getrf(queue, a, pivots);
  std::vector<int> rows(static_cast<std::size_t>(a.extents[1]));
  factor_on_host(queue, a, [&](const Strided& panel) { vendor::getrf(queue, panel, rows.data()); });
  queue.upload(pivots, rows.data(), a.extents[1] * Index{sizeof(int)});
}

Memory geqrf(Queue& queue, const Strided& a) {
  if (queue.tuning().has_lapack) return vendor::geqrf(queue, a);
  static_assert(reflectors_per_panel <= vendor::max_reflectors_per_block);
  const Index n = a.extents[1];
  Memory factors = queue.borrow(Space::device, n * reflectors_per_panel * a.type.bytes);
  for (Span panel = panel_at(a, 0); panel.size() > 0; panel = panel_at(a, panel.end)) {
    const Strided triangle = triangle_of(factors, a.type, panel);
    factor_on_host(queue, submatrix(a, {panel.begin, a.extents[0]}, panel), [&](const Strided& on_host) {
      queue.upload(triangle.data, vendor::geqrf(queue, on_host).data(), triangle.extents.size() * a.type.bytes);
    });
    keep_triangle(queue, flipped(triangle), Triangle::lower);
    reflect_by_panel(queue, true, a, factors, panel, column_range(a, {panel.end, n}));
  }
  return factors;
}

void unmqr(Queue& queue, bool is_adjoint, const Strided& a, const Memory& factors, const Strided& c) {
  if (queue.tuning().has_lapack) {
    const char adjoint = is_real(a.type) ? 'T' : 'C';
    return vendor::unmqr(queue, is_adjoint ? adjoint : 'N', a, factors, c);
  }
  const Index panels = ceil_div(a.extents[1], reflectors_per_panel);
  for (Index turn = 0; turn < panels; ++turn) {
    const Index number = is_adjoint ? turn : panels - 1 - turn;
    reflect_by_panel(queue, is_adjoint, a, factors, panel_at(a, number * reflectors_per_panel), c);
  }
}

}  // namespace kshard::detail
