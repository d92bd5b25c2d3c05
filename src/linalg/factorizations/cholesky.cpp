// Right-looking Cholesky. The ranks of the next panel update and factor it first, and it travels while all ranks update
// the rest. The matrix is kept column-major, in which order BLAS is fastest on tall panels.

#include "linalg/arguments.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/local/lapack.hpp"

#include <kshard/linalg/basics.hpp>

namespace kshard::detail {
namespace {

class CholeskySweep {
 public:
  explicit CholeskySweep(const CyclicMatrix& a)
      : a_(a),
        look_ahead_(LookAheadQueue::for_factoring(a.mesh())),
        failed_minors_(look_ahead_.queue().borrow(Space::device, a.block_count() * Index{sizeof(int)})) {}

  /// Returns the first pivot that this rank found not to be positive. It carries on past one, as the others must.
  Index run() {
    Panel panel = make_panel(a_.block(0), [] {});
    for (Index number = 1; number < a_.block_count(); ++number) {
      update(a_.block(number), panel);
      panel = make_panel(a_.block(number), [&] {
        for (Index later = number + 1; later < a_.block_count(); ++later) update(a_.block(later), panel);
      });
    }
    look_ahead_.finish();
    const std::vector<int> minors = read_ints(a_.queue(), failed_minors_, static_cast<Index>(factored_.size()));
    for (std::size_t i = 0; i < minors.size(); ++i) {
      if (minors[i] > 0) return factored_[i] + minors[i] - 1;
    }
    return Diagonal::nowhere;
  }

 private:
  /// The part of some columns below their diagonal block, distributed as the matrix's rows are, and as its columns.
  struct Panel {
    Patch by_rows;
    Patch by_columns;
  };

  Patch scratch(const DistributedRange& rows, const DistributedRange& columns) const {
    return a_.scratch(look_ahead_.queue(), a_.type(), rows, columns, StorageOrder::column_major);
  }

  Panel make_panel(Span k, FunctionRef<void()> update_rest) {
    const Patch by_rows = look_ahead_.fork([&] { return factor(k); }, update_rest).await(look_ahead_);
    const Patch by_columns = scratch({a_.after(k), a_.across()}, by_rows.columns());
    by_columns.fetch(look_ahead_.queue(), by_rows);
    look_ahead_.join();
    return {by_rows, by_columns};
  }

  Broadcast factor(Span k) {
    Queue& queue = look_ahead_.queue();
    if (const Strided diagonal = a_.cells(k, k); diagonal.extents.size() > 0) {
      potrf(queue, diagonal, failed_minors_.as<int>() + factored_.size());
      factored_.push_back(k.begin);
    }
    const Patch top = scratch({k, AxisDistribution()}, {k, a_.across()});
    top.fetch(queue, a_);
    // `below = a top^-H`, transposed.
    solve_left(queue, top.cells(), {Triangle::lower, Form::conjugated}, flipped(a_.cells(a_.after(k), k)));
    const Patch below = scratch({a_.after(k), a_.down()}, {k, a_.across()});
    copy(queue, below.cells(), a_.cells(a_.after(k), k));
    return below.broadcast(look_ahead_, a_.down(), AxisDistribution());
  }

  /// Takes a panel's share off one block of columns.
  void update(Span columns, const Panel& panel) {
    const Span k = panel.by_rows.columns().span;
    const Span below = a_.after(columns);
    const Strided right = panel.by_columns.cells(columns, k);
    if (right.extents.size() == 0) return;
    const Strided diagonal = a_.cells(columns, columns);
    if (diagonal.extents.size() > 0) herk(a_.queue(), right, diagonal);
    gemm(a_.queue(), a_.cells(below, columns), panel.by_rows.cells(below, k), {right, Form::adjoint}, -1, 1);
    look_ahead_.progress();
  }

  const CyclicMatrix& a_;
  LookAheadQueue look_ahead_;
  std::vector<Index> factored_;  // the first index of each diagonal block that this rank has factored
  Memory failed_minors_;         // of those blocks; read at the end, so that no panel waits for a GPU
};

/// Returns the first pivot that is not positive.
Index cholesky_in_one_call(const CyclicMatrix& a) {
  const Memory failed_minor = a.queue().borrow(Space::device, sizeof(int));
  potrf(a.queue(), a.cells(), failed_minor.as<int>());
  const int minor = read_ints(a.queue(), failed_minor, 1).front();
  return minor > 0 ? minor - 1 : Diagonal::nowhere;
}

}  // namespace

AnyFactor AnyFactor::cholesky(const char* call, const AnyArray& a, const FactorOptions& options) {
  const ProfilingRegion region = begin_call(call, {&a}, to_string(options));
  expect_square(call, a);
  const CyclicMatrix l = CyclicMatrix::copy_of(call, a, Triangle::lower, StorageOrder::column_major, options);
  const Diagonal pivots =
      read_diagonal(l, is_factored_whole(a, options) ? cholesky_in_one_call(l) : CholeskySweep(l).run());
  if (const Index pivot = pivots.first_bad; pivot != Diagonal::nowhere) {
    expect_finite(call, a, {-pivot, 0, pivot});
    fail_at(pivot, "{}: the matrix is not positive definite: pivot {} is not positive", call, pivot);
  }
  Factorization result{l, a.sharding(), pivots, 2 * pivots.log_magnitude};
  result.diagonal = diagonal(a);
  return AnyFactor(std::make_shared<const Factorization>(std::move(result)));
}

}  // namespace kshard::detail
