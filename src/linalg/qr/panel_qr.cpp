// Right-looking Householder QR of a block-cyclic matrix, as in CAQR and SLATE. Each rank of a panel factors its own
// rows, and their triangles are stacked and factored once more. So a panel is two block reflectors, of which only the
// second joins the rows of different ranks.

#include "linalg/conditioning/scaling.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"
#include "linalg/qr/householder.hpp"

namespace kshard::detail {
namespace {

constexpr StorageOrder by_columns = StorageOrder::column_major;

/// The reflectors of some columns. On each rank, the first is `I - v t v^H`. The second is `I - w y^H`, on the first
/// block of rows of each rank. `squares` has `t`, `y` and `w` side by side, or only `t` if the grid has one row.
struct Reflectors {
  Span columns() const { return v.columns().span; }

  Strided square(Index number, Index rows) const {
    const Index width = columns().size();
    return submatrix(squares.cells(), {0, rows}, {number * width, (number + 1) * width});
  }

  Patch v;
  Patch squares;
};

struct SentReflectors {
  Reflectors await(LookAheadQueue& look_ahead) const { return {v.await(look_ahead), squares.await(look_ahead)}; }

  Broadcast v;
  Broadcast squares;
};

void reflect_own_rows(LookAheadQueue& look_ahead, const Reflectors& h, Form form, const Patch& c, Span columns) {
  Queue& queue = c.queue();
  const Strided cells = c.cells(h.v.rows().span, columns);
  if (cells.extents.size() == 0) return;
  const Index width = h.columns().size();
  look_ahead.in_strips(cells.extents[1], [&](Span strip) {
    const auto projection = Scratch::column_major(queue, c.type(), width, strip.size());
    const auto weights = Scratch::column_major(queue, c.type(), width, strip.size());
    gemm(queue, projection.cells, {h.v.cells(), Form::adjoint}, column_range(cells, strip));
    gemm(queue, weights.cells, {h.square(0, width), form}, projection.cells);
    gemm(queue, column_range(cells, strip), h.v.cells(), weights.cells, -1, 1);
  });
}

void reflect_stacked_rows(const Reflectors& h, Form form, const Patch& c, Span columns) {
  const int ranks = c.grid().size(0);
  if (ranks == 1 || columns.size() == 0) return;
  Queue& queue = c.queue();
  const Span width{0, h.columns().size()};
  const Span stacked = h.squares.rows().span;
  const Strided cells = c.cells({stacked.begin, std::min(stacked.end, c.rows().span.end)}, columns);
  Strided y = h.square(1, cells.extents[0]);
  Strided w = h.square(2, cells.extents[0]);
  if (form == Form::adjoint) std::swap(y, w);

  const DistributedRange across{columns, c.columns().distribution};
  const Patch projection = c.scratch({width, AxisDistribution()}, across, by_columns);
  const Patch sums =
      c.scratch({width, AxisDistribution::along(c.grid(), 0, ceil_div(width.end, ranks))}, across, by_columns);
  gemm(queue, projection.cells(), {y, Form::adjoint}, cells);
  clear(queue, sums.cells());
  const Transfer all_gather = projection.from(sums);
  all_gather.adding_back().run();
  all_gather.run();
  gemm(queue, cells, w, projection.cells(), -1, 1);
}

/// Multiplies some columns of `c` by the reflectors, or by their adjoint.
void reflect(LookAheadQueue& look_ahead, const Reflectors& h, Form form, const Patch& c, Span columns) {
  if (form == Form::plain) reflect_stacked_rows(h, form, c, columns);
  reflect_own_rows(look_ahead, h, form, c, columns);
  if (form == Form::adjoint) reflect_stacked_rows(h, form, c, columns);
}

/// One rank factors the stack of a panel, which must cost no more than that rank's update. Each rank holds squares of
/// the block, so that is no larger than the matrix either.
CyclicMatrix copy_for_qr(const char* call, const AnyArray& a, FactorOptions options) {
  const auto m = static_cast<double>(a.shape()[0]);
  const auto n = static_cast<double>(std::max<Index>(a.shape()[1], 1));
  const double ranks = a.mesh().size();
  const double grid_rows = std::clamp(std::sqrt(ranks * m / n), 1.0, ranks);
  const auto affordable = static_cast<Index>(std::sqrt(m * n / ranks / grid_rows));
  const Index widest = std::clamp<Index>(affordable / 32 * 32, 32, queue_of(a).tuning().factor_block * 3 / 8);
  options.block = std::min(options.block, std::max<Index>(std::min(a.shape()[0], a.shape()[1]), 1));
  return CyclicMatrix::copy_of(call, a, std::nullopt, by_columns, options, widest);
}

class PanelQr final : public Householder {
 public:
  PanelQr(const char* call, const AnyArray& a, const FactorOptions& options, const std::optional<AnyArray>& exponents)
      : call_(call), a_(copy_for_qr(call, a, options)) {
    if (exponents) scale_patch(a_, {zero_exponents(a, 0), *exponents});
    const Index height = a_.block_size() * a_.grid().size(0);
    for (Index number = 0; number < a_.block_count(); ++number) {
      const Span k = a_.block(number);
      const Span side_by_side{0, (a_.grid().size(0) > 1 ? 3 : 1) * k.size()};
      squares_.push_back(a_.scratch({{k.begin, k.begin + height}, a_.down()},
                                    {side_by_side, a_.across().all_on_owner_of(k.begin)}, by_columns));
      clear(a_.queue(), squares_.back().cells());
    }
    factor_all();
  }

