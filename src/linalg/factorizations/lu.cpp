// Right-looking LU with partial pivoting. One rank factors each panel whole, which takes a few messages where a search
// among ranks would take some for each column. The next panel goes first, and travels while the rest is updated.

#include "linalg/arguments.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/vendor/vendor.hpp"

#include <map>
#include <numeric>

namespace kshard::detail {
namespace {

/// What the swaps of one panel come to. Rows leave the diagonal block only for places that others have left for it.
struct Swaps {
  std::vector<Run> into_block;
  std::vector<Run> out_of_block;
};

/// The row of the matrix that each row of the factors stands for.
struct Permutation {
  explicit Permutation(Index order) : rows(static_cast<std::size_t>(order)) {
    std::iota(rows.begin(), rows.end(), Index{0});
  }

  /// Swaps `row` with a later one, and returns that. After an overflow the vendor's choice of `pivot` may be any
  /// number.
  Index swap(Index row, Index pivot) {
    const Index other = std::clamp(pivot, row, static_cast<Index>(rows.size()) - 1);
    std::swap(rows[static_cast<std::size_t>(row)], rows[static_cast<std::size_t>(other)]);
    is_odd = is_odd != (other != row);
    return other;
  }

  std::vector<Index> rows;
  bool is_odd = false;
};

Permutation lu_in_one_call(const CyclicMatrix& a) {
  const Memory pivots = unconverted_queue().borrow(Space::device, a.order() * Index{sizeof(int)});
  vendor::getrf(a.cells(), pivots.as<int>());
  Permutation permutation(a.order());
  Index row = 0;
  for (const Index pivot : read_ints(pivots, a.order())) permutation.swap(row++, pivot - 1);
  return permutation;
}

class LuSweep {
 public:
  explicit LuSweep(const CyclicMatrix& a) : a_(a), permutation_(a.order()) {}

  Permutation run() {
    if (a_.order() == 0) return permutation_;
    Panel next = factor_panel(a_.block(0));
    for (Index number = 0; number < a_.block_count(); ++number) {
      Panel panel = next;
      const Span k = a_.block(number);
      const Span ahead = a_.block(number + 1);
      const Swaps swaps = await_swaps(k);
      const Patch u = swap_rows(swaps, {k, BlockCyclic()}, a_.after(k));
      LookAheadQueue::await(panel.top.second);
      solve_left(panel.top.first.cells(), {Triangle::lower, Form::plain, true}, u.cells());

      LookAheadQueue::await(panel.below.second);
      subtract(panel.below.first, u, ahead);
      if (ahead.size() > 0) next = factor_panel(ahead);
      subtract(panel.below.first, u, a_.after(ahead));
      store_block_row(u);
      store_block_row(swap_rows(swaps, {k, a_.down()}, CyclicMatrix::before(k)));
    }
    look_ahead_.finish();
    return std::move(permutation_);
  }

 private:
  /// The diagonal block on its way to all ranks, and the rest of `l` to those that have its rows.
  struct Panel {
    std::pair<Patch, LookAheadQueue::Request> top;
    std::pair<Patch, LookAheadQueue::Request> below;
  };

  Panel factor_panel(Span k) {
    const DistributedRange columns{k, a_.across()};
    const Patch whole =
        a_.scratch({{k.begin, a_.order()}, a_.down().all_on_owner_of(k.begin)}, columns, StorageOrder::column_major);
    deliver(whole.from(a_));
    const bool is_mine = whole.cells().extents.size() > 0;
    const Memory pivots = unconverted_queue().borrow(Space::device, k.size() * Index{sizeof(int)});
    if (is_mine) vendor::getrf(whole.cells(), pivots.as<int>());

    const Patch top = a_.scratch({k, BlockCyclic()}, columns);
    const Patch below = a_.scratch({a_.after(k), a_.down()}, columns);
    deliver(top.from(whole));
    deliver(below.from(whole));
    Panel panel{top.broadcast(look_ahead_, BlockCyclic(), BlockCyclic()),
                below.broadcast(look_ahead_, a_.down(), BlockCyclic())};
    store_block_row(top);
    copy(unconverted_queue(), a_.cells(a_.after(k), k), below.cells());

    // Only now does the host wait for the panel, with the copies queued behind it. Later it would wait for the update.
    pivots_ = is_mine ? read_ints(pivots, k.size()) : std::vector<int>(static_cast<std::size_t>(k.size()));
    MPI_Ibcast(pivots_.data(), static_cast<int>(k.size()), MPI_INT, a_.rank_at(k.begin),
               network_of(a_.mesh()).all().comm(), &pivots_request_);
    return panel;
  }

