#pragma once

#include "core/copier.hpp"

#include <kshard/array/reducers.hpp>
#include <kshard/core/detail/launch.hpp>

namespace kshard::detail {

/// An array as (outer, length, inner), to be scanned along the middle axis.
struct ScanShape {
  Index outer;
  Index length;
  Index inner;
  Index pitch = inner;  ///< Between two elements of a line. It is larger for a part of a dense array.

  Index lines() const { return outer * inner; }
};

/// Takes each chunk of each line. With `out` it scans the chunk, and otherwise it leaves its total in `totals`.
template <class T, class Combine>
struct ScanChunks {
  using Total = Accumulator<T>;

  const T* in;
  ScanShape shape;
  Index chunk_length;
  Divisor chunks;
  Divisor inner;
  T* out = nullptr;
  Total* totals = nullptr;        ///< As (outer, chunks, inner). For a scan, each includes those before it.
  const Total* before = nullptr;  ///< As (outer, inner), what each line starts from; or null.

  struct Chunk {
    Index first;  ///< The offset of its first element.
    Index length;
    Total start;
  };

  KOKKOS_FORCEINLINE_FUNCTION Chunk chunk_of(Index number) const {
    Index outer = number;
    const Index column = inner.divide(outer);
    const Index chunk = chunks.divide(outer);
    Total start(std::is_same_v<Combine, Add> ? 0 : 1);
    if (before != nullptr) start = before[outer * shape.inner + column];
    if (out != nullptr && chunk > 0) start = Combine()(start, totals[number - shape.inner]);
    const Index skipped = chunk * chunk_length;
    return {(outer * shape.length + skipped) * shape.pitch + column,
            chunk + 1 < chunks.value() ? chunk_length : shape.length - skipped, start};
  }

  /// All the loads come before the first store, which might alias them.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void take(Index first, Total& total) const {
    T values[Count];
    for (int i = 0; i < Count; ++i) values[i] = in[first + i * shape.pitch];
    for (int i = 0; i < Count; ++i) {
      total = Combine()(total, Convert<Total>()(values[i]));
      if (out != nullptr) out[first + i * shape.pitch] = Convert<T>()(total);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index number) const {
    constexpr int batch = batch_size_for<T>(sizeof(T));
    auto [first, left, total] = chunk_of(number);
    KSHARD_NO_UNROLL
    for (; left >= batch; left -= batch, first += batch * shape.pitch) take<batch>(first, total);
    KSHARD_NO_UNROLL
    for (; left > 0; --left, first += shape.pitch) take<1>(first, total);
    if (out == nullptr) totals[number] = total;
  }
};

/// The same work for a CPU's thread. Results gather in a buffer, from which a large target is written past the cache.
template <class T, class Combine>
struct HostScan : ScanChunks<T, Combine> {
  using Total = Accumulator<T>;
  static constexpr Index tile = 1024;

  Action store;

  void run(Index begin, Index end) const {
    const ScanShape& all = this->shape;
    if (all.inner >= 8) {
      for_each_row(all.inner, begin, end, [&](Index number, Index width) {
        for (Index j = 0; j < width; j += tile) columns(number + j, std::min(tile, width - j));
      });
    } else {
      const bool has_rows = all.pitch == 1 && all.length <= tile && this->chunks.value() == 1;
      for (; has_rows && this->out != nullptr && begin + 4 <= end; begin += 4) four_rows(begin);
      for (; begin < end; ++begin) (*this)(begin);
    }
    finish_stores();
  }

  /// Neighbouring lines, side by side.
  void columns(Index number, Index width) const {
    Total running[tile];
    T results[tile];
    for (Index j = 0; j < width; ++j) running[j] = this->chunk_of(number + j).start;
    const auto chunk = this->chunk_of(number);
    for (Index i = 0, first = chunk.first; i < chunk.length; ++i, first += this->shape.pitch) {
      const T* const row = this->in + first;
      for (Index j = 0; j < width; j += cache_line / Index{sizeof(T)}) __builtin_prefetch(row + this->shape.pitch + j);
      for (Index j = 0; j < width; ++j) {
        running[j] = Combine()(running[j], Convert<Total>()(row[j]));
        results[j] = Convert<T>()(running[j]);
      }
      if (this->out != nullptr) store_run(store, this->out + first, results, width * Index{sizeof(T)});
    }
    if (this->out == nullptr) std::copy_n(running, width, this->totals + number);
  }

  /// One alone would wait for each of its additions.
  void four_rows(Index number) const {
    const Index length = this->shape.length;
    const T* const rows = this->in + number * length;
    T results[4 * tile];
    Total running[4];
    for (int row = 0; row < 4; ++row) running[row] = this->chunk_of(number + row).start;
    for (Index i = 0; i < length; ++i) {
      __builtin_prefetch(rows + 4 * (length + i));
      for (int row = 0; row < 4; ++row) {
        running[row] = Combine()(running[row], Convert<Total>()(rows[row * length + i]));
        results[row * length + i] = Convert<T>()(running[row]);
      }
    }
    store_run(store, this->out + number * length, results, 4 * length * Index{sizeof(T)});
  }
};

}  // namespace kshard::detail