  void r_into(const AnyArray& r) const override {
    Patch(r).from(a_).run();
    keep_triangle(a_.queue(), cells_of(r), Triangle::upper, r.box().lo);
  }

  void project_into(const AnyArray& y, const AnyArray& b, const AnyArray& exponents) const override {
    const CyclicMatrix c = beside_a(b.shape()[1]);
    c.from(Patch(b)).run();
    scale_patch(c, {zero_exponents(b, 0), exponents});
    multiply(c, Form::adjoint, false);
    Patch(y).from(c).run();
  }

  void expand_into(const AnyArray& x, const AnyArray& y, bool is_diagonal) const override {
    const CyclicMatrix c = beside_a(y.shape()[1]);
    clear(c.queue(), c.cells({a_.order(), a_.shape()[0]}, c.columns().span));
    c.from(Patch(y), Span{0, a_.order()}, c.columns().span).run();
    multiply(c, Form::plain, is_diagonal);
    Patch(x).from(c).run();
  }

 private:
  CyclicMatrix beside_a(Index columns) const {
    return CyclicMatrix::create(call_, a_.mesh(), a_.type(), {a_.shape()[0], columns}, by_columns, a_.options());
  }

  Span from_diagonal(Span k) const { return {k.begin, a_.shape()[0]}; }
  const Patch& squares_of(Index number) const { return squares_[static_cast<std::size_t>(number)]; }

  void factor_all() const {
    if (a_.order() == 0) return;
    LookAheadQueue look_ahead = LookAheadQueue::for_factoring(a_.mesh());
    SentReflectors next = look_ahead.fork([&] { return factor(look_ahead, 0); }, [] {});
    look_ahead.join();
    for (Index number = 0; number < a_.block_count(); ++number) {
      const Reflectors h = next.await(look_ahead);
      const Span ahead = a_.block(number + 1);
      const Span rest{ahead.end, a_.shape()[1]};
      const auto update_rest = [&] { reflect_own_rows(look_ahead, h, Form::adjoint, a_, rest); };
      reflect(look_ahead, h, Form::adjoint, a_, ahead);
      if (ahead.size() == 0) {
        update_rest();
      } else {
        next = look_ahead.fork([&] { return factor(look_ahead, number + 1); }, update_rest);
      }
      reflect_stacked_rows(h, Form::adjoint, a_, rest);  // after the fork, since its messages make the host wait
      look_ahead.join();
    }
    look_ahead.finish();
  }

