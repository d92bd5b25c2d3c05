#include "array/storage.hpp"
#include "linalg/arguments.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/reduce.hpp>
#include <kshard/linalg/norm.hpp>
#include <kshard/linalg/qr.hpp>

namespace kshard::detail {
namespace {

/// Cuts one dimension over all axes, so that block `i` is on rank `i`.
Partition over_all_axes(const Grid& grid, int dim) {
  std::vector<SpecEntry> entries(static_cast<std::size_t>(dim) + 1);
  std::vector<std::string>& names = entries.back().names;
  for (const MeshAxis& axis : grid.axes()) names.push_back(axis.name);
  std::stable_sort(names.begin(), names.end(), [&](const std::string& a, const std::string& b) {
    return grid.stride(grid.axis(a)) > grid.stride(grid.axis(b));
  });
  return {grid, PartitionSpec(std::move(entries))};
}

/// As many ranks as can each have a block that is not wide.
int leaves_for(const AnyArray& a) {
  return static_cast<int>(std::clamp<Index>(a.shape()[0] / std::max<Index>(a.shape()[1], 1), 1, a.mesh().size()));
}

Sharding blocks_on_leaves(const AnyArray& a, int leaves) {
  const Grid& grid = a.mesh().grid();
  const Cuts even = Cuts::even(a.shape()[0], leaves);
  std::vector<Index> bounds;
  for (int rank = 0; rank <= grid.size(); ++rank) bounds.push_back(even.begin(std::min(rank, leaves)));
  return Sharding(a.mesh(), over_all_axes(grid, 1)).with_cuts(1, std::move(bounds));
}

Memory factor(Queue& queue, const Strided& stored) {
  return stored.extents.size() > 0 ? geqrf(queue, flipped(stored)) : Memory();
}

void reflect(Queue& queue, bool adjoint, const Strided& reflectors, const Memory& factors, const Strided& stored) {
  if (reflectors.extents.size() > 0 && stored.extents.size() > 0) {
    unmqr(queue, adjoint, flipped(reflectors), factors, flipped(stored));
  }
}

/// Copies the first rows of a block, on the ranks that have one.
void take_top(Queue& queue, const Scratch& top, const Strided& stored) {
  if (stored.extents.size() > 0) copy(queue, top.cells, column_range(stored, {0, top.cells.extents[1]}));
}

/// The QR factorisation of a tall matrix. Each rank factors a block of rows, and the triangles are stacked and factored
/// in pairs up a binary tree, whose root is rank 0. Everything here is collective. Every matrix is stored as its
/// transpose, because cuSOLVER has QR only for column-major ones.
class Tsqr {
 public:
  /// Column `j` of `a` is first multiplied by 2^`exponents[j]`, as is that of `b` below.
  Tsqr(const char* call, const AnyArray& a, const AnyArray& exponents)
      : call_(call),
        queue_(queue_of(a)),
        n_(a.shape()[1]),
        leaves_(leaves_for(a)),
        sharding_(blocks_on_leaves(a, leaves_)),
        reflectors_(in_blocks(a, exponents)),
        factors_(factor(queue_, cells_of(reflectors_))),
        r_(queue_, a.element_type(), a.mesh().rank() < leaves_ ? n_ : 0, n_) {
    const auto take_triangle = [&](const Strided& stored) {
      take_top(queue_, r_, stored);
      keep_triangle(queue_, r_.cells, Triangle::lower);
    };
    take_triangle(cells_of(reflectors_));
    for (int distance = 1; distance < leaves_; distance *= 2) {
      const Scratch pair = pair_for(distance, n_);
      stacking(distance, r_, pair).run();
      nodes_.push_back({distance, pair, factor(queue_, pair.cells)});
      take_triangle(pair.cells);
    }
  }

  /// Column-major, and meaningful on the root alone.
  Strided r() const { return flipped(r_.cells); }

  /// The transpose of `q^H b`, on the root.
  Scratch adjoint_q_times(const AnyArray& b, const AnyArray& exponents) const {
    const Index width = b.shape()[1];
    const AnyArray blocks = in_blocks(b, exponents);
    Scratch top(queue_, b.element_type(), sharding_.mesh().rank() < leaves_ ? width : 0, n_);
    reflect(queue_, true, cells_of(reflectors_), factors_, cells_of(blocks));
    take_top(queue_, top, cells_of(blocks));
    for (const Node& node : nodes_) {
      const Scratch pair = pair_for(node.distance, width);
      stacking(node.distance, top, pair).run();
      reflect(queue_, true, node.reflectors.cells, node.factors, pair.cells);
      take_top(queue_, top, pair.cells);
    }
    return top;
  }

