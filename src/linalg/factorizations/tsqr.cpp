#include "array/storage.hpp"
#include "linalg/arguments.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/distribution/axis_partition.hpp"
#include "linalg/factorizations/tsqr.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/vendor/vendor.hpp"

#include <kshard/array/detail/movement.hpp>

// Every matrix here is stored as its transpose, because cuSOLVER has QR only for column-major ones.

namespace kshard::detail {
namespace {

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
  return stored.extents.size() > 0 ? vendor::geqrf(queue, flipped(stored)) : Memory();
}

void reflect(Queue& queue, bool adjoint, const Strided& reflectors, const Memory& factors, const Strided& stored) {
  if (reflectors.extents.size() > 0 && stored.extents.size() > 0) {
    vendor::unmqr(queue, adjoint, flipped(reflectors), factors, flipped(stored));
  }
}

/// Copies the first rows of a block, on the ranks that have one.
void take_top(Queue& queue, const Scratch& top, const Strided& stored) {
  if (stored.extents.size() > 0) copy(queue, top.cells, column_range(stored, {0, top.cells.extents[1]}));
}

}  // namespace

Tsqr::Tsqr(const char* call, const AnyArray& a, const AnyArray& exponents)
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

Scratch Tsqr::adjoint_q_times(const AnyArray& b, const AnyArray& exponents) const {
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

void Tsqr::q_times(const Scratch& square, const AnyArray& target) const {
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

AnyArray Tsqr::in_blocks(const AnyArray& matrix, const AnyArray& exponents) const {
  // LAPACK counts rows in `int`, and cuSOLVER its workspace, which can be twice the block.
  const Index rows = ceil_div(matrix.shape()[0], leaves_);
  if (on_gpu ? rows * matrix.shape()[1] >= Index{1} << 29 : rows >= Index{1} << 31) {
    fail(ErrorCode::unsupported, "{}: a rank would have {} rows of shape {}, and takes under {}; use more ranks", call_,
         rows, to_string(matrix.shape()), on_gpu ? "2^29 elements" : "2^31 rows");
  }
  Movement movement = transposing(matrix, {});
  movement.call = call_;
  AnyArray blocks = move_to_new(movement, sharding_);
  scale_into(blocks, blocks, {exponents, zero_exponents(blocks, 1)});
  return blocks;
}

Scratch Tsqr::pair_for(int distance, Index width) const {
  const int rank = sharding_.mesh().rank();
  const bool takes_in = rank % (2 * distance) == 0 && rank + distance < leaves_;
  return {queue_, reflectors_.element_type(), takes_in ? width : 0, 2 * n_};
}

/// Puts this rank's `top` above that of the rank `distance` further on.
Transfer Tsqr::stacking(int distance, const Scratch& top, const Scratch& pair) const {
  const Mesh& mesh = sharding_.mesh();
  Plan plan;
  plan.rank = mesh.rank();
  plan.ranks = mesh.size();
  const auto piece = [&](int peer, Index offset) {
    return Piece{peer, 0, false, top.cells.extents, {0, {n_, 1}}, {offset, {2 * n_, 1}}};
  };
  if (pair.cells.extents.size() > 0) {
    plan.locals.push_back(piece(plan.rank, 0));
    plan.receives.push_back(piece(plan.rank + distance, n_));
  } else if (plan.rank % (2 * distance) == distance && top.cells.extents.size() > 0) {
    plan.sends.push_back(piece(plan.rank - distance, n_));
  }
  return Transfer::of(mesh, std::move(plan), {Field{top.cells.type, top.memory, pair.memory}});
}

}  // namespace kshard::detail
