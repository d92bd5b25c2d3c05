#include "core/block.hpp"

#include <algorithm>
#include <cstdlib>

namespace kshard::detail {
namespace {

constexpr Index strip_bytes = 1024;

/// Lays one side of a block end to end, from `offset` on.
Block with_dense_side(Block block, Index Block::*first, Index Block::Axis::*stride, Index offset) {
  block.*first = offset;
  Index bytes = block.run;
  for (int d = block.rank - 1; d >= 0; --d) {
    block.axes[d].*stride = bytes;
    bytes *= block.axes[d].extent;
  }
  return block.merged();
}

/// Divides the last axis into strips, and makes their number the third axis from the end.
std::vector<Block> in_strips(Block block) {
  const Block::Axis across = block.axes[block.rank - 1];
  const Index width = strip_bytes / block.run;
  const Index strips = across.extent / width;
  if (strips < 2) return {block};
  Block rest = block;
  rest.axes[rest.rank - 1].extent = across.extent % width;
  rest.source += strips * width * across.source;
  rest.target += strips * width * across.target;

  block.axes[block.rank] = {width, across.source, across.target};
  block.axes[block.rank - 1] = block.axes[block.rank - 2];
  block.axes[block.rank - 2] = {strips, width * across.source, width * across.target};
  ++block.rank;
  if (rest.bytes() == 0) return {block};
  return {block, rest.merged()};
}

}  // namespace

Block Block::merged() const {
  Block result{source, target, run};
  for (int d = rank - 1; d >= 0; --d) {
    const Axis& axis = axes[d];
    if (axis.extent == 1) continue;
    Axis* const inner = result.rank > 0 ? &result.axes[result.rank - 1] : nullptr;
    if (inner == nullptr && axis.source == result.run && axis.target == result.run) {
      result.run *= axis.extent;
    } else if (inner != nullptr && axis.source == inner->source * inner->extent &&
               axis.target == inner->target * inner->extent) {
      inner->extent *= axis.extent;
    } else {
      result.axes[result.rank++] = axis;
    }
  }
  std::reverse(result.axes, result.axes + result.rank);
  return result;
}

Block Block::packing(Index offset) const { return with_dense_side(*this, &Block::target, &Axis::target, offset); }
Block Block::unpacking(Index offset) const { return with_dense_side(*this, &Block::source, &Axis::source, offset); }

Block Block::rows(Index first, Index end) const {
  Block block = *this;
  block.source += first * axes[0].source;
  block.target += first * axes[0].target;
  block.axes[0].extent = end - first;
  return block;
}

Block Block::row(Index index) const {
  Block block = rows(index, index + 1);
  std::copy(axes + 1, axes + rank, block.axes);
  --block.rank;
  return block;
}

std::optional<Block> interleave(const Block& first, const Block& second) {
  const auto is_same = [](const Block::Axis& a, const Block::Axis& b) {
    return a.extent == b.extent && a.source == b.source && a.target == b.target;
  };
  if (first.rank == 0 || first.rank == Block::max_axes || first.run != second.run || first.run > 64 ||
      !std::equal(first.axes, first.axes + first.rank, second.axes, second.axes + second.rank, is_same)) {
    return std::nullopt;
  }
  const Index apart = std::abs(second.target - first.target);
  const bool fits_between = std::all_of(first.axes, first.axes + first.rank, [&](const Block::Axis& axis) {
    return apart + first.run <= std::abs(axis.target);
  });
  if (apart < first.run || !fits_between) return std::nullopt;
  Block both = first;
  both.axes[both.rank++] = {2, second.source - first.source, second.target - first.target};
  return both;
}

std::vector<Block> make_blocks(const Dims& extents, const PieceSide& source, const PieceSide& target,
                               Index element_bytes) {
  if (extents.size() == 0) return {};
  Block block{source.offset * element_bytes, target.offset * element_bytes, element_bytes};
  for (int d = 0; d < extents.rank(); ++d) {
    // Inserted so that the target is written in order of address.
    const Block::Axis axis{extents[d], source.strides[d] * element_bytes, target.strides[d] * element_bytes};
    int at = block.rank++;
    for (; at > 0 && std::abs(block.axes[at - 1].target) < std::abs(axis.target); --at) {
      block.axes[at] = block.axes[at - 1];
    }
    block.axes[at] = axis;
  }
  block = block.merged();
  if (block.rank < 2 || block.run > strip_bytes / 16) return {block};

  Block::Axis* const last = block.axes + block.rank - 1;
  Block::Axis* const fastest = std::min_element(
      block.axes, last, [](const auto& a, const auto& b) { return std::abs(a.source) < std::abs(b.source); });
  if (fastest->source == 0 || std::abs(fastest->source) >= std::abs(last->source)) return {block};
  std::rotate(fastest, fastest + 1, last);
  return in_strips(block);
}

}  // namespace kshard::detail
