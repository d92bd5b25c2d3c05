#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"
#include "vendor/linalg/routines.hpp"

#include <vector>

namespace kshard::detail {
namespace {

constexpr Index reflectors_per_panel = 32;

/// A column-major matrix where LAPACK can reach it: itself, or a copy in host memory.
class Reachable {
 public:
  enum Use { read, overwritten };

  Reachable(Queue& queue, const Strided& matrix, Use use = read) : queue_(queue), matrix_(matrix), cells_(matrix) {
    if (queue.tuning().has_lapack) return;
    memory_ = queue.borrow(Space::host, matrix.extents.size() * matrix.type.bytes);
    cells_ = flipped(dense(memory_.data(), Space::host, matrix.type, flipped(matrix).extents));
    if (use == read) copy(queue, cells_, matrix, WaitFor::count);
  }

  const Strided& cells() const { return cells_; }

  void store() const {
    if (cells_.space == Space::host) copy(queue_, matrix_, cells_, WaitFor::count);
  }

 private:
  Queue& queue_;
  Strided matrix_;
  Strided cells_;
  Memory memory_;
};

/// Runs `factor` on a copy of a panel in host memory, and copies that back.
void factor_on_host(Queue& queue, const Strided& panel, FunctionRef<void(const Strided&)> factor) {
  const Reachable on_host(queue, panel);
  factor(on_host.cells());
  on_host.store();
}

/// Gives `solve` a place for its status, where LAPACK can reach it, and returns whether that is 0.
bool succeeds(Queue& queue, FunctionRef<void(int*)> solve) {
  int failure = 0;
  if (!queue.tuning().has_lapack) {
    solve(&failure);
    return failure == 0;
  }
  const Scratch status(queue, element_type<int>(), 1, 1);
  solve(status.memory.as<int>());
  copy(queue, dense(&failure, Space::host, element_type<int>(), {1, 1}), status.cells, WaitFor::count);
  return failure == 0;
}

/// Finds `t` from its diagonal `d`, as `(I + d u)^-1 d`, where `u` is the part of `v^H v` above the diagonal.
void complete_triangle(Queue& queue, const Strided& a, const Strided& t) {
  const Index n = t.extents[0];
  const auto v = Scratch::column_major(queue, a.type, a.extents[0], n);
  const auto gram = Scratch::column_major(queue, a.type, n, n);
  const auto system = Scratch::column_major(queue, a.type, n, n);
  unpack_reflectors(queue, v.cells, column_range(a, {0, n}));
  keep_triangle(queue, t, Triangle::lower);
  gemm(queue, gram.cells, {v.cells, Form::adjoint}, v.cells);
  gemm(queue, system.cells, t, gram.cells);
  solve_left(queue, system.cells, {Triangle::upper, Form::plain, true}, t);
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
  unpack_reflectors(queue, top.cells, submatrix(a, panel, panel));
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
    keep_triangle(queue, triangle, Triangle::upper);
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

void geqrt(Queue& queue, const Strided& a, const Strided& t) {
  const Reachable panel(queue, a);
  const Reachable triangle(queue, t, Reachable::overwritten);
  vendor::geqrt(queue, panel.cells(), triangle.cells());
  panel.store();
  triangle.store();
  keep_triangle(queue, t, Triangle::upper);
  if (queue.tuning().gpu_kernels && queue.tuning().has_lapack) complete_triangle(queue, a, t);
}

void unpack_reflectors(Queue& queue, const Strided& v, const Strided& a) {
  copy(queue, v, a);
  const Strided top = row_range(v, {0, std::min(v.extents[0], v.extents[1])});
  keep_triangle(queue, top, Triangle::lower);
  fill_with(queue, diagonal_within(top), 1);
}

bool heevd(Queue& queue, const Strided& a, bool wants_vectors, const Strided& values) {
  const Reachable matrix(queue, a);
  const Reachable found(queue, as_column(values), Reachable::overwritten);
  const bool has_converged = succeeds(
      queue, [&](int* failure) { vendor::heevd(queue, matrix.cells(), wants_vectors, found.cells().data, failure); });
  matrix.store();
  found.store();
  return has_converged;
}

bool gesvd(Queue& queue, const Strided& a, const Strided& values, const Strided& u, const Strided& vh) {
  const Reachable matrix(queue, a);
  const Reachable found(queue, as_column(values), Reachable::overwritten);
  const Reachable left(queue, u, Reachable::overwritten);
  const Reachable right(queue, vh, Reachable::overwritten);
  const bool wants_vectors = u.extents.size() > 0;
  const bool has_converged = succeeds(queue, [&](int* failure) {
    vendor::gesvd(queue, matrix.cells(), wants_vectors, found.cells().data, (wants_vectors ? left : matrix).cells(),
                  (wants_vectors ? right : matrix).cells(), failure);
  });
  for (const Reachable* result : {&found, &left, &right}) result->store();
  return has_converged;
}

}  // namespace kshard::detail
