#pragma once

#include "support/ranks.hpp"

#include <array>

namespace kshard::test {

using Position = std::array<double, 3>;

/// A set with these particles, whose ids are their places in the list. They are given to the ranks in turn, wherever
/// they lie.
template <class T>
particles::Set<T> distributed(const Shape<3>& shape, const Sharding& sharding, const std::vector<Position>& positions) {
  std::vector<Index> ids;
  std::vector<T> coordinates;
  for (auto id = static_cast<std::size_t>(world_rank()); id < positions.size(); id += std::size_t(world_size())) {
    ids.push_back(static_cast<Index>(id));
    for (const double x : positions[id]) coordinates.push_back(static_cast<T>(x));
  }
  particles::Set<T> set(shape, sharding);
  set.resize(static_cast<Index>(ids.size()));
  Kokkos::deep_copy(set.ids(), HostView<Index, 1>(ids.data(), ids.size()));
  Kokkos::deep_copy(set.positions(), HostView<T, 2>(coordinates.data(), ids.size(), 3));
  return set;
}

/// A field of all particles, in order of id.
template <class U, int Rank, class T>
std::vector<U> by_id(const particles::Set<T>& set, const std::string& field) {
  return values_of(particles::to_tree(set).template get<U, Rank>(field));
}

/// Pencils, and slabs along each of the first two axes.
inline std::vector<Sharding> some_grids() {
  return {partitioned(plane()), partitioned(line()), Sharding(line(), P(none, "x")),
          partitioned(Mesh::zy(MPI_COMM_WORLD))};
}

template <class T>
testing::AssertionResult are_near(const std::vector<T>& found, const std::vector<double>& expected, double tolerance) {
  if (found.size() != expected.size()) return testing::AssertionFailure() << found.size() << " of " << expected.size();
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::fabs(found[i] - expected[i]) <= tolerance) continue;
    return testing::AssertionFailure() << "element " << i << " is " << found[i] << ", off by "
                                       << found[i] - expected[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace kshard::test
