#pragma once

// Reduces some axes of a shard. The words are those of a sum, whatever the operation.

#include "array/axis_kernel.hpp"

// A loop that it marks is vectorised as it stands, where the compiler would first unroll it and then give up.
#if KSHARD_GCC
#define KSHARD_SIMD _Pragma("omp simd")
#else
#define KSHARD_SIMD
#endif

namespace kshard::detail {

/// Sums the elements of `summed` at each index of `kept`. To keep all threads busy, each sum may be left
/// in several parts: part `p` of sum `m` goes to `out[p * kept.size() + m]`.
template <class T, class Term, class Op>
struct PartialSums {
  using Total = typename Op::Value;

  const T* in;
  Term convert;
  Op op;
  Total* out;
  Offsets<1> kept;
  Offsets<1> summed;
  Index parts;
  bool sums_rows;  ///< Whether the summed axes are the ones along which addresses are closest.

  static Index offset(const Offsets<1>& offsets, Index flat) { return offsets.locate(flat).at[0]; }

  /// The results from `begin` to `end`, on one host thread.
  void on_host(Index begin, Index end) const {
    constexpr Index tile = 8192;
    const Cuts shares = Cuts::even(summed.size(), static_cast<int>(parts));
    for_each_row(kept.row_length(), begin, end, [&](Index flat, Index count) {
      const auto part = static_cast<int>(flat / kept.size());
      const Index first_term = shares.begin(part);
      const Index end_term = shares.end(part);
      const T* const first = in + offset(kept, flat % kept.size());
      if (has_short_rows()) return sums_of_rows(out + flat, first, count);
      for (Index j = 0; j < count; j += sums_rows ? 1 : tile) {
        const T* const start = first + j * kept.row_stride(0);
        if (sums_rows) {
          out[flat + j] = sum_of_rows(start, first_term, end_term);
        } else {
          sum_of_columns(out + flat + j, start, std::min(tile, count - j), first_term, end_term);
        }
      }
    });
  }

  /// Whether each sum is one contiguous row, of which there are many.
  bool has_short_rows() const {
    return sums_rows && parts == 1 && summed.row_stride(0) == 1 && summed.row_length() == summed.size() &&
           kept.row_length() >= 16;
  }

  /// Takes a row from each quarter at once, which a core reads faster than one.
  void sums_of_rows(Total* totals, const T* first, Index count) const {
    constexpr int width = 8;
    constexpr Index ahead = 512 / Index{sizeof(T)};
    const Term term = convert;
    const Index length = summed.size();
    const Index quarter = ceil_div(count, 4);
    for (Index k = 0; k < quarter; ++k) {
      const auto number = [&](int r) { return std::min(k + r * quarter, count - 1); };
      const T* rows[4];
      Total lanes[4][width];
      for (int r = 0; r < 4; ++r) rows[r] = first + number(r) * kept.row_stride(0);
      for (auto& of_row : lanes) std::fill_n(of_row, width, op.identity);
      Index j = 0;
      for (; j + width <= length; j += width) {
        for (int r = 0; r < 4; ++r) {
          __builtin_prefetch(rows[r] + j + ahead);
          KSHARD_SIMD
          for (int lane = 0; lane < width; ++lane) lanes[r][lane] = op.combine(lanes[r][lane], term(rows[r][j + lane]));
        }
      }
      for (int r = 0; r < 4; ++r) {
        KSHARD_SIMD
        for (int lane = 0; lane < 4; ++lane) lanes[r][lane] = op.combine(lanes[r][lane], lanes[r][lane + 4]);
        Total total = op.combine(op.combine(lanes[r][0], lanes[r][1]), op.combine(lanes[r][2], lanes[r][3]));
        for (Index rest = j; rest < length; ++rest) total = op.combine(total, term(rows[r][rest]));
        totals[number(r)] = total;
      }
    }
  }

  /// Each lane takes every so many terms, so that none waits for the last, and a vector holds several.
  Total sum_of_rows(const T* first, Index begin, Index end) const {
    constexpr int count = 16;
    constexpr Index ahead = 2048 / Index{sizeof(T)};
    const Term term = convert;
    Total lanes[count];
    std::fill_n(lanes, count, op.identity);
    for_each_row(summed.row_length(), begin, end, [&](Index k, Index length) {
      const Index step = summed.row_stride(0);
      const T* const row = first + offset(summed, k);
      Index j = 0;
      for (; step == 1 && j + count <= length; j += count) {
        __builtin_prefetch(row + j + ahead);
        __builtin_prefetch(row + j + ahead + count / 2);
        KSHARD_SIMD
        for (int lane = 0; lane < count; ++lane) lanes[lane] = op.combine(lanes[lane], term(row[j + lane]));
      }
      for (; j < length; ++j) lanes[j % count] = op.combine(lanes[j % count], term(row[j * step]));
    });
    KSHARD_SIMD
    for (int lane = 0; lane < 4; ++lane) {
      lanes[lane] = op.combine(op.combine(lanes[lane], lanes[lane + 4]), op.combine(lanes[lane + 8], lanes[lane + 12]));
    }
    return op.combine(op.combine(lanes[0], lanes[1]), op.combine(lanes[2], lanes[3]));
  }

