#pragma once

#include "linalg/local/submatrix.hpp"

#include <kshard/layout/layout.hpp>

#include <limits>

namespace kshard::detail {

/// How one dimension of a layout is cut.
struct AxisPartition {
  AxisList axes;
  Cuts cuts;
};

inline AxisPartition axis_partition_of(const Layout& layout, int dim) { return {layout.axes(dim), layout.cuts(dim)}; }

inline Layout make_layout(const Grid& grid, const std::vector<AxisPartition>& dims) {
  std::vector<SpecEntry> entries;
  Dims shape;
  for (const AxisPartition& dim : dims) {
    shape.push_back(dim.cuts.extent());
    entries.emplace_back();
    for (const int axis : dim.axes) entries.back().names.push_back(grid.axes()[static_cast<std::size_t>(axis)].name);
  }
  Partition partition(grid, PartitionSpec(std::move(entries)));
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (!dims[d].cuts.is_even()) partition = partition.with_cuts(static_cast<int>(d), dims[d].cuts);
  }
  return {std::move(partition), shape};
}

inline AxisPartition even_partition(const Grid& grid, const AxisList& axes, Index extent) {
  return {axes, Cuts::even(extent, grid.block_count(axes))};
}

/// Cut only by those of its grid axes that are not taken.
inline AxisPartition without_axes(const Grid& grid, const AxisPartition& dim, const AxisList& taken) {
  AxisList left = dim.axes;
  for (const int axis : taken) left.erase(std::remove(left.begin(), left.end(), axis), left.end());
  return left == dim.axes ? dim : even_partition(grid, left, dim.cuts.extent());
}

/// How the indices of one dimension are distributed block-cyclically over the ranks along one axis of a grid.
class AxisDistribution {
 public:
  /// Every rank has every index.
  AxisDistribution() = default;

  static AxisDistribution along(const Grid& grid, int axis, Index block) { return {axis, grid.size(axis), block, 0}; }

  /// All indices go to the ranks that have `index` here.
  AxisDistribution all_on_owner_of(Index index) const { return {axis_, process_count_, unbounded, owner(index)}; }

  /// The coordinate of the ranks that have an index, and that of a rank.
  int owner(Index index) const { return static_cast<int>((index / block_ + first_) % process_count_); }
  int coordinate(const Grid& grid, int rank) const { return process_count_ == 1 ? 0 : grid.coordinate(rank, axis_); }

  /// How many indices of a span the ranks at a coordinate have.
  Index count(Span span, int coordinate) const { return below(span.end, coordinate) - below(span.begin, coordinate); }

  /// The end of the consecutive indices that have the same owner as `index`.
  Index run_end(Index index) const { return process_count_ == 1 ? unbounded : (index / block_ + 1) * block_; }

  /// The blocks of a span whose indices are sorted by owner. A cyclic layout is thus a plain one, permuted.
  AxisPartition partition(Span span) const {
    std::vector<Index> bounds{0};
    for (int process = 0; process < process_count_; ++process) bounds.push_back(bounds.back() + count(span, process));
    return {process_count_ == 1 ? AxisList() : AxisList{axis_}, Cuts::from_bounds(std::move(bounds))};
  }

  /// Where an index stands in that order.
  Index place(Index index, Span span, const Cuts& cuts) const {
    return (process_count_ == 1 ? 0 : cuts.begin(owner(index))) + count({span.begin, index}, owner(index));
  }

 private:
  static constexpr Index unbounded = std::numeric_limits<Index>::max();

  AxisDistribution(int axis, int process_count, Index block, int first)
      : axis_(axis), process_count_(process_count), block_(block), first_(first) {}

  Index below(Index index, int coordinate) const {
    const Index turn = wrap(coordinate - first_, process_count_);
    const Index blocks = index / block_;
    const Index whole_blocks = blocks / process_count_ + (turn < blocks % process_count_ ? 1 : 0);
    return whole_blocks * block_ + (turn == blocks % process_count_ ? index % block_ : 0);
  }

  int axis_ = 0;
  int process_count_ = 1;
  Index block_ = unbounded;
  int first_ = 0;
};

}  // namespace kshard::detail
