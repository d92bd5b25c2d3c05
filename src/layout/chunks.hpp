#pragma once

// The geometry of the pieces in which a shard is transformed and sent.

#include <kshard/layout/detail/planner.hpp>

namespace kshard::detail {

/// Unless one transform is larger. Kernels count them in 32 bits.
inline constexpr Index max_chunk_elements = Index{1} << 30;

/// The same part of every block of an axis, side by side as an axis of their own.
struct BlockParts {
  /// Up to `width` indices, from `first` after each block's start.
  BlockParts(const Cuts& blocks, Index first, Index width);

  std::vector<Run> runs;  ///< From that axis to the whole one.
  std::vector<Index> bounds{0};
};

/// Cuts every shard of a layout into the same grid of chunks, each of which spans the transformed axes. On a small
/// shard the last chunks are short or empty.
class Chunks {
 public:
  /// A chunk has about `elements`, where the transformed axes allow. `may_interleave` lets its batches lie innermost.
  Chunks(Layout layout, const std::vector<int>& axes, Index elements, bool may_interleave);

  /// The same on every rank.
  Index count() const { return counts_.size(); }

  /// Where a chunk lies in a shard with these extents, which may differ from the layout's along the transformed axes.
  Region region(Index chunk, const Dims& shard) const;

  /// Whether a buffer has the batch axes after the transformed ones. Otherwise they come first.
  bool is_interleaved() const { return is_interleaved_; }

  /// Those of a dense buffer with a chunk of these extents.
  Dims buffer_strides(const Dims& extents) const;

  /// Takes one chunk from every rank's buffer to its place in the target.
  CommSchedule plan_transfer_of(Index chunk, const Storage& target, int rank) const;

 private:
  Dims corner(Index chunk) const;

  Layout layout_;
  Dims widths_;
  Dims counts_;
  std::vector<int> order_;  // of the axes in a buffer
  bool is_interleaved_ = false;
};

}  // namespace kshard::detail