  /// Takes four rows at once, which a core reads faster than one, and which spares stores.
  void sum_of_columns(Total* totals, const T* first, Index width, Index begin, Index end) const {
    std::fill_n(totals, width, op.identity);
    const Index step = kept.row_stride(0);
    const Term term = convert;  // which no store to the totals can change
    const Index quarter = step == 1 ? (end - begin) / 4 : 0;
    for (Index k = begin; k < begin + quarter; ++k) {
      const T* rows[4];
      for (int r = 0; r < 4; ++r) rows[r] = first + offset(summed, k + r * quarter);
      KSHARD_SIMD
      for (Index j = 0; j < width; ++j) {
        const Total low = op.combine(term(rows[0][j]), term(rows[1][j]));
        totals[j] = op.combine(totals[j], op.combine(low, op.combine(term(rows[2][j]), term(rows[3][j]))));
      }
    }
    for (Index k = begin + 4 * quarter; k < end; ++k) {
      const T* const row = first + offset(summed, k);
      for (Index j = 0; j < width; ++j) totals[j] = op.combine(totals[j], term(row[j * step]));
    }
  }

  void launch_as_gpu(Queue& queue, const std::string& label, const TermSplit& split) const {
    const Slabs sums = launches_over(queue.tuning(), kept.extents());
    const Slabs terms = launches_over(queue.tuning(), summed.extents());
    Total* target = out;
    for (Index s = 0; s < sums.count(); target += sums[s++].shape().size()) {
      for (Index t = 0; t < terms.count(); ++t) {
        ReduceAxesBlock<T, Term, Op> kernel(in, kept, sums[s], summed, terms[t], split);
        kernel.convert = convert;
        kernel.op = op;
        kernel.out = target;
        kernel.part_stride = kept.size();
        kernel.adds = t > 0;
        launch_blocks(queue, label, kernel.blocks(), block_threads * Index{sizeof(Total)}, kernel);
      }
    }
  }
};

/// Writes the sums densely to `out`. Neither set of axes is empty. `Term()` leaves a total as it is.
template <class T, class Term, class Op>
void fold_axes(Queue& queue, typename Op::Value* out, const T* in, const Term& term, const Op& op,
               const Offsets<1>& kept, const Offsets<1>& summed, bool may_split = true) {
  using Total = typename Op::Value;
  static const std::string label = "kshard::reduce_axes";
  const bool sums_rows = summed.size() > 1 && (kept.size() == 1 || summed.row_stride(0) < kept.row_stride(0));
  TermSplit split;
  if (has_gpu_loops(queue)) {
    split = TermSplit::choose(queue.tuning(), kept.size(), summed.size(), sums_rows);
  } else if (may_split && kept.size() < Index{64} * queue.tuning().host_threads) {
    split.parts = std::clamp<Index>(summed.size() / 32, 1, queue.tuning().host_threads);
  }
  const Index results = split.parts * kept.size();
  const Memory partial = queue.borrow(Space::device, split.parts > 1 ? results * Index{sizeof(Total)} : 0);
  Total* const target = split.parts > 1 ? partial.as<Total>() : out;
  const PartialSums<T, Term, Op> sums{in, term, op, target, kept, summed, split.parts, sums_rows};
  if (has_gpu_loops(queue)) {
    if constexpr (is_asynchronous) sums.launch_as_gpu(queue, label, split);
  } else if constexpr (!on_gpu) {
    on_threads(queue, label, results, [&](int /*thread*/, Index begin, Index end) {
      with_best_instructions_for<T>([&] { sums.on_host(begin, end); });
    });
  }
  if (split.parts == 1) return;
  fold_axes<Total>(queue, out, target, Term(), op, Offsets<1>({kept.size()}, Dims{1}),
                   Offsets<1>({split.parts}, Dims{kept.size()}), false);
}

/// Reduces cells of type `T` into dense totals, along the axes on which those have extent 1.
template <class T, class Term, class Op>
void fold_cells(Queue& queue, const Strided& totals, const Strided& cells, const Term& term, const Op& op) {
  if (cells.extents.size() == 0) return fill_cells(queue, totals, op.identity);
  Dims terms = cells.extents;
  for (int d = 0; d < terms.rank(); ++d) terms[d] /= totals.extents[d];
  fold_axes(queue, operand<typename Op::Value>(totals).first, operand<const T>(cells).first, term, op,
            Offsets<1>(totals.extents, cells.strides), Offsets<1>(terms, cells.strides));
}

}  // namespace kshard::detail
