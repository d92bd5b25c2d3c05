// Right-looking Cholesky. The ranks of the next panel update and factor it first, and it travels while all ranks update
// the rest. The matrix is kept column-major, in which order BLAS is fastest on tall panels.

#include "linalg/arguments.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/vendor/vendor.hpp"

#include <kshard/linalg/basics.hpp>

namespace kshard::detail {
namespace {

class CholeskySweep {
 public:
  explicit CholeskySweep(const CyclicMatrix& a)
      : a_(a), failed_minors_(unconverted_queue().borrow(Space::device, a.block_count() * Index{sizeof(int)})) {}

  /// Returns the first pivot that this rank found not to be positive. It carries on past one, as the others must.
  Index run() {
    auto next = factor_panel(a_.block(0));
    for (Index number = 1; number < a_.block_count(); ++number) {
      LookAheadQueue::await(next.second);
      const Patch by_rows = next.first;
      const Patch by_columns = scratch({by_rows.rows().span, a_.across()}, by_rows.columns());
      deliver(by_columns.from(by_rows));

      update(a_.block(number), by_rows, by_columns);
      next = factor_panel(a_.block(number));
      for (Index later = number + 1; later < a_.block_count(); ++later) update(a_.block(later), by_rows, by_columns);
    }
    look_ahead_.finish();
    const std::vector<int> minors = read_ints(failed_minors_, static_cast<Index>(factored_.size()));
    for (std::size_t i = 0; i < minors.size(); ++i) {
      if (minors[i] > 0) return factored_[i] + minors[i] - 1;
    }
    return Diagonal::nowhere;
  }

 private:
  Patch scratch(const DistributedRange& rows, const DistributedRange& columns) const {
    return a_.scratch(rows, columns, StorageOrder::column_major);
  }

  /// Returns the part below the diagonal block, on its way to all ranks that have its rows.
  std::pair<Patch, LookAheadQueue::Request> factor_panel(Span k) {
    if (const Strided diagonal = a_.cells(k, k); diagonal.extents.size() > 0) {
      vendor::potrf(diagonal, failed_minors_.as<int>() + factored_.size());
      factored_.push_back(k.begin);
    }
    const Patch top = scratch({k, BlockCyclic()}, {k, a_.across()});
    deliver(top.from(a_));
    solve_right(top.cells(), {Triangle::lower, Form::adjoint}, a_.cells(a_.after(k), k));
    const Patch below = scratch({a_.after(k), a_.down()}, {k, a_.across()});
    copy(unconverted_queue(), below.cells(), a_.cells(a_.after(k), k));
    return below.broadcast(look_ahead_, a_.down(), BlockCyclic());
  }

  /// Takes a panel's share off one block of columns. The panel is distributed as the matrix's rows are, and as its
  /// columns.
  void update(Span columns, const Patch& by_rows, const Patch& by_columns) {
    const Span k = by_rows.columns().span;
    const Strided right = by_columns.cells(columns, k);
    if (right.extents.size() == 0) return;
    if (const Strided diagonal = a_.cells(columns, columns); diagonal.extents.size() > 0) vendor::herk(right, diagonal);
    gemm(a_.cells(a_.after(columns), columns), by_rows.cells(a_.after(columns), k), {right, Form::adjoint}, -1, 1);
    look_ahead_.progress();
  }

  const CyclicMatrix& a_;
  LookAheadQueue look_ahead_;
  std::vector<Index> factored_;  // the first index of each diagonal block that this rank has factored
  Memory failed_minors_;         // of those blocks; read at the end, so that no panel waits for a GPU
};

/// Returns the first pivot that is not positive.
Index cholesky_in_one_call(const CyclicMatrix& a) {
  const Memory failed_minor = unconverted_queue().borrow(Space::device, sizeof(int));
  vendor::potrf(a.cells(), failed_minor.as<int>());
  const int minor = read_ints(failed_minor, 1).front();
  return minor > 0 ? minor - 1 : Diagonal::nowhere;
}

}  // namespace

AnyFactor AnyFactor::cholesky(const AnyArray& a, const FactorOptions& options) {
  begin_call("cholesky", {&a}, to_string(options));
  expect_square("cholesky", a);
  const CyclicMatrix l = CyclicMatrix::copy_of("cholesky", a, Triangle::lower, StorageOrder::column_major, options);
  const Diagonal pivots =
      read_diagonal(l, is_factored_whole(a, options) ? cholesky_in_one_call(l) : CholeskySweep(l).run());
  if (const Index pivot = pivots.first_bad; pivot != Diagonal::nowhere) {
    expect_finite("cholesky", a, {-pivot, 0, pivot});
    throw PivotError(fmt::format("cholesky: the matrix is not positive definite: pivot {} is not positive", pivot),
                     pivot);
  }
  Factorization result{Factorization::Kind::cholesky, l, a.sharding(), pivots, 2 * pivots.log_magnitude};
  result.diagonal = diagonal(a);
  return AnyFactor(std::make_shared<const Factorization>(std::move(result)));
}

}  // namespace kshard::detail
