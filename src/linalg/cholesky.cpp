// Right-looking Cholesky. The ranks of the next panel update and factor it first, and it travels while all ranks update
// the rest.

#include "linalg/arguments.hpp"
#include "linalg/blas.hpp"
#include "linalg/factorization.hpp"
#include "linalg/vendor.hpp"

namespace kshard::detail {
namespace {

class CholeskySweep {
 public:
  explicit CholeskySweep(const Cyclic& a) : a_(a) {}

  /// Returns the first pivot that this rank found not to be positive. It carries on past one, as the others must.
  Index run() {
    auto next = factor_panel(a_.block(0));
    for (Index number = 1; number < a_.block_count(); ++number) {
      Courier::await(next.second);
      const Patch left = next.first;
      const Update update{left, left.scratch({left.rows().span, a_.across()}, left.columns())};
      deliver(update.right.from(left));

      const Span k = a_.block(number);
      subtract_triangle(update, k);
      subtract_rectangle(update, a_.after(k), k);
      next = factor_panel(k);
      subtract_triangle(update, a_.after(k));
    }
    courier_.finish();
    return failed_at_;
  }

 private:
  /// A panel below its diagonal block, dealt as the matrix's rows are, and as its columns are.
  struct Update {
    Patch left;
    Patch right;
  };

  std::pair<Patch, Courier::Ticket> factor_panel(Span k) {
    if (const Strided diagonal = a_.cells(k, k); diagonal.extents.size() > 0) {
      const int minor = vendor::potrf(flipped(diagonal));
      if (minor > 0) failed_at_ = std::min(failed_at_, k.begin + minor - 1);
    }
    const Patch top = a_.scratch({k, Deal()}, {k, a_.across()});
    deliver(top.from(a_));
    const Patch below = a_.scratch({a_.after(k), a_.down()}, {k, a_.across()});
    copy(below.cells(), a_.cells(a_.after(k), k));
    solve_right(top.cells(), {Triangle::lower, Form::adjoint}, below.cells());
    auto travelling = below.spread(courier_, a_.down(), Deal());
    copy(a_.cells(a_.after(k), k), below.cells());
    return travelling;
  }

  void subtract_rectangle(const Update& update, Span rows, Span columns) {
    const Span k = update.left.columns().span;
    const Strided target = a_.cells(rows, columns);
    if (target.extents.size() == 0) return;
    const Strided left = update.left.cells(rows, k);
    courier_.overlap({0, target.extents[0]}, [&](Span part) {
      gemm(row_range(target, part), row_range(left, part), {update.right.cells(columns, k), Form::adjoint}, -1, 1);
    });
  }

  /// Halving leaves most of the work to a few large products.
  void subtract_triangle(const Update& update, Span span) {
    const Strided target = a_.cells(span, span);
    if (target.extents.size() == 0) return;
    if (target.extents == Dims{span.size(), span.size()}) {
      return subtract_gram(target, update.left.cells(span, update.left.columns().span));
    }
    const Span first{span.begin, span.begin + round_up(span.size() / 2, a_.block_size())};
    const Span second{first.end, span.end};
    subtract_rectangle(update, second, first);
    subtract_triangle(update, first);
    subtract_triangle(update, second);
  }

  const Cyclic& a_;
  Courier courier_;
  Index failed_at_ = Diagonal::nowhere;
};

}  // namespace

AnyFactor AnyFactor::cholesky(const AnyArray& a, const FactorOptions& options) {
  begin_call("cholesky", {&a}, [&] { return to_string(options); });
  expect_square("cholesky", a);
  expect_finite("cholesky", a);
  const Cyclic l = Cyclic::copy_of("cholesky", a, Triangle::lower, options);
  const Diagonal diagonal = read_diagonal(l, CholeskySweep(l).run());
  if (const Index pivot = diagonal.first_bad; pivot != Diagonal::nowhere) {
    throw PivotError(fmt::format("cholesky: the matrix is not positive definite: pivot {} is not positive", pivot),
                     pivot);
  }
  return AnyFactor(std::make_shared<const Factorization>(
      Factorization{Factorization::Kind::cholesky, l, a.sharding(), 2 * diagonal.log_magnitude, 1, {}}));
}

}  // namespace kshard::detail
