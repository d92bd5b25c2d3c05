#pragma once

#include "bench/benchmark.hpp"

namespace kshard::bench {

/// Every grid of the ranks, with each of the blocks.
inline std::vector<FactorOptions> all_layouts(const Mesh& mesh, const std::vector<Index>& blocks) {
  std::vector<FactorOptions> layouts;
  for (int rows = 1; rows <= mesh.size(); ++rows) {
    if (mesh.size() % rows != 0) continue;
    for (const Index block : blocks) layouts.push_back({block, rows});
  }
  return layouts;
}

inline std::string name_in(const FactorOptions& layout, const Mesh& mesh, const std::string& routine) {
  return fmt::format("{} {}x{} nb {}", routine, layout.grid_rows, mesh.size() / layout.grid_rows, layout.block);
}

/// The checksum of singular values or eigenvalues.
inline double sum_of_magnitudes(const std::vector<double>& values) {
  double total = 0;
  for (const double value : values) total += std::abs(value);
  return total;
}

}  // namespace kshard::bench