  SentReflectors factor(LookAheadQueue& look_ahead, Index number) const {
    Queue& queue = look_ahead.queue();
    const Span k = a_.block(number);
    const Strided own = a_.cells(from_diagonal(k), k);
    const Span count{0, std::min(own.extents[0], own.extents[1])};
    if (count.size() > 0) geqrt(queue, own, submatrix(squares_of(number).cells(), count, count));
    if (a_.grid().size(0) > 1) factor_stack(look_ahead, k, squares_of(number), row_range(own, count));
    return send(look_ahead, number);
  }

  /// The triangles travel in the place of `y`. The factor that results replaces that of the diagonal block.
  void factor_stack(const LookAheadQueue& look_ahead, Span k, const Patch& squares, const Strided& triangle) const {
    Queue& queue = look_ahead.queue();
    const Span rows = squares.rows().span;
    const Span of_y{k.size(), 2 * k.size()};
    const Span of_w{of_y.end, 3 * k.size()};
    if (triangle.extents.size() > 0) {
      const Strided place = submatrix(squares.cells(), {0, triangle.extents[0]}, of_y);
      copy(queue, place, triangle);
      keep_triangle(queue, place, Triangle::upper);
    }
    const Patch stack =
        a_.scratch(queue, a_.type(), {rows, a_.down().all_on_owner_of(k.begin)}, squares.columns(), by_columns);
    look_ahead.run(stack.from(squares, rows, of_y));
    if (stack.cells().extents.size() > 0) {
      const Strided y = stack.cells(rows, of_y);
      const Strided w = stack.cells(rows, of_w);
      const auto t = Scratch::column_major(queue, a_.type(), k.size(), k.size());
      copy(queue, w, y);
      geqrt(queue, w, t.cells);
      unpack_reflectors(queue, y, w);
      const Strided r = row_range(w, {0, k.size()});
      keep_triangle(queue, r, Triangle::upper);
      keep_triangle(queue, triangle, Triangle::lower, {0, 1});
      axpby(queue, flipped(triangle), 1, flipped(r), 1);
      gemm(queue, w, y, t.cells);
    }
    look_ahead.run(squares.from(stack, rows, {of_y.begin, of_w.end}));
  }

  SentReflectors send(LookAheadQueue& look_ahead, Index number) const {
    const Span k = a_.block(number);
    const Patch v =
        a_.scratch(look_ahead.queue(), a_.type(), {from_diagonal(k), a_.down()}, {k, a_.across()}, by_columns);
    unpack_reflectors(look_ahead.queue(), v.cells(), a_.cells(from_diagonal(k), k));
    return {v.broadcast(look_ahead, a_.down(), AxisDistribution()),
            squares_of(number).broadcast(look_ahead, a_.down(), AxisDistribution())};
  }

  void multiply(const CyclicMatrix& c, Form form, bool is_diagonal) const {
    const Index panels = a_.block_count();
    if (panels == 0) return;
    LookAheadQueue look_ahead(a_.queue());
    const auto send_in = [&](Index turn) { return send(look_ahead, form == Form::adjoint ? turn : panels - 1 - turn); };
    SentReflectors next = send_in(0);
    for (Index turn = 0; turn < panels; ++turn) {
      const Reflectors h = (turn + 1 < panels ? std::exchange(next, send_in(turn + 1)) : next).await(look_ahead);
      reflect(look_ahead, h, form, c, {is_diagonal ? h.columns().begin : 0, c.shape()[1]});
    }
    look_ahead.finish();
  }

  const char* call_;
  CyclicMatrix a_;              // `r`, and below it each rank's `v`
  std::vector<Patch> squares_;  // of each panel, on the ranks that have its columns
};

}  // namespace

std::unique_ptr<Householder> factor_by_panels(const char* call, const AnyArray& a, const FactorOptions& options,
                                              const std::optional<AnyArray>& exponents) {
  return std::make_unique<PanelQr>(call, a, options, exponents);
}

}  // namespace kshard::detail
