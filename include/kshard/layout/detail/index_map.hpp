#pragma once

#include <kshard/layout/dims.hpp>
#include <kshard/layout/range.hpp>

#include <vector>

namespace kshard::detail {

/// Along one axis, index `source + t * source_step` goes to `target + t * target_step`, for `0 <= t < count`.
struct Run {
  Index count = 0;
  Index source = 0;
  Index target = 0;
  Index source_step = 1;
  Index target_step = 1;
  bool negate = false;
};

/// How one axis of the source lands on one axis of the target. A side that lacks the axis has -1, and one element.
struct AxisMap {
  int source_axis = -1;
  int target_axis = -1;
  std::vector<Run> runs;
};

/// Says where each element goes: the product of its axis maps. Every axis of either array appears once. Indices are
/// global.
using IndexMap = std::vector<AxisMap>;

/// Takes each element to the same index.
IndexMap identity_map(const Dims& shape);

/// Takes axis `axes[d]` of the source to axis `d` of the target.
IndexMap transposing_map(const Dims& shape, const std::vector<int>& axes);

/// Takes index `i` of axis `d` to `i + shifts[d]`, wrapping around.
IndexMap rolling_map(const Dims& shape, const Dims& shifts);

/// Takes the selected elements to an array of their own. Throws if an index is out of range or a step is 0.
IndexMap slicing_map(const Dims& shape, const std::vector<Subscript>& subscripts);

/// Takes each element back.
IndexMap inverse(IndexMap map);

/// The shape of a target that the map covers exactly.
Dims target_shape(const IndexMap& map);

}  // namespace kshard::detail
