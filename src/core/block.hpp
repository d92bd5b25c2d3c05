#pragma once

#include <kshard/layout/detail/schedule.hpp>

#include <optional>
#include <vector>

namespace kshard::detail {

/// A strided copy in bytes: `run` contiguous bytes at each index of the axes. Its bytes are numbered in row-major
/// order.
struct Block {
  /// One more than an array has, for the strips of a permutation.
  static constexpr int max_axes = max_rank + 1;

  struct Axis {
    Index extent;
    Index source;  ///< The stride.
    Index target;
  };

  Index source = 0;  ///< The offset of the first byte.
  Index target = 0;
  Index run = 0;
  int rank = 0;
  Axis axes[max_axes] = {};

  Index bytes() const {
    Index product = run;
    for (int d = 0; d < rank; ++d) product *= axes[d].extent;
    return product;
  }

  /// The same copy in the same order, with the fewest axes and the longest run.
  Block merged() const;

  /// The half of the copy that packs the bytes end to end from `offset` on, and the half that unpacks them.
  Block packing(Index offset) const;
  Block unpacking(Index offset) const;

  /// The indices from `first` to `end` of the first axis.
  Block rows(Index first, Index end) const;

  /// One index of the first axis.
  Block row(Index index) const;
};

/// The blocks that copy a box. A permutation is ordered in strips, so that any range of its bytes is made of tiles that
/// use whole cache lines on both sides.
std::vector<Block> make_blocks(const Dims& extents, const PieceSide& source, const PieceSide& target,
                               Index element_bytes);

/// Two blocks as one, if they are alike and their short runs alternate in the target, as a shard's two last faces do.
/// Copied apart, each would fetch the same cache lines.
std::optional<Block> interleave(const Block& first, const Block& second);

/// Calls `f` with the blocks that make up the bytes from `begin` to `end`.
template <class F>
void for_each_part(const Block& block, Index begin, Index end, const F& f) {
  if (begin >= end) return;
  const Index bytes = block.bytes();
  if (end - begin == bytes) return f(block);
  if (block.rank == 0) return f(Block{block.source + begin, block.target + begin, end - begin});
  const Index row = bytes / block.axes[0].extent;
  const Index first = ceil_div(begin, row);
  const Index last = end / row;
  if (first > last) return for_each_part(block.row(last), begin - last * row, end - last * row, f);
  if (begin < first * row) for_each_part(block.row(first - 1), begin - (first - 1) * row, row, f);
  if (first < last) f(block.rows(first, last));
  if (end > last * row) for_each_part(block.row(last), 0, end - last * row, f);
}

}  // namespace kshard::detail
