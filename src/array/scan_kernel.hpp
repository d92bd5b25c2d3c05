#pragma once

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

  static constexpr int batch = batch_size_for<T>(sizeof(T));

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
    auto [first, left, total] = chunk_of(number);
    KSHARD_NO_UNROLL
    for (; left >= batch; left -= batch, first += batch * shape.pitch) take<batch>(first, total);
    KSHARD_NO_UNROLL
    for (; left > 0; --left, first += shape.pitch) take<1>(first, total);
    if (out == nullptr) totals[number] = total;
  }
};

}  // namespace kshard::detail