  /// Sets `target` to `q` times a square matrix, whose transpose the root gives.
  void q_times(const Scratch& square, const AnyArray& target) const {
    const AnyArray blocks = allocate_like(call_, reflectors_, target.element_type(), Zeroed::nothing);
    const auto expand = [&](const Strided& stored, const Strided& reflectors, const Memory& factors) {
      if (stored.extents.size() == 0) return;
      clear(queue_, stored);
      copy(queue_, column_range(stored, {0, n_}), square.cells);
      reflect(queue_, false, reflectors, factors, stored);
    };
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      const Scratch pair = pair_for(node->distance, n_);
      expand(pair.cells, node->reflectors.cells, node->factors);
      stacking(node->distance, square, pair).reversed().run();
    }
    expand(cells_of(blocks), cells_of(reflectors_), factors_);
    move_into(target, transposing(blocks, {}));
  }

 private:
  /// A factored pair of triangles, on the rank that took them in. Elsewhere it is empty.
  struct Node {
    int distance;
    Scratch reflectors;
    Memory factors;
  };

  AnyArray in_blocks(const AnyArray& matrix, const AnyArray& exponents) const {
    // LAPACK counts rows in `int`, and cuSOLVER its workspace, which can be twice the block.
    const Index rows = ceil_div(matrix.shape()[0], leaves_);
    if (on_gpu ? rows * matrix.shape()[1] >= Index{1} << 29 : rows >= Index{1} << 31) {
      fail(ErrorCode::unsupported, "{}: a rank would have {} rows of shape {}, and takes under {}; use more ranks",
           call_, rows, to_string(matrix.shape()), on_gpu ? "2^29 elements" : "2^31 rows");
    }
    Movement movement = transposing(matrix, {});
    movement.call = call_;
    AnyArray blocks = move_to_new(movement, sharding_);
    scale_into(blocks, blocks, {exponents, zero_exponents(blocks, 1)});
    return blocks;
  }

  Scratch pair_for(int distance, Index width) const {
    const int rank = sharding_.mesh().rank();
    const bool takes_in = rank % (2 * distance) == 0 && rank + distance < leaves_;
    return {queue_, reflectors_.element_type(), takes_in ? width : 0, 2 * n_};
  }

  /// Puts this rank's `top` above that of the rank `distance` further on.
  Transfer stacking(int distance, const Scratch& top, const Scratch& pair) const {
    const Mesh& mesh = sharding_.mesh();
    CommSchedule schedule;
    schedule.rank = mesh.rank();
    schedule.ranks = mesh.size();
    const auto piece = [&](int peer, Index offset) {
      return Piece{peer, 0, false, top.cells.extents, {0, {n_, 1}}, {offset, {2 * n_, 1}}};
    };
    if (pair.cells.extents.size() > 0) {
      schedule.locals.push_back(piece(schedule.rank, 0));
      schedule.receives.push_back(piece(schedule.rank + distance, n_));
    } else if (schedule.rank % (2 * distance) == distance && top.cells.extents.size() > 0) {
      schedule.sends.push_back(piece(schedule.rank - distance, n_));
    }
    return Transfer::of(mesh, std::move(schedule), {Field{top.cells.type, top.memory, pair.memory}});
  }

  const char* call_;
  Queue& queue_;
  Index n_;
  int leaves_;
  Sharding sharding_;  // of a transpose, which holds each block column-major
  AnyArray reflectors_;
  Memory factors_;
  std::vector<Node> nodes_;
  Scratch r_;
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
  const auto with_sign = KOKKOS_LAMBDA(double x, double pivot) { return pivot < 0 ? 0 - x : x; };
  update_rows(queue, "kshard::qr", matrix, with_sign, diagonal_within(r));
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
  const Reducer lowest{n, Extreme<true>()};
  const Box<1> columns{{0}, {a.mesh().rank() == 0 ? n : 0}};
  const Index mine = with_real(r.type, [&](auto zero) {
    const IfDependent<decltype(zero)> test{operand<decltype(zero)>(r).first, parts_of(r.type), n, tolerance};
    return fold(queue_of(a), "kshard::lstsq", lowest, BoxLoop(columns, test));
  });
  if (const Index pivot = all_reduce(a.mesh(), lowest, mine); pivot < n) {
    fail_at(pivot, "lstsq: the matrix is singular at pivot {}: that column is a combination of those before it", pivot);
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
  fail_at(n - 1,
          "lstsq: the matrix is singular to the precision of {} by pivot {}: even with its columns "
          "equilibrated, its condition number is about {:.0e}; to insist, call qr and solve_triangular",
          to_string(r.type), n - 1, condition);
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
