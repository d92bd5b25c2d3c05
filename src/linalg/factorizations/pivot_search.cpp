// The panel is halved down to single columns, so that most of the work is products. For each column, the ranks find
// their best row and pass it on with its magnitude. So the search and the swap share log2(ranks) messages, as in HPL.

#include "linalg/factorizations/pivot_search.hpp"
#include "linalg/local/elementwise.hpp"

#include <kshard/array/reduce.hpp>

#include <complex>

namespace kshard::detail {
namespace {

struct alignas(16) Candidate {
  double size;
  Index row;
};

struct BetterCandidate {
  KOKKOS_FORCEINLINE_FUNCTION Candidate operator()(const Candidate& a, const Candidate& b) const {
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
  }
};

/// As LAPACK measures a pivot: by the sum of the magnitudes of its parts.
template <class Real>
struct CandidateAt {
  const Real* column;
  Index parts;

  KOKKOS_FORCEINLINE_FUNCTION Candidate operator()(Index row) const {
    const Real size = std::fabs(column[parts * row]) + (parts == 2 ? std::fabs(column[2 * row + 1]) : Real(0));
    return {is_nan(size) ? HUGE_VAL : size, row};
  }
};

class PivotSearch {
 public:
  /// `panel` has the diagonal block, and below it this rank's rows. It is empty on the other columns of the grid.
  PivotSearch(Queue& queue, const CyclicMatrix& a, Span k, const Strided& panel)
      : queue_(queue),
        a_(a),
        k_(k),
        panel_(panel),
        place_(a.down().coordinate(a.grid(), a.mesh().rank())),
        best_(queue.borrow(Space::host, Index{sizeof(Candidate)} + k.size() * a.type().bytes)),
        offered_(queue.borrow(Space::host, best_.bytes())) {
    for (int distance = 1; distance < a.grid().size(0); distance *= 2) exchanges_.push_back(exchange_over(distance));
  }

  std::vector<int> run() {
    factor({0, k_.size()});
    return std::move(pivots_);
  }

 private:
  bool takes_part() const { return panel_.extents[1] > 0; }

  Transfer exchange_over(int distance) const {
    CommSchedule schedule;
    schedule.rank = a_.mesh().rank();
    schedule.ranks = a_.mesh().size();
    const auto piece_with = [&](int offset) {
      return Piece{a_.grid().neighbor(schedule.rank, 0, offset), 0, false, {best_.bytes()}, {0, {1}}, {0, {1}}};
    };
    if (takes_part()) {
      schedule.sends.push_back(piece_with(distance));
      schedule.receives.push_back(piece_with(-distance));
    }
    return Transfer::of(a_.mesh(), std::move(schedule), {Field{{}, best_, offered_}}, {Space::host, Space::host});
  }

  void factor(Span columns) {
    if (columns.size() == 1) return eliminate(columns.begin);
    const Span left{columns.begin, columns.begin + columns.size() / 2};
    const Span right{left.end, columns.end};
    factor(left);
    if (takes_part()) {
      const Span below{left.end, panel_.extents[0]};
      const Strided u = submatrix(panel_, left, right);
      solve_left(queue_, submatrix(panel_, left, left), {Triangle::lower, Form::plain, true}, u);
      gemm(queue_, submatrix(panel_, below, right), submatrix(panel_, below, left), u, -1, 1);
    }
    factor(right);
  }

  void eliminate(Index column) {
    if (takes_part()) offer_own_row(column);
    for (const Transfer& exchange : exchanges_) {
      LookAheadQueue(queue_).run(exchange);
      if (takes_part() && BetterCandidate()(best(), *offered_.as<Candidate>()).row != best().row) {
        std::memcpy(best_.data(), offered_.data(), static_cast<std::size_t>(best_.bytes()));
      }
    }
    pivots_.push_back(takes_part() ? static_cast<int>(best().row - k_.begin + 1) : 0);
    if (takes_part()) take_pivot(column);
  }

  /// Each row is offered by one rank alone, since the copies of the diagonal block may differ by rounding.
  void offer_own_row(Index column) {
    const Reducer choice{Candidate{-1, 0}, BetterCandidate()};
    const Strided cells = column_range(panel_, {column, column + 1});
    const Box<1> rows{{a_.down().owner(k_.begin) == place_ ? column : k_.size()}, {cells.extents[0]}};
    const Candidate own = with_real(cells.type, [&](auto zero) {
      const CandidateAt<decltype(zero)> at{operand<decltype(zero)>(cells).first, parts_of(cells.type)};
      return fold(queue_, "kshard::pivot", choice, BoxLoop(rows, at));
    });
    best() = {own.size, own.size < 0 ? a_.order() : global_row(own.row)};
    copy(queue_, best_row(), row(own.row), WaitFor::count);
  }

  void take_pivot(Index column) {
    const Index from = best().row;
    const bool has_row = from < k_.end || a_.down().owner(from) == place_;
    if (has_row && from != k_.begin + column) copy(queue_, row(local_row(from)), row(column));
    copy(queue_, row(column), best_row(), WaitFor::count);
    if (best().size == 0) return;
    const Number pivot = with_number(
        a_.type(), [&](auto zero) { return Convert<Number>()(operand<decltype(zero)>(best_row()).first[column]); });
    const std::complex<double> reciprocal = 1.0 / std::complex<double>(pivot.real(), pivot.imag());
    const Strided below = flipped(submatrix(panel_, {column + 1, panel_.extents[0]}, {column, column + 1}));
    rescale(queue_, below, {reciprocal.real(), is_real(a_.type()) ? 0 : reciprocal.imag()});
  }

  Index global_row(Index local) const {
    if (local < k_.size()) return k_.begin + local;
    const Index own = a_.down().count({0, k_.end}, place_) + local - k_.size();
    return (own / a_.block_size() * a_.grid().size(0) + place_) * a_.block_size() + own % a_.block_size();
  }

  Index local_row(Index global) const {
    return global < k_.end ? global - k_.begin : k_.size() + a_.down().count({k_.end, global}, place_);
  }

  Strided row(Index local) const { return row_range(panel_, {local, local + 1}); }
  Candidate& best() const { return *best_.as<Candidate>(); }
  Strided best_row() const { return dense(best_.data() + sizeof(Candidate), Space::host, a_.type(), {1, k_.size()}); }

  Queue& queue_;
  const CyclicMatrix& a_;
  Span k_;
  Strided panel_;
  int place_;
  Memory best_;  // a `Candidate`, and then its row
  Memory offered_;
  std::vector<Transfer> exchanges_;
  std::vector<int> pivots_;
};

}  // namespace

std::vector<int> factor_together(Queue& queue, const CyclicMatrix& a, const Patch& top, const Patch& below) {
  const Span k = top.rows().span;
  const Index height = k.size() + below.cells().extents[0];
  const auto panel = Scratch::column_major(queue, a.type(), height, top.cells().extents[1]);
  const Strided upper = row_range(panel.cells, {0, k.size()});
  const Strided lower = row_range(panel.cells, {k.size(), height});
  copy(queue, upper, top.cells());
  copy(queue, lower, below.cells());
  std::vector<int> pivots = PivotSearch(queue, a, k, panel.cells).run();
  copy(queue, top.cells(), upper);
  copy(queue, below.cells(), lower);
  return pivots;
}

}  // namespace kshard::detail
