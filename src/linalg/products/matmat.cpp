#include "array/storage.hpp"
#include "linalg/arguments.hpp"
#include "linalg/distribution/look_ahead.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/products/product.hpp"

namespace kshard::detail {
namespace {

/// Only this rank can know that the result overlaps an operand, so it copies the operand by itself.
AnyArray apart_from(const AnyArray& result, const AnyArray& operand) {
  const ArrayState& state = operand.state();
  if (!state.memory.overlaps(result.state().memory)) return operand;
  AnyArray copied = wrap_memory(workspace(Space::device, bytes_of(state.storage.extents, state.storage.type)),
                                state.storage.type, state.sharding, state.layout, state.ghosts);
  copy(queue_of(operand), copied.state().storage, state.storage);
  return copied;
}

class Multiplication {
 public:
  Multiplication(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options)
      : product_(product_of(c, a, b, options)),
        arrays_{apart_from(c, b), apart_from(c, a), c},
        options_(options),
        queue_(queue_of(c)),
        look_ahead_(queue_) {}

  /// A transfer follows what the main queue has been given when it starts, and holds up the second queue until then. So
  /// the next panels start before this step's product, and arrive before anything starts that follows it.
  void run() {
    if (product_.travels(role_c)) prepare_sums();
    Operands next = fetch(0);
    next.await();
    for (Index step = 0; step < product_.steps(); ++step) {
      const Operands now = std::exchange(next, step + 1 < product_.steps() ? fetch(step + 1) : Operands());
      const Memory partial_sums = multiply(now, step);
      next.await();
      if (!product_.travels(role_c)) continue;
      look_ahead_.post(c().mesh(), product_.fetch(role_c, step).reversed(), {type(), partial_sums, sums_}, true);
    }
    look_ahead_.finish();
    if (!product_.sums()) return;
    Transfer::of(c().mesh(), product_.share_sums(), {Field{type(), sums_, c().state().memory}}).run();
  }

 private:
  struct Part {
    Strided cells;
    Memory memory;
    Transfer transfer;
  };

  struct Operands {
    Part a;
    Part b;

    void await() const {
      a.transfer.wait_for_arrival();
      b.transfer.wait_for_arrival();
    }
  };

  const AnyArray& c() const { return arrays_[role_c]; }
  const ElementType& type() const { return c().element_type(); }

  Part part(Role role, Index step) const {
    const auto [region, is_in_place] = product_.part(role, step);
    if (is_in_place) return {part_of(cells_of(arrays_[role]), region), {}, {}};
    const Scratch panel(queue_, type(), region.hi[0], region.hi[1]);
    return {panel.cells, panel.memory, {}};
  }

  Operands fetch(Index step) {
    const auto start = [&](Role role) {
      Part result = part(role, step);
      if (!product_.travels(role)) return result;
      const AnyArray& array = arrays_[role];
      result.transfer =
          look_ahead_.post(array.mesh(), product_.fetch(role, step), {type(), array.state().memory, result.memory});
      return result;
    };
    return {start(role_a), start(role_b)};
  }

  /// Leaves `beta c` where the partial sums will be added.
  void prepare_sums() {
    const Strided& cells = cells_of(c());
    if (!product_.sums()) {
      sums_ = c().state().memory;
      return rescale(queue_, cells, options_.beta);
    }
    Region share = product_.sums()->box(c().mesh().rank());
    for (const int d : {0, 1}) {
      share.lo[d] -= c().box().lo[d];
      share.hi[d] -= c().box().lo[d];
    }
    const Scratch sums(queue_, type(), share.shape()[0], share.shape()[1]);
    sums_ = sums.memory;
    options_.beta == 0.0 ? clear(queue_, sums.cells)
                         : axpby(queue_, sums.cells, options_.beta, part_of(cells, share), 0);
  }

  Memory multiply(const Operands& operands, Index step) {
    const MatrixOperand a(operands.a.cells, options_.a);
    const MatrixOperand b(operands.b.cells, options_.b);
    const Part result = part(role_c, step);
    const Number beta = step == 0 ? options_.beta : Number(1);
    look_ahead_.overlap({0, a.rows()}, [&](Span rows) {
      gemm(queue_, row_range(result.cells, rows), a.part(rows, {0, a.columns()}), b, options_.alpha,
           product_.travels(role_c) ? Number(0) : beta);
    });
    return result.memory;
  }

  Product product_;
  std::array<AnyArray, 3> arrays_;
  const MatmulOptions& options_;
  Queue& queue_;
  LookAheadQueue look_ahead_;
  Memory sums_;
};

}  // namespace

void multiply_matrices(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  Multiplication(c, a, b, options).run();
}

}  // namespace kshard::detail
