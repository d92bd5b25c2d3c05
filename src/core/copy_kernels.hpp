#pragma once

// The kernels that copy blocks on a GPU. Each is compiled for one type of word, and loads all of a thread's words
// before it stores any.

#include "core/copier.hpp"

#include <kshard/core/detail/thread_block.hpp>
#include <kshard/core/detail/thread_map.hpp>

#include <cstdlib>

namespace kshard::detail {

template <class Word>
inline constexpr int words_per_thread = sizeof(Word) < 8 ? 8 : 4;

/// Calls `store(i, load(i))` for each word of a column. A column that is cut short goes word by word, since a test at
/// each load would keep the loads of all columns apart.
template <class Word, class LoadWord, class StoreWord>
KOKKOS_FORCEINLINE_FUNCTION void for_column(int count, const LoadWord& load, const StoreWord& store) {
  if (count >= words_per_thread<Word>) {
    Word words[words_per_thread<Word>];
    for (int i = 0; i < words_per_thread<Word>; ++i) words[i] = load(i);
    for (int i = words_per_thread<Word> - 1; i >= 0; --i) store(i, words[i]);  // the last first, or loads are put off
    return;
  }
  KSHARD_NO_UNROLL
  for (int i = 0; i < count; ++i) store(i, load(i));
}

/// Words at even distances in bytes.
template <class Word, class Byte>
struct Words {
  Byte* first;
  Index stride;

  KOKKOS_FORCEINLINE_FUNCTION Word& operator[](int i) const { return *reinterpret_cast<Word*>(first + i * stride); }
};

/// Copies a column of words, or sets it to zero.
template <class Word>
struct MoveColumn {
  using Type = Word;

  KOKKOS_FORCEINLINE_FUNCTION static void apply(const Copy& copy, Index source_stride, Index target_stride, int count) {
    const Words<const Word, const std::byte> source{copy.source, source_stride};
    const Words<Word, std::byte> target{copy.target, target_stride};
    const auto store = [&](int i, const Word& word) { target[i] = word; };
    if (copy.action == Action::zero) {
      KSHARD_NO_UNROLL
      for (int i = 0; i < count; ++i) store(i, Word{});
    } else {
      for_column<Word>(
          count, [&](int i) { return source[i]; }, store);
    }
  }
};

/// The same for the arithmetic actions.
template <class T>
struct ActOnColumn {
  using Type = T;

  KOKKOS_FORCEINLINE_FUNCTION static void apply(const Copy& copy, Index source_stride, Index target_stride, int count) {
    const Words<const T, const std::byte> source{copy.source, source_stride};
    const Words<T, std::byte> target{copy.target, target_stride};
    for_column<T>(
        count, [&](int i) { return act(copy.action, source[i], target[i]); },
        [&](int i, T value) { target[i] = value; });
  }
};

/// Copies several blocks, each by whole warps.
template <class Column>
class CopyBlocks {
 public:
  static constexpr int capacity = 14;  // a kernel's arguments hold 4 KiB

  bool is_full() const { return count_ == capacity; }
  Index threads() const { return count_ == 0 ? 0 : Index{ends_[count_ - 1]} * warp_threads; }

