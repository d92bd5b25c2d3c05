#pragma once

#include <kshard/comm/mesh.hpp>

#include <vector>

namespace kshard::detail {

/// The ranks that differ from this one only along some axes of the mesh, in order of their blocks.
struct AxisRanks {
  const Mesh& mesh;
  AxisList axes;

  int count() const { return mesh.grid().block_count(axes); }
  int place() const { return mesh.grid().block_of(mesh.rank(), axes); }
  int rank_at(int block) const { return mesh.grid().with_block(mesh.rank(), axes, block); }

  std::vector<int> all() const {
    std::vector<int> ranks;
    ranks.reserve(static_cast<std::size_t>(count()));
    for (int block = 0; block < count(); ++block) ranks.push_back(rank_at(block));
    return ranks;
  }
};

}  // namespace kshard::detail
