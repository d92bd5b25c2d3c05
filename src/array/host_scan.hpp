#pragma once

#include "array/scan_kernel.hpp"
#include "core/streaming.hpp"

namespace kshard::detail {

/// From so many neighbouring lines on, a CPU takes them side by side.
inline constexpr Index min_columns = 8;

/// The work of `ScanChunks` for a CPU's thread, which writes a large target past the cache.
template <class T, class Combine>
class HostScan {
 public:
  using As = Totals<T, Combine>;
  using Total = typename As::Total;

  /// Unless it is null, `after` gets the total at the end of each chunk that is scanned.
  HostScan(const ScanChunks<T, Combine>& chunks, Action store, Total* after)
      : chunks_(chunks), pitch_(chunks.shape.pitch), store_(store), after_(after) {}

  void run(Index begin, Index end) {
    const ScanShape& shape = chunks_.shape;
    if (shape.inner >= min_columns || after_ != nullptr) {
      for_each_row(shape.inner, begin, end, [&](Index number, Index width) {
        for (Index j = 0; j < width; j += tile) columns(number + j, std::min(tile, width - j));
      });
    } else {
      const bool has_rows = pitch_ == 1 && shape.length <= tile && chunks_.chunks.value() == 1;
      for (; has_rows && chunks_.out != nullptr && begin + 4 <= end; begin += 4) four_rows(begin);
      for (; begin < end; ++begin) chunks_(begin);
    }
    finish_stores();
  }

 private:
  static constexpr Index tile = 1024;
  static constexpr Index line = cache_line / sizeof(T);

  static Total with(const Total& total, const T& element) { return Combine()(total, As::of(element)); }

  /// Neighbouring lines, side by side.
  void columns(Index number, Index width) {
    for (Index j = 0; j < width; ++j) running_[j] = chunks_.chunk_of(number + j).start;
    const auto chunk = chunks_.chunk_of(number);
    const T* const in = chunks_.in + chunk.first;
    if (chunks_.out == nullptr && after_ == nullptr) {  // an empty shard may have no address
      reduce_rows(in, chunk.length, width);
      std::copy_n(running_, width, chunks_.totals + number);
    } else {
      for (Index i = 0; i < chunk.length; ++i) scan_row(chunks_.out + chunk.first + i * pitch_, in + i * pitch_, width);
      if (after_ != nullptr) std::copy_n(running_, width, after_ + number);
    }
  }

  /// A core reads four rows at once faster than one.
  void reduce_rows(const T* in, Index rows, Index width) {
    const Index apart = rows / 4 * pitch_;
    for (const T* row = in; row < in + apart; row += pitch_) {
      for (Index j = 0; j < width; ++j) {
        running_[j] =
            with(with(with(with(running_[j], row[j]), row[j + apart]), row[j + 2 * apart]), row[j + 3 * apart]);
      }
    }
    for (Index i = rows / 4 * 4; i < rows; ++i) {
      for (Index j = 0; j < width; ++j) running_[j] = with(running_[j], in[i * pitch_ + j]);
    }
  }

  /// Loads and stores take turns by the cache line, which keeps both under way.
  void scan_row(T* out, const T* in, Index width) {
    const auto plainly = [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) out[j] = As::rounded(running_[j] = with(running_[j], in[j]));
    };
    const Index head = bytes_to_next_line(out);
    const bool streams = store_ == Action::stream && head % Index{sizeof(T)} == 0 && width >= 4 * line;
    const Index first = streams ? head / Index{sizeof(T)} : width;
    const Index lines = (width - first) / line;
    plainly(0, first);
    for (Index l = 0; l < lines; ++l)
      scan_line(out + first + l * line, in + first + l * line, running_ + first + l * line);
    plainly(first + lines * line, width);
  }

  void scan_line(T* out, const T* in, Total* running) const {
    __builtin_prefetch(in + pitch_);
    Total totals[line];
    T results[line];
    for (Index k = 0; k < line; ++k) totals[k] = with(running[k], in[k]);
    for (Index k = 0; k < line; ++k) results[k] = As::rounded(running[k] = totals[k]);
    stream_line(out, results);
  }

  /// One alone would wait for each of its additions.
  void four_rows(Index number) {
    const Index length = chunks_.shape.length;
    const T* const rows = chunks_.in + number * length;
    Total totals[4];
    for (int row = 0; row < 4; ++row) totals[row] = chunks_.chunk_of(number + row).start;
    for (Index i = 0; i < length; ++i) {
      __builtin_prefetch(rows + 4 * (length + i));
      for (int row = 0; row < 4; ++row) {
        results_[row * length + i] = As::rounded(totals[row] = with(totals[row], rows[row * length + i]));
      }
    }
    store_run(store_, chunks_.out + number * length, results_, 4 * length * Index{sizeof(T)});
  }

  const ScanChunks<T, Combine> chunks_;
  Index pitch_;
  Action store_;
  Total* after_;
  Total running_[tile];
  T results_[4 * tile];
};

}  // namespace kshard::detail
