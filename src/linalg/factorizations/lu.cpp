// Right-looking LU with partial pivoting. The next panel goes first, and travels while the rest is updated.

#include "linalg/arguments.hpp"
#include "linalg/factorizations/factorization.hpp"
#include "linalg/factorizations/pivot_search.hpp"
#include "linalg/local/lapack.hpp"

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
  const Memory pivots = a.queue().borrow(Space::device, a.order() * Index{sizeof(int)});
  getrf(a.queue(), a.cells(), pivots.as<int>());
  Permutation permutation(a.order());
  Index row = 0;
  for (const Index pivot : read_ints(a.queue(), pivots, a.order())) permutation.swap(row++, pivot - 1);
  return permutation;
}

class LuSweep {
 public:
  explicit LuSweep(const CyclicMatrix& a)
      : a_(a), permutation_(a.order()), look_ahead_(LookAheadQueue::for_factoring(a.mesh())) {}

  Permutation run() {
    if (a_.order() == 0) return permutation_;
    Panel panel = look_ahead_.fork([&] { return factor_panel(a_.block(0)); }, [] {});
    look_ahead_.join();
    for (Index number = 0; number < a_.block_count(); ++number) {
      const Span k = a_.block(number);
      const Span ahead = a_.block(number + 1);
      const Swaps swaps = await_swaps(k);
      const Patch u = swap_rows(swaps, {k, AxisDistribution()}, a_.after(k));
      solve_left(a_.queue(), panel.top.await(look_ahead_).cells(), {Triangle::lower, Form::plain, true}, u.cells());

      const Patch l = panel.below.await(look_ahead_);
      subtract(l, u, ahead);
      if (ahead.size() > 0) {
        panel = look_ahead_.fork([&] { return factor_panel(ahead); }, [&] { subtract(l, u, a_.after(ahead)); });
      }
      look_ahead_.join();
      store(a_.queue(), u);
      store(a_.queue(), swap_rows(swaps, {k, a_.down()}, CyclicMatrix::before(k)));
    }
    look_ahead_.finish();
    return std::move(permutation_);
  }

 private:
  /// The diagonal block on its way to all ranks, and the rest of `l` to those that have its rows.
  struct Panel {
    Broadcast top;
    Broadcast below;
  };

  Panel factor_panel(Span k) {
    Queue& queue = look_ahead_.queue();
    const auto rows_from = [&](const Patch& source, const DistributedRange& rows, StorageOrder order) {
      Patch part = a_.scratch(queue, a_.type(), rows, {k, a_.across()}, order);
      part.fetch(queue, source);
      return part;
    };
    const bool is_gathered = a_.grid().size(0) == 1 || a_.order() - k.begin <= queue.tuning().max_gathered_rows;
    const Patch source = is_gathered ? rows_from(a_, {{k.begin, a_.order()}, a_.down().all_on_owner_of(k.begin)},
                                                 StorageOrder::column_major)
                                     : Patch(a_);
    const bool factors_alone = is_gathered && source.cells().extents.size() > 0;
    const Memory pivots = queue.borrow(Space::device, k.size() * Index{sizeof(int)});
    if (factors_alone) getrf(queue, source.cells(), pivots.as<int>());

    const Patch top = rows_from(source, {k, AxisDistribution()}, StorageOrder::row_major);
    const Patch below = rows_from(source, {a_.after(k), a_.down()}, StorageOrder::row_major);
    pivots_ =
        is_gathered ? std::vector<int>(static_cast<std::size_t>(k.size())) : factor_together(queue, a_, top, below);
    Panel panel{top.broadcast(look_ahead_, AxisDistribution(), AxisDistribution()),
                below.broadcast(look_ahead_, a_.down(), AxisDistribution())};
    store(queue, top);
    store(queue, below);

    // Only now does the host wait for the panel, with the copies queued behind it.
    if (factors_alone) pivots_ = read_ints(queue, pivots, k.size());
    pivots_request_ = network_of(a_.mesh()).all().start_broadcast(pivots_.data(), pivots.bytes(), a_.rank_at(k.begin));
    return panel;
  }

  Swaps await_swaps(Span k) {
    pivots_request_.wait();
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
    rows.fetch(a_.queue(), a_, swaps.into_block);
    a_.from(a_, swaps.out_of_block, columns).run();
    return rows;
  }

  /// Copies a patch into the matrix, on the ranks that have those elements of it.
  void store(Queue& queue, const Patch& part) {
    const Strided target = a_.cells(part.rows().span, part.columns().span);
    if (target.extents.size() > 0) copy(queue, target, part.cells());
  }

  void subtract(const Patch& l, const Patch& u, Span columns) {
    look_ahead_.multiply(a_.cells(l.rows().span, columns), l.cells(), u.cells(u.rows().span, columns), -1, 1);
  }

  const CyclicMatrix& a_;
  Permutation permutation_;
  LookAheadQueue look_ahead_;
  std::vector<int> pivots_;  // of the panel in flight
  Request pivots_request_;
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
  return {factors, a.sharding(), pivots, log_determinant, sign, std::move(permutation.rows), scaling};
}

void expect_pivots_in_range(const char* call, const Factorization& lu) {
  const Diagonal& pivots = lu.pivots;
  if (pivots.are_in_range(lu.factors.type())) return;
  const bool has_bad = pivots.first_bad != Diagonal::nowhere;
  const Index pivot = has_bad ? pivots.first_bad : pivots.smallest_at;
  if (has_bad && pivots.is_zero) fail_at(pivot, "{}: the matrix is singular: pivot {} is zero", call, pivot);
  fail_at(pivot, "{}: pivot {} leaves the range of {}; solve also scales the rows, and in lstsq no element grows", call,
          pivot, to_string(lu.factors.type()));
}

AnyFactor AnyFactor::lu(const char* call, const AnyArray& a, const FactorOptions& options) {
  const ProfilingRegion region = begin_call(call, {&a}, to_string(options));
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
