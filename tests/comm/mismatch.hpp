#pragma once

#include "support/ranks.hpp"

namespace kshard::test {

/// Two arrays that are alike, on a mesh of their own: a mismatch may stop the meshes that there are.
struct Twins {
  explicit Twins(const MeshOptions& options = {}) : mesh(MPI_COMM_WORLD, {{"x", automatic}}, options) {}

  Mesh mesh;
  Sharding rows = partitioned(mesh);
  Array<double, 2> a = full<double, 2>({16, 16}, rows, 1, Ghosts(1));
  Array<double, 2> b = full<double, 2>({16, 16}, rows, 2, Ghosts(1));

  /// The last rank is the one that differs.
  bool odd = world_rank() == world_size() - 1;
  const Array<double, 2>& first = odd ? b : a;
  const Array<double, 2>& second = odd ? a : b;
};

struct Itself {
  KOKKOS_INLINE_FUNCTION double operator()(double x) const { return x; }
};

inline std::string odd_rank() { return "rank " + std::to_string(world_size() - 1); }

inline constexpr const char* different = "the ranks make different calls";

}  // namespace kshard::test
