#include "array/storage.hpp"
#include "linalg/arguments.hpp"
#include "linalg/conditioning/condition.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/distribution/axis_partition.hpp"
#include "linalg/factorizations/tsqr.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/detail/movement.hpp>
#include <kshard/array/reduce.hpp>
#include <kshard/linalg/norm.hpp>
#include <kshard/linalg/qr.hpp>

namespace kshard::detail {
namespace {

struct WithSignOf {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(T pivot, T x) const {
    return pivot < 0 ? 0 - x : x;
  }
};

/// Gives `j` if column `j` of a column-major triangle is nearly a combination of those before it, and otherwise `n`.
template <class Real>
struct IfDependent {
  const Real* r;
  Index parts;  // of an element
  Index n;
  double tolerance;

  KOKKOS_FUNCTION Index operator()(Index j) const {
    const Real* const column = r + parts * j * n;
    const double pivot = column[parts * j];
    double squares = 0;
    for (Index i = 0; i <= parts * j; ++i) squares += squared_magnitude(column[i] / pivot);
    return squares * tolerance * tolerance < 1 ? n : j;
  }
};

/// Negates each row of a matrix for which the diagonal of `r` is negative. Householder reflections leave that real.
void take_signs(Queue& queue, const Strided& matrix, const Strided& r) {
  const Strided reals = as_real(matrix);
  const Strided pivots = real_parts(diagonal_within(r));
  with_real(r.type, [&](auto zero) {
    using T = decltype(zero);
    assign<T>(queue, "kshard::qr", reals, WithSignOf(),
              Operand<const T*>{operand<T>(pivots).first, {pivots.strides[0], 0}}, operand<const T>(reals));
  });
}

void expect_tall(const char* call, const AnyArray& a) {
  if (a.shape()[0] < a.shape()[1]) {
    fail("{}: the matrix must have at least as many rows as columns, not shape {}", call, to_string(a.shape()));
  }
  expect_finite(call, a);
}

AnyArray borrow_on_root(const Mesh& mesh, const ElementType& type, const Dims& shape) {
  const Partition rows = over_all_axes(mesh.grid(), 0).with_cuts(0, Cuts::single(shape[0], mesh.size(), 0));
  return borrow_array(type, shape, {mesh, rows});
}

void expect_independent_columns(const AnyArray& a, const Strided& r) {
  const Index n = a.shape()[1];
  const double tolerance = (8 + std::sqrt(static_cast<double>(a.shape()[0]))) * epsilon_of(r.type);
  const Reducer least{n, Extreme<true>()};
  const Box<1> columns{{0}, {a.mesh().rank() == 0 ? n : 0}};
  const Index mine = with_real(r.type, [&](auto zero) {
    const IfDependent<decltype(zero)> test{operand<decltype(zero)>(r).first, parts_of(r.type), n, tolerance};
    return fold(queue_of(a), "kshard::lstsq", least, BoxLoop(columns, test));
  });
  if (const Index pivot = all_reduce(a.mesh(), least, mine); pivot < n) {
    throw PivotError(
        fmt::format("lstsq: the matrix is singular at pivot {}: that column is a combination of those before it",
                    pivot),
        pivot);
  }
}

/// Columns can be dependent as a whole although each is far from those before it.
void expect_well_conditioned_triangle(const Mesh& mesh, const Strided& r) {
  const Index n = r.extents[0];
  const AnyArray square = borrow_on_root(mesh, r.type, {n, n});
  if (mesh.rank() == 0) copy(queue_of(mesh), cells_of(square), r);
  const double of_inverse = estimate_one_norm(borrow_on_root(mesh, r.type, {n}), [&](const AnyArray& x, Form form) {
    if (mesh.rank() == 0) solve_left(queue_of(mesh), r, {Triangle::upper, form}, as_column(cells_of(x)));
  });
  const double condition = of_inverse * norm(square, Norm::one);
  if (condition * epsilon_of(r.type) < 1) return;
  throw PivotError(
      fmt::format("lstsq: the matrix is singular to the precision of {} by pivot {}: even with its columns "
                  "equilibrated, its condition number is about {:.0e}; to insist, call qr and solve_triangular",
                  to_string(r.type), n - 1, condition),
      n - 1);
}

}  // namespace

std::pair<AnyArray, AnyArray> qr(const AnyArray& a) {
  const ProfilingRegion region = begin_call("qr", {&a});
  expect_tall("qr", a);
  const ElementType& type = a.element_type();
  const Index n = a.shape()[1];
  const AnyArray q = allocate("qr", type, a.shape(), a.sharding(), {}, Zeroed::nothing, a.names());
  const AnyArray r = allocate("qr", type, {n, n}, replicated(a.mesh()), {}, Zeroed::nothing);

  const AnyArray exponents = normalizing_exponents(a, 1);
  const Tsqr tree("qr", a, exponents);
  const AnyArray on_root = borrow_on_root(a.mesh(), type, {n, n});
  Queue& queue = queue_of(a);
  const Scratch signs(queue, type, tree.r().extents[1], n);
  if (a.mesh().rank() == 0) {
    clear(queue, signs.cells);
    fill_with(queue, diagonal_within(signs.cells), 1);
    copy(queue, cells_of(on_root), tree.r());
    for (const Strided& matrix : {signs.cells, cells_of(on_root)}) take_signs(queue, matrix, tree.r());
  }
  move_into(r, resharding(on_root));
  scale_into(r, r, {zero_exponents(r, 0), negated(exponents)});
  tree.q_times(signs, q);
  return {q, r};
}

AnyArray lstsq(const AnyArray& a, const AnyArray& b, const std::optional<Sharding>& sharding) {
  const ProfilingRegion region = begin_call("lstsq", {&a, &b});
  expect_reachable("lstsq", a.mesh(), sharding);
  expect_right_side("lstsq", a.shape(), b);
  expect_tall("lstsq", a);
  expect_finite_right_side("lstsq", b);
  Dims shape = b.shape();
  shape[0] = a.shape()[1];
  AnyArray x = allocate("lstsq", a.element_type(), shape, sharding.value_or(replicated(a.mesh())), {}, Zeroed::nothing);

  const AnyArray exponents_of_a = normalizing_exponents(a, 1);
  const AnyArray exponents_of_b = normalizing_exponents(as_matrix(b), 1);
  const Tsqr tree("lstsq", a, exponents_of_a);
  expect_independent_columns(a, tree.r());
  expect_well_conditioned_triangle(a.mesh(), tree.r());
  const Scratch projected = tree.adjoint_q_times(as_matrix(b), exponents_of_b);
  const AnyArray on_root = as_matrix(borrow_on_root(a.mesh(), a.element_type(), shape));
  if (a.mesh().rank() == 0) {
    copy(queue_of(a), cells_of(on_root), flipped(projected.cells));
    solve_left(queue_of(a), tree.r(), {Triangle::upper}, cells_of(on_root));
  }
  move_into(as_matrix(x), resharding(on_root));
  scale_into(as_matrix(x), as_matrix(x), {exponents_of_a, negated(exponents_of_b)});
  expect_finite_solution("lstsq", x);
  return x;
}

}  // namespace kshard::detail