  Swaps await_swaps(Span k) {
    wait(pivots_request_);
    std::map<Index, Index> source_of;
    const auto source = [&](Index row) -> Index& { return source_of.try_emplace(row, row).first->second; };
    for (Index row = k.begin; row < k.end; ++row) {
      const Index other = permutation_.swap(row, k.begin + pivots_[static_cast<std::size_t>(row - k.begin)] - 1);
      std::swap(source(row), source(other));
    }
    Swaps swaps;
    for (const auto& [row, from] : source_of)
      (row < k.end ? swaps.into_block : swaps.out_of_block).push_back({1, from, row});
    return swaps;
  }

  /// Swaps the rows of some columns, and returns those of the diagonal block instead of storing them.
  Patch swap_rows(const Swaps& swaps, const DistributedRange& block, Span columns) {
    Patch rows = a_.scratch(block, {columns, a_.across()});
    deliver(rows.from(a_, swaps.into_block, columns));
    deliver(a_.from(a_, swaps.out_of_block, columns));
    return rows;
  }

  void store_block_row(const Patch& rows) {
    const Strided target = a_.cells(rows.rows().span, rows.columns().span);
    if (target.extents.size() > 0) copy(unconverted_queue(), target, rows.cells());
  }

  void subtract(const Patch& l, const Patch& u, Span columns) {
    const Strided target = a_.cells(l.rows().span, columns);
    if (target.extents.size() == 0) return;
    look_ahead_.overlap({0, target.extents[0]}, [&](Span rows) {
      gemm(row_range(target, rows), row_range(l.cells(), rows), u.cells(u.rows().span, columns), -1, 1);
    });
  }

  const CyclicMatrix& a_;
  Permutation permutation_;
  LookAheadQueue look_ahead_;
  std::vector<int> pivots_;  // of the panel in flight
  MPI_Request pivots_request_ = MPI_REQUEST_NULL;
};

}  // namespace

Factorization factor_lu(const char* call, const AnyArray& a, const FactorOptions& options,
                        const std::optional<Scaling>& scaling) {
  const bool is_whole = is_factored_whole(a, options);
  const CyclicMatrix factors = CyclicMatrix::copy_of(
      call, a, std::nullopt, is_whole ? StorageOrder::column_major : StorageOrder::row_major, options);
  if (scaling) scale_patch(factors, *scaling);
  Permutation permutation = is_whole ? lu_in_one_call(factors) : LuSweep(factors).run();
  const Diagonal pivots = read_diagonal(factors);
  const double log_determinant = pivots.log_magnitude - (scaling ? log_determinant_of(*scaling) : 0);
  const Number sign = pivots.sign / (permutation.is_odd ? -magnitude(pivots.sign) : magnitude(pivots.sign));
  return {Factorization::Kind::lu,     factors, a.sharding(), pivots, log_determinant, sign,
          std::move(permutation.rows), scaling};
}

void expect_pivots_in_range(const char* call, const Factorization& lu) {
  const Diagonal& pivots = lu.pivots;
  if (pivots.are_in_range(lu.factors.type())) return;
  const Index pivot = pivots.first_bad == Diagonal::nowhere ? pivots.smallest_at : pivots.first_bad;
  if (pivots.first_bad != Diagonal::nowhere && pivots.is_zero) {
    throw PivotError(fmt::format("{}: the matrix is singular: pivot {} is zero", call, pivot), pivot);
  }
  throw PivotError(
      fmt::format("{}: pivot {} leaves the range of {}; solve also scales the rows, and in lstsq no element grows",
                  call, pivot, to_string(lu.factors.type())),
      pivot);
}

AnyFactor AnyFactor::lu(const char* call, const AnyArray& a, const FactorOptions& options) {
  begin_call(call, {&a}, to_string(options));
  expect_square(call, a);
  expect_finite(call, a);
  auto lu = std::make_shared<const Factorization>(factor_lu(call, a, options));
  // Near the ends of the range it starts again with scaled columns, which changes neither the permutation nor `l`.
  if (!lu->pivots.are_in_range(a.element_type())) {
    lu.reset();
    const AnyArray zeros = zero_exponents(a, 0);
    const Scaling columns{zeros, normalizing_exponents(a, 1, zeros, safe_exponent(a.element_type()) / 2)};
    lu = std::make_shared<const Factorization>(factor_lu(call, a, options, columns));
  }
  expect_pivots_in_range(call, *lu);
  return AnyFactor(lu);
}

}  // namespace kshard::detail
