#pragma once

#include "linalg/cutting.hpp"
#include "linalg/submatrix.hpp"

#include <limits>

namespace kshard::detail {

/// How the indices of one dimension are dealt to the ranks along one axis of a grid: in blocks, in turn, like cards.
class Deal {
 public:
  /// Every rank has every index.
  Deal() = default;

  static Deal cyclic(const Grid& grid, int axis, Index block) { return {axis, grid.size(axis), block, 0}; }

  /// All indices go to the ranks that have `index` here.
  Deal all_to_holder_of(Index index) const { return {axis_, hands_, endless, holder(index)}; }

  /// The coordinate of the ranks that have an index, and that of a rank.
  int holder(Index index) const { return static_cast<int>((index / block_ + first_) % hands_); }
  int coordinate(const Grid& grid, int rank) const { return hands_ == 1 ? 0 : grid.coordinate(rank, axis_); }

  /// How many indices of a span the ranks at a coordinate have.
  Index count(Span span, int coordinate) const { return below(span.end, coordinate) - below(span.begin, coordinate); }

  /// The end of the consecutive indices that have the same holder as `index`.
  Index run_end(Index index) const { return hands_ == 1 ? endless : (index / block_ + 1) * block_; }

  /// The blocks of a span whose indices are sorted by holder. A cyclic layout is thus a plain one, permuted.
  Cutting cutting(Span span) const {
    std::vector<Index> bounds{0};
    for (int hand = 0; hand < hands_; ++hand) bounds.push_back(bounds.back() + count(span, hand));
    return {hands_ == 1 ? AxisList() : AxisList{axis_}, Cuts::from_bounds(std::move(bounds))};
  }

  /// Where an index stands in that order.
  Index place(Index index, Span span, const Cuts& cuts) const {
    return (hands_ == 1 ? 0 : cuts.begin(holder(index))) + count({span.begin, index}, holder(index));
  }

 private:
  static constexpr Index endless = std::numeric_limits<Index>::max();

  Deal(int axis, int hands, Index block, int first) : axis_(axis), hands_(hands), block_(block), first_(first) {}

  Index below(Index index, int coordinate) const {
    const Index turn = wrap(coordinate - first_, hands_);
    const Index blocks = index / block_;
    const Index whole_blocks = blocks / hands_ + (turn < blocks % hands_ ? 1 : 0);
    return whole_blocks * block_ + (turn == blocks % hands_ ? index % block_ : 0);
  }

  int axis_ = 0;
  int hands_ = 1;
  Index block_ = endless;
  int first_ = 0;
};

}  // namespace kshard::detail
