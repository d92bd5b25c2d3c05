#pragma once

// Reduces some axes of a shard on a GPU. The words are those of a sum, whatever the operation.

#include "array/cells.hpp"

#include <kshard/array/reducers.hpp>
#include <kshard/core/detail/block_reduce.hpp>
#include <kshard/core/detail/element_loop.hpp>

namespace kshard::detail {

/// The terms of one sum, as a loop for `visit_column`.
template <class T>
struct Terms {
  using Result = T;
  static constexpr int axes = max_rank;
  static constexpr int batch_size = batch_size_for<T>(sizeof(T));

  const T* first;
  const Offsets<1>& offsets;

  KOKKOS_FORCEINLINE_FUNCTION Index cursor(const LocalIndex<axes>& index) const { return offsets.locate(index).at[0]; }
  KOKKOS_FORCEINLINE_FUNCTION void advance(Index& term, unsigned step) const {
    term += step * offsets.column_stride(0);
  }
  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index term) const { return first[term]; }
  KOKKOS_FORCEINLINE_FUNCTION static bool can_batch(unsigned /*step*/) { return true; }

  template <class Use, int... Cells>
  KOKKOS_FORCEINLINE_FUNCTION void batch(Index term, unsigned step, const Use& use,
                                         std::integer_sequence<int, Cells...> /*cells*/) const {
    const Index stride = step * offsets.column_stride(0);
    use(first[term + Cells * stride]...);
  }
};

/// How the terms of each sum are shared out. On a GPU both numbers are powers of two.
struct TermSplit {
  /// The neighbouring threads of a block that take neighbouring terms. With 1, neighbours take neighbouring sums.
  Index lanes = 1;

  /// The number of results that are left of each sum, so that few sums still fill the device.
  Index parts = 1;

  /// `sums_rows` says that addresses are closest along a summed axis.
  static TermSplit choose(const Tuning& tuning, Index sums, Index terms, bool sums_rows) {
    TermSplit split;
    const auto would_leave = [&](Index each) { return terms >= 2 * split.lanes * split.parts * each; };
    // Eight lanes use whole sectors. More are worth their tree only if each still has many terms.
    while (sums_rows && split.lanes < block_threads && would_leave(split.lanes < 8 ? 8 : 32)) split.lanes *= 2;
    while (sums * split.lanes * split.parts < 4 * tuning.resident_threads && would_leave(64)) split.parts *= 2;
    return split;
  }
};

/// Part `p` of sum `m` goes to `out[p * part_stride + m]`.
template <class T, class Term, class Op>
class ReduceAxesBlock {
 public:
  using Total = typename Op::Value;

  ReduceAxesBlock(const T* in, const Offsets<1>& kept, const Region& sums, const Offsets<1>& summed,
                  const Region& terms, const TermSplit& split)
      : in_(in),
        kept_(kept),
        summed_(summed),
        sum_index_(sums.shape().begin(), sums.lo.rank()),
        sums_(sums.shape().size()),
        term_map_(terms.shape().begin(), terms.lo.rank(), Terms<T>::batch_size,
                  std::min<Index>(split.lanes * split.parts, block_threads)),
        log_lanes_(ceil_log2(split.lanes)),
        parts_(static_cast<unsigned>(split.parts)) {
    kept_.start_at(sums.lo);
    summed_.start_at(terms.lo);
  }

  Term convert{};
  Op op{};
  Total* out = nullptr;
  Index part_stride = 0;
  bool adds = false;  ///< To what `out` holds.

  Index blocks() const { return ceil_div(Index{parts_} * sums_.value(), block_threads >> log_lanes_); }

  template <class Block>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Block& block) const {
    const unsigned lanes = 1U << log_lanes_;
    const unsigned first_result = block.index() * (unsigned{block_threads} >> log_lanes_);
    auto* const totals = block.template scratch<Total>();
    block.for_each_thread([&](unsigned thread) {
      unsigned part = first_result + (thread >> log_lanes_);
      const unsigned sum = sums_.divide(part);
      totals[thread] = part < parts_ ? total_of(sum, part * lanes + (thread & (lanes - 1))) : op.identity;
    });
    combine_in_tree(block, op, totals, lanes);
    block.for_each_thread([&](unsigned thread) {
      unsigned part = first_result + (thread >> log_lanes_);
      const unsigned sum = sums_.divide(part);
      if (part >= parts_ || (thread & (lanes - 1)) != 0) return;
      Total& result = out[part * part_stride + sum];
      result = adds ? op.combine(result, totals[thread]) : totals[thread];
    });
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Total total_of(unsigned sum, unsigned worker) const {
    const Terms<T> terms{in_ + kept_.locate(sum_index_(sum)).at[0], summed_};
    Total total = op.identity;
    KSHARD_NO_UNROLL
    for (unsigned column = worker; column < term_map_.threads(); column += parts_ << log_lanes_) {
      visit_column(terms, term_map_, column, [&](const T& term) { total = op.combine(total, convert(term)); });
    }
    return total;
  }

  const T* in_;
  Offsets<1> kept_;
  Offsets<1> summed_;
  Unravel<max_rank> sum_index_;
  Divisor32 sums_;
  ThreadMap<max_rank> term_map_;
  int log_lanes_;
  unsigned parts_;
};

}  // namespace kshard::detail
