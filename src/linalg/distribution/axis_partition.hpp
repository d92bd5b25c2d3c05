#pragma once

#include <kshard/layout/layout.hpp>

#include <vector>

namespace kshard::detail {

/// How one dimension of a layout is cut.
struct AxisPartition {
  AxisList axes;
  Cuts cuts;
};

inline AxisPartition axis_partition_of(const Layout& layout, int dim) { return {layout.axes(dim), layout.cuts(dim)}; }

inline Layout make_layout(const Grid& grid, const std::vector<AxisPartition>& dims) {
  std::vector<SpecEntry> entries;
  for (const AxisPartition& dim : dims) {
    entries.emplace_back();
    for (const int axis : dim.axes) entries.back().names.push_back(grid.axes()[static_cast<std::size_t>(axis)].name);
  }
  Partition partition(grid, PartitionSpec(std::move(entries)));
  for (std::size_t d = 0; d < dims.size(); ++d) partition = partition.with_cuts(static_cast<int>(d), dims[d].cuts);
  Dims shape;
  for (const AxisPartition& dim : dims) shape.push_back(dim.cuts.extent());
  return {std::move(partition), shape};
}

/// Cuts one dimension over all axes, so that block `i` is on rank `i`.
inline Partition over_all_axes(const Grid& grid, int dim) {
  std::vector<SpecEntry> entries(static_cast<std::size_t>(dim) + 1);
  std::vector<std::string>& names = entries.back().names;
  for (const MeshAxis& axis : grid.axes()) names.push_back(axis.name);
  std::stable_sort(names.begin(), names.end(), [&](const std::string& a, const std::string& b) {
    return grid.stride(grid.axis(a)) > grid.stride(grid.axis(b));
  });
  return {grid, PartitionSpec(std::move(entries))};
}

}  // namespace kshard::detail
