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

/// Multiples of 1/8, which floats hold exactly, up to `boxes` periods away.
inline std::vector<Position> scattered(Dice& dice, const Shape<3>& shape, int count, int boxes) {
  std::vector<Position> positions(static_cast<std::size_t>(count));
  for (Position& x : positions) {
    for (int d = 0; d < 3; ++d) {
      const int period = 8 * static_cast<int>(shape[d]);
      x.at(static_cast<std::size_t>(d)) = dice.number(-boxes * period, (boxes + 1) * period - 1) / 8.0;
    }
  }
  return positions;
}

inline std::vector<double> wrapped(const std::vector<Position>& positions, const Shape<3>& shape) {
  std::vector<double> all;
  for (const Position& x : positions) {
    for (int d = 0; d < 3; ++d) {
      const auto period = static_cast<double>(shape[d]);
      const double value = x.at(static_cast<std::size_t>(d));
      all.push_back(value - period * std::floor(value / period));
    }
  }
  return all;
}

/// Any sharding without replicas, sometimes with empty shards.
inline Sharding any_grid(Dice& dice, const std::vector<Mesh>& meshes, const Shape<3>& shape) {
  while (true) {
    const Mesh mesh = dice.one_of(meshes);
    Sharding sharding(mesh, dice.partition(mesh.grid(), shape));
    Index owned = 0;
    for (int rank = 0; rank < mesh.size(); ++rank) owned += sharding.layout(shape).box(rank).shape().size();
    if (owned == shape.size()) return sharding;
  }
}

/// Component c of particle n is `10 n + c + 1`.
template <class U, class T>
void add_labels(const particles::Set<T>& set, const std::string& name, Index components) {
  const auto labels = set.template add_field<U>(name, components);
  const auto ids = set.ids();
  for_each(
      "label", Box<2>{{0, 0}, {set.local_size(), components}},
      KOKKOS_LAMBDA(Index row, Index c) { labels(row, c) = static_cast<U>(10 * ids(row) + c + 1); });
}

inline std::vector<double> labels_of(std::size_t count, std::size_t components) {
  std::vector<double> labels;
  for (std::size_t i = 0; i < count * components; ++i) {
    const std::size_t label = i / components * 10 + i % components + 1;
    labels.push_back(static_cast<double>(label));
  }
  return labels;
}

}  // namespace kshard::test