  void add(const BlockCopy& job) {
    using Word = typename Column::Type;
    constexpr Index word = sizeof(Word);
    Entry& entry = entries_[count_];
    entry.copy = job.copy;
    Index extents[axes] = {};
    int rank = 0;
    const auto add_axis = [&](const Block::Axis& axis) {
      entry.strides[rank] = {axis.source, axis.target};
      extents[rank++] = axis.extent;
    };
    std::for_each_n(job.block.axes, job.block.rank, add_axis);
    if (rank == 0 || job.block.run > word) add_axis({job.block.run / word, word, word});
    entry.map = ThreadMap<axes>(extents, rank, words_per_thread<Word>);
    entry.first_warp = count_ == 0 ? 0 : ends_[count_ - 1];
    const auto warps = static_cast<unsigned>(ceil_div(entry.map.threads(), warp_threads));
    std::fill(ends_ + count_++, ends_ + searched, entry.first_warp + warps);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index number) const {
    const auto warp = static_cast<unsigned>(static_cast<std::uint64_t>(number) / warp_threads);
    int found = 0;
    for (int half = searched / 2; half > 0; half /= 2) found += warp >= ends_[found + half - 1] ? half : 0;
    const Entry& entry = entries_[found];
    const unsigned thread = static_cast<unsigned>(number) - entry.first_warp * warp_threads;
    if (thread >= entry.map.threads()) return;

    const auto column = entry.map.column(thread);
    Copy copy = entry.copy;
    for (int d = 0; d < axes && counts_axis(d, entry.map.rank()); ++d) {
      copy.source += column.first[d] * entry.strides[d].source;
      copy.target += column.first[d] * entry.strides[d].target;
    }
    Column::apply(copy, entry.map.step() * entry.strides[0].source, entry.map.step() * entry.strides[0].target,
                  column.cells);
  }

 private:
  static constexpr int searched = 1 << ceil_log2(capacity);
  static constexpr int axes = Block::max_axes + 1;  // the last counts the words of a run

  struct Entry {
    Copy copy;
    ThreadMap<axes> map;
    unsigned first_warp = 0;
    struct {
      Index source = 0;
      Index target = 0;
    } strides[axes];
  };

  Entry entries_[capacity];
  unsigned ends_[searched] = {};  // in warps; the last is repeated
  int count_ = 0;
};

/// Copies many runs of one length, such as the swapped rows of a matrix, by a table in device memory.
template <class Word>
struct CopyRuns {
  const Copy* runs;
  ThreadMap<1> map;  ///< Of one run.
  Divisor32 threads_per_run;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int number) const {
    auto run = static_cast<unsigned>(number);
    const auto column = map.column(threads_per_run.divide(run));
    constexpr Index word = sizeof(Word);
    Copy copy = runs[run];
    copy.source += column.first[0] * word;
    copy.target += column.first[0] * word;
    MoveColumn<Word>::apply(copy, map.step() * word, map.step() * word, column.cells);
  }
};

/// Whether the short runs of a block are closest along one axis in the source, and along another in the target.
inline bool is_transposition(const Block& block, Index word_bytes) {
  if (block.rank < 2 || block.run >= 32 || block.run > 8 * word_bytes) return false;
  const Block::Axis& outer = block.axes[block.rank - 2];
  const Block::Axis& inner = block.axes[block.rank - 1];
  return outer.source != 0 && std::abs(outer.source) < std::abs(inner.source) &&
         std::abs(inner.target) < std::abs(outer.target);
}

/// Copies such a block through tiles in scratch memory, so that both its loads and its stores are coalesced. A tile is
/// square unless the block is narrower, and its rows are padded to spread its columns over the banks.
template <class Word>
class TransposeTiles {
 public:
  explicit TransposeTiles(const BlockCopy& job)
      : copy_(job.copy), words_in_run_(static_cast<unsigned>(job.block.run / word)) {
    const Block& block = job.block;
    const Block::Axis& in_source = block.axes[block.rank - 2];  // the closest there
    const Block::Axis& in_target = block.axes[block.rank - 1];
    log_run_ = ceil_log2(words_in_run_);
    const int area = ceil_log2(Index{block_threads} * words) - log_run_;
    const int longest = ceil_log2(block_threads) - log_run_;
    const int wanted = std::max(std::min(area / 2, ceil_log2(in_source.extent)), area - ceil_log2(in_target.extent));
    const int log_width = std::clamp(wanted, area - longest, longest);
    sides_[0] = {static_cast<unsigned>(in_source.extent), log_width, 1, in_source.source, in_source.target};
    sides_[1] = {static_cast<unsigned>(in_target.extent), area - log_width, (1U << log_width) + 1, in_target.source,
                 in_target.target};

    // The fastest axis first, so that the kernel finds the tile's two at fixed places.
    Index tiles[Block::max_axes] = {};
    for (int d = 0; d < block.rank; ++d) {
      const Block::Axis& axis = block.axes[block.rank - 1 - d];
      const Index length = d < 2 ? Index{1} << sides_[1 - d].log_length : 1;
      tiles[d] = ceil_div(axis.extent, length);
      tiles_[d] = {Divisor32(tiles[d]), length * axis.source, length * axis.target};
      blocks_ *= tiles[d];
    }
    rank_ = block.rank;
  }

