#pragma once

#include "array/scaled_product.hpp"
#include "vendor/warp_scan.hpp"

#include <kshard/core/detail/launch.hpp>
#include <kshard/core/detail/thread_block.hpp>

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
  using As = Totals<T, Combine>;
  using Total = typename As::Total;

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
    Total start = As::identity();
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
      total = Combine()(total, As::of(values[i]));
      if (out != nullptr) out[first + i * shape.pitch] = As::rounded(total);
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

/// The same work where lines are contiguous, with a warp for each chunk, so that neighbouring threads touch
/// neighbouring elements. Only a GPU runs it.
template <class T, class Combine>
struct ScanRows {
  using As = Totals<T, Combine>;
  using Total = typename As::Total;

  static constexpr int batch = ScanChunks<T, Combine>::batch;
  static constexpr int warps_per_block = block_threads / device::scan_lanes;

  ScanChunks<T, Combine> chunks;
  Index count;

  template <class Block>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Block& block) const {
    block.for_each_thread([&](unsigned thread) {
      const Index number = Index{block.index()} * warps_per_block + thread / device::scan_lanes;
      if (number < count) take_chunk(number, static_cast<int>(thread % device::scan_lanes));
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void take_chunk(Index number, int lane) const {
    constexpr Index stride = device::scan_lanes;
    const auto chunk = chunks.chunk_of(number);
    Total total = chunk.start;
    KSHARD_NO_UNROLL
    for (Index done = 0; done < chunk.length; done += batch * stride) {
      const Index first = chunk.first + done + lane;
      const Index left = chunk.length - done - lane;
      T values[batch];
      for (int i = 0; i < batch; ++i) {
        values[i] = i * stride < left ? chunks.in[first + i * stride] : As::rounded(As::identity());
      }
      for (int i = 0; i < batch; ++i) {
        const auto scanned = device::scan_in_warp(As::of(values[i]), Combine());
        if (chunks.out != nullptr && i * stride < left) {
          chunks.out[first + i * stride] = As::rounded(Combine()(total, scanned.up_to_lane));
        }
        total = Combine()(total, scanned.of_all);
      }
    }
    if (chunks.out == nullptr && lane == 0) chunks.totals[number] = total;
  }
};

}  // namespace kshard::detail
