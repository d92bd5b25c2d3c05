#include "comm/axis_ranks.hpp"

namespace kshard::detail {

Sharding over_all_axes(const Mesh& mesh, int dim) {
  const Grid& grid = mesh.grid();
  std::vector<SpecEntry> entries(static_cast<std::size_t>(dim) + 1);
  std::vector<std::string>& names = entries.back().names;
  for (const MeshAxis& axis : grid.axes()) names.push_back(axis.name);
  std::stable_sort(names.begin(), names.end(), [&](const std::string& a, const std::string& b) {
    return grid.stride(grid.axis(a)) > grid.stride(grid.axis(b));
  });
  return {mesh, PartitionSpec(std::move(entries))};
}

Sharding held_by_rank_0(const Mesh& mesh, const Dims& shape) {
  return {mesh, over_all_axes(mesh, 0).partition().with_cuts(0, Cuts::single(shape[0], mesh.size(), 0))};
}

}  // namespace kshard::detail