  Index blocks() const { return blocks_; }
  Index scratch_bytes() const { return (Index{sides_[1].pitch} << (sides_[1].log_length + log_run_)) * word; }

  template <class ThreadBlock>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const ThreadBlock& block) const {
    Copy corner = copy_;
    unsigned left[2] = {};  // of the block, from the tile's corner on
    unsigned number = block.index();
    for (int d = 0; d < Block::max_axes && (d < 2 || d < rank_); ++d) {
      const unsigned index = tiles_[d].count.divide(number);
      corner.source += index * tiles_[d].source;
      corner.target += index * tiles_[d].target;
      if (d < 2) left[1 - d] = sides_[1 - d].extent - (index << sides_[1 - d].log_length);
    }
    auto* const tile = block.template scratch<Word>();
    block.for_each_thread([&](unsigned thread) {
      const Share share = share_of(thread, sides_[0], sides_[1], left[0], left[1]);
      const Words<const Word, const std::byte> source{corner.source + share.offset(sides_[0].source, sides_[1].source),
                                                      share.step * sides_[1].source};
      for_column<Word>(
          share.count, [&](int i) { return source[i]; },
          [&](int i, const Word& value) { tile[share.slot(i)] = value; });
    });
    block.for_each_thread([&](unsigned thread) {
      const Share share = share_of(thread, sides_[1], sides_[0], left[1], left[0]);
      const Words<Word, std::byte> target{corner.target + share.offset(sides_[1].target, sides_[0].target),
                                          share.step * sides_[0].target};
      for_column<Word>(
          share.count, [&](int i) { return tile[share.slot(i)]; },
          [&](int i, const Word& value) { target[i] = value; });
    });
  }

 private:
  static constexpr Index word = sizeof(Word);
  static constexpr int words = words_per_thread<Word>;

  struct Side {
    unsigned extent;
    int log_length;  // of a tile
    unsigned pitch;  // the stride in the tile, in runs
    Index source;
    Index target;
  };

  /// A thread's words of a tile: one place along the side that the threads follow, and `count` across it.
  struct Share {
    unsigned in_run, along, across, step;
    unsigned first_slot, slot_step;
    int count;

    KOKKOS_FORCEINLINE_FUNCTION unsigned slot(int i) const { return first_slot + static_cast<unsigned>(i) * slot_step; }

    KOKKOS_FORCEINLINE_FUNCTION Index offset(Index stride_along, Index stride_across) const {
      return in_run * word + along * stride_along + across * stride_across;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Share share_of(unsigned thread, const Side& along, const Side& across,
                                             unsigned left_along, unsigned left_across) const {
    const int log_step = across.log_length - (words == 8 ? 3 : 2);
    Share share{};
    share.in_run = thread & ((1U << log_run_) - 1);
    share.along = (thread >> log_run_) & ((1U << along.log_length) - 1);
    share.across = thread >> (log_run_ + along.log_length);
    share.step = 1U << log_step;
    share.first_slot = ((share.along * along.pitch + share.across * across.pitch) << log_run_) + share.in_run;
    share.slot_step = across.pitch << (log_step + log_run_);
    const bool is_inside = share.in_run < words_in_run_ && share.along < left_along && share.across < left_across;
    share.count = is_inside ? static_cast<int>((left_across - 1 - share.across) >> log_step) + 1 : 0;
    return share;
  }

  Copy copy_;
  unsigned words_in_run_;
  int log_run_ = 0;
  Side sides_[2] = {};
  struct {
    Divisor32 count;
    Index source = 0;
    Index target = 0;
  } tiles_[Block::max_axes];
  int rank_ = 0;
  Index blocks_ = 1;
};

}  // namespace kshard::detail
