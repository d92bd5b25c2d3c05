#pragma once

#include <kshard/comm/sharding.hpp>

#include <algorithm>

namespace kshard::detail {

/// The ranks that differ from this one only along some axes of the mesh, in order of their blocks.
struct AxisRanks {
  const Mesh& mesh;
  AxisList axes;

  int count() const { return mesh.grid().block_count(axes); }
  int place() const { return place_of(mesh.rank()); }
  int place_of(int rank) const { return mesh.grid().block_of(rank, axes); }
  int rank_at(int block) const { return mesh.grid().with_block(mesh.rank(), axes, block); }
};

/// The axes of a mesh that are not among some.
inline AxisList other_axes(const Mesh& mesh, const AxisList& axes) {
  AxisList others;
  for (int axis = 0; axis < static_cast<int>(mesh.grid().axes().size()); ++axis) {
    if (std::count(axes.begin(), axes.end(), axis) == 0) others.push_back(axis);
  }
  return others;
}

inline AxisList all_axes(const Mesh& mesh) { return other_axes(mesh, {}); }

/// Cuts one dimension over all axes, so that block `i` is on rank `i`.
Sharding over_all_axes(const Mesh& mesh, int dim);

/// Gives all of an array to rank 0, and nothing to the others.
Sharding held_by_rank_0(const Mesh& mesh, const Dims& shape);

}  // namespace kshard::detail
