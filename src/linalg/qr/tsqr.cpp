#include "array/storage.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"
#include "linalg/qr/householder.hpp"

#include <kshard/array/detail/movement.hpp>

namespace kshard::detail {
namespace {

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

/// For a matrix so tall that no rank's block of rows is wide. Each rank factors its block, and the triangles are
/// stacked and factored in pairs up a binary tree, whose root is rank 0. Every matrix is stored as its transpose,
/// because cuSOLVER has QR only for column-major ones.
class Tsqr final : public Householder {
 public:
  Tsqr(const char* call, const AnyArray& a, const std::optional<AnyArray>& exponents)
      : call_(call),
        queue_(queue_of(a)),
        mesh_(a.mesh()),
        n_(a.shape()[1]),
        reflectors_(in_blocks(a, exponents)),
        factors_(factor(queue_, cells_of(reflectors_))),
        r_(queue_, a.element_type(), n_, n_) {
    const auto take_triangle = [&](const Strided& stored) {
      take_top(queue_, r_, stored);
      keep_triangle(queue_, r_.cells, Triangle::lower);
    };
    take_triangle(cells_of(reflectors_));
    for (int distance = 1; distance < mesh_.size(); distance *= 2) {
      const Scratch pair = pair_for(distance, n_);
      stacking(distance, r_, pair).run();
      nodes_.push_back({distance, pair, factor(queue_, pair.cells)});
      take_triangle(pair.cells);
    }
  }

  void r_into(const AnyArray& r) const override { from_root(r, r_); }

  void project_into(const AnyArray& y, const AnyArray& b, const AnyArray& exponents) const override {
    const Index width = b.shape()[1];
    const AnyArray blocks = in_blocks(b, exponents);
    const Scratch top(queue_, b.element_type(), width, n_);
    reflect(queue_, true, cells_of(reflectors_), factors_, cells_of(blocks));
    take_top(queue_, top, cells_of(blocks));
    for (const Node& node : nodes_) {
      const Scratch pair = pair_for(node.distance, width);
      stacking(node.distance, top, pair).run();
      reflect(queue_, true, node.reflectors.cells, node.factors, pair.cells);
      take_top(queue_, top, pair.cells);
    }
    from_root(y, top);
  }

  void expand_into(const AnyArray& x, const AnyArray& y, bool /*is_diagonal*/) const override {
    const Index width = y.shape()[1];
    const AnyArray given = borrow_on_root(mesh_, y.element_type(), {width, n_});
    move_into(given, transposing(y, {}));
    const Scratch top(queue_, y.element_type(), width, n_);
    take_top(queue_, top, cells_of(given));
    const AnyArray blocks = new_matrix(call_, x.element_type(), {width, x.shape()[0]}, reflectors_.sharding());
    const auto expand = [&](const Strided& stored, const Strided& reflectors, const Memory& factors) {
      if (stored.extents.size() == 0) return;
      clear(queue_, stored);
      copy(queue_, column_range(stored, {0, n_}), top.cells);
      reflect(queue_, false, reflectors, factors, stored);
    };
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      const Scratch pair = pair_for(node->distance, width);
      expand(pair.cells, node->reflectors.cells, node->factors);
      stacking(node->distance, top, pair).reversed().run();
    }
    expand(cells_of(blocks), cells_of(reflectors_), factors_);
    move_into(x, transposing(blocks, {}));
  }

 private:
  /// A factored pair of triangles, on the rank that took them in. Elsewhere it is empty.
  struct Node {
    int distance;
    Scratch reflectors;
    Memory factors;
  };

  AnyArray in_blocks(const AnyArray& matrix, const std::optional<AnyArray>& exponents) const {
    // LAPACK counts rows in `int`, and cuSOLVER its workspace, which can be twice the block.
    const Index rows = ceil_div(matrix.shape()[0], mesh_.size());
    if (on_gpu ? rows * matrix.shape()[1] >= Index{1} << 29 : rows >= Index{1} << 31) {
      fail(ErrorCode::unsupported, "{}: a rank would have {} rows of shape {}, and takes under {}; use more ranks",
           call_, rows, to_string(matrix.shape()), on_gpu ? "2^29 elements" : "2^31 rows");
    }
    Movement movement = transposing(matrix, {});
    movement.call = call_;
    AnyArray blocks = move_to_new(movement, over_all_axes(mesh_, 1));
    if (exponents) scale_into(blocks, blocks, {*exponents, zero_exponents(blocks, 1)});
    return blocks;
  }

  void from_root(const AnyArray& target, const Scratch& stored) const {
    const AnyArray on_root = borrow_on_root(mesh_, target.element_type(), target.shape());
    if (mesh_.rank() == 0) copy(queue_, cells_of(on_root), flipped(stored.cells));
    move_from_root(target, on_root);
  }

  Scratch pair_for(int distance, Index width) const {
    const int rank = mesh_.rank();
    const bool takes_in = rank % (2 * distance) == 0 && rank + distance < mesh_.size();
    return {queue_, reflectors_.element_type(), takes_in ? width : 0, 2 * n_};
  }

  /// Puts this rank's `top` above that of the rank `distance` further on.
  Transfer stacking(int distance, const Scratch& top, const Scratch& pair) const {
    CommSchedule schedule;
    schedule.rank = mesh_.rank();
    schedule.ranks = mesh_.size();
    const auto piece = [&](int peer, Index offset) {
      return Piece{peer, 0, false, top.cells.extents, {0, {n_, 1}}, {offset, {2 * n_, 1}}};
    };
    if (pair.cells.extents.size() > 0) {
      schedule.locals.push_back(piece(schedule.rank, 0));
      schedule.receives.push_back(piece(schedule.rank + distance, n_));
    } else if (schedule.rank % (2 * distance) == distance && top.cells.extents.size() > 0) {
      schedule.sends.push_back(piece(schedule.rank - distance, n_));
    }
    return Transfer::of(mesh_, std::move(schedule), {Field{top.cells.type, top.memory, pair.memory}});
  }

  const char* call_;
  Queue& queue_;
  Mesh mesh_;
  Index n_;
  AnyArray reflectors_;
  Memory factors_;
  std::vector<Node> nodes_;
  Scratch r_;
};

}  // namespace

std::unique_ptr<Householder> factor_by_tree(const char* call, const AnyArray& a,
                                            const std::optional<AnyArray>& exponents) {
  return std::make_unique<Tsqr>(call, a, exponents);
}

}  // namespace kshard::detail
