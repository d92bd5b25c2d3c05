#pragma once

#include <kshard/layout/detail/planner.hpp>

namespace kshard::detail {

/// The axes from `begin` up to but excluding `end`.
struct AxisSpan {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
};

/// Axes of two shapes that have the same elements.
struct AxisGroup {
  AxisSpan source;
  AxisSpan target;
};

/// The most groups, in order, for two shapes of one size that is not zero.
std::vector<AxisGroup> axis_groups(const Dims& source, const Dims& target);

/// Whether `plan_reshape` can do it. In each group, one side must be cut and have ghosts only along its first axis.
/// Such a side is like a vector, so a vector and any other shape will always do.
bool can_plan_reshape(const Storage& source, const Storage& target);

/// Moves every element to the same row-major place in the target.
CommSchedule plan_reshape(const Storage& source, const Storage& target, int rank, const RankOrder& order = {});

}  // namespace kshard::detail
