#include "core/fail.hpp"

#include <kshard/layout/detail/index_map.hpp>

#include <cstdlib>

namespace kshard::detail {
namespace {

Run selected_run(const Range& range, Index extent) {
  if (range.step == 0) fail("the step of a range cannot be 0");
  const Index step = std::clamp<Index>(range.step, -std::max<Index>(extent, 1), std::max<Index>(extent, 1));
  const Index lowest = step > 0 ? 0 : -1;
  const Index highest = lowest + extent;
  const auto place = [&](const std::optional<Index>& bound, Index open) {
    return bound ? std::clamp(*bound < 0 ? *bound + extent : *bound, lowest, highest) : open;
  };
  const Index first = place(range.begin, step > 0 ? lowest : highest);
  const Index distance = (place(range.end, step > 0 ? highest : lowest) - first) * (step > 0 ? 1 : -1);
  return {distance > 0 ? ceil_div(distance, std::abs(step)) : 0, first, 0, step};
}

}  // namespace

IndexMap identity_map(const Dims& shape) {
  IndexMap map;
  for (int d = 0; d < shape.rank(); ++d) map.push_back({d, d, {Run{shape[d]}}});
  return map;
}

IndexMap transposing_map(const Dims& shape, const std::vector<int>& axes) {
  IndexMap map;
  for (const int axis : axes) map.push_back({axis, static_cast<int>(map.size()), {Run{shape[axis]}}});
  return map;
}

IndexMap rolling_map(const Dims& shape, const Dims& shifts) {
  IndexMap map;
  for (int d = 0; d < shape.rank(); ++d) {
    const Index shift = shape[d] > 0 ? wrap(shifts[d], shape[d]) : 0;
    map.push_back({d, d, {Run{shift, shape[d] - shift, 0}, Run{shape[d] - shift, 0, shift}}});
  }
  return map;
}

IndexMap slicing_map(const Dims& shape, const std::vector<Subscript>& subscripts) {
  IndexMap map;
  int kept = 0;
  for (int d = 0; d < shape.rank(); ++d) {
    const Subscript subscript = map.size() < subscripts.size() ? subscripts[map.size()] : whole;
    if (const auto* range = std::get_if<Range>(&subscript)) {
      map.push_back({d, kept++, {selected_run(*range, shape[d])}});
      continue;
    }
    const Index index = std::get<Index>(subscript);
    if (index < -shape[d] || index >= shape[d])
      fail("index {} lies outside axis {} of shape {}", index, d, to_string(shape));
    map.push_back({d, -1, {Run{1, wrap(index, shape[d])}}});
  }
  return map;
}

IndexMap inverse(IndexMap map) {
  for (AxisMap& axis : map) {
    std::swap(axis.source_axis, axis.target_axis);
    for (Run& run : axis.runs) {
      std::swap(run.source, run.target);
      std::swap(run.source_step, run.target_step);
    }
  }
  return map;
}

Dims target_shape(const IndexMap& map) {
  Dims shape;
  for (const AxisMap& axis : map) {
    if (axis.target_axis < 0) continue;
    shape.push_back(0);
    for (const Run& run : axis.runs) shape[axis.target_axis] += run.count;
  }
  return shape;
}

}  // namespace kshard::detail
