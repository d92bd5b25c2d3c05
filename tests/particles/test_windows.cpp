#include "particles/helpers.hpp"

namespace kshard::test {
namespace {

using particles::Window;

double weight_of(Window window, double distance) {
  const double size = std::fabs(distance);
  if (window == Window::nearest_point) return distance >= -0.5 && distance < 0.5 ? 1 : 0;
  if (window == Window::cloud_in_cell) return std::max(0.0, 1 - size);
  return size < 0.5 ? 0.75 - size * size : std::pow(std::max(0.0, 1.5 - size), 2) / 2;
}

/// Calls `f(node, weight)` from the definition of the window.
template <class F>
void for_shares(Window window, const Position& x, const Shape<3>& shape, const F& f) {
  for_each_index(whole_of(Dims{4, 4, 4}), [&](const Dims& offset) {
    Point<3> node{};
    double weight = 1;
    for (int d = 0; d < 3; ++d) {
      const double at = x.at(static_cast<std::size_t>(d));
      const Index near = static_cast<Index>(std::floor(at)) + offset[d] - 1;
      weight *= weight_of(window, at - static_cast<double>(near));
      node[d] = (near % shape[d] + shape[d]) % shape[d];
    }
    f(static_cast<std::size_t>(flat_index(node, shape)), weight);
  });
}

template <class T>
void expect_windows(Dice& dice, const std::vector<Mesh>& meshes, double tolerance) {
  const Shape<3> shape{dice.number(1, 9), dice.number(1, 7), dice.number(1, 7)};
  const auto window = static_cast<Window>(dice.number(1, 3));
  const auto components = static_cast<std::size_t>(dice.number(1, 3));
  const auto positions = scattered(dice, shape, dice.one_of<int>({0, 3, 600}), 1);
  const auto set = distributed<T>(shape, any_grid(dice, meshes, shape), positions);
  SCOPED_TRACE(to_string(set.sharding()) + ", window " + std::to_string(static_cast<int>(window)));
  add_labels<T>(set, "label", Index(components));
  particles::migrate(set);
  if (dice.one_in(2)) particles::sort_by_cell(set);

  const std::vector<double> labels = labels_of(positions.size(), components);
  std::vector<double> counts(static_cast<std::size_t>(shape.size()));
  std::vector<double> painted(counts.size() * components);
  std::vector<double> read(labels.size());
  for (std::size_t p = 0; p < positions.size(); ++p) {
    for_shares(window, positions[p], shape, [&](std::size_t node, double weight) {
      counts[node] += weight;
      for (std::size_t c = 0; c < components; ++c) {
        painted[node * components + c] += weight * labels[p * components + c];
        read[p * components + c] += weight * static_cast<double>(node * components + c);
      }
    });
  }

  const auto density = full<T, 3>(shape, set.sharding(), 9, Ghosts(2, 3, 2));
  particles::paint_into(density, set, window);
  EXPECT_TRUE(are_near(values_of(density), counts, 600 * tolerance));
  const auto vectors =
      arange<T, 4>({shape[0], shape[1], shape[2], Index(components)}, set.sharding(), particles::ghosts_for(window, 4));
  set.template add_field<T>("read", Index(components));
  particles::read_into(set, "read", vectors, window);
  EXPECT_TRUE(are_near(by_id<T, 2>(set, "read"), read, 1e3 * tolerance));
  particles::paint_into(vectors, set, "label", window);
  EXPECT_TRUE(are_near(values_of(vectors), painted, 1e6 * tolerance));
}

}  // namespace

TEST(Particles, PaintAndReadByTheWindowsDefinitions) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    in_both_styles([&] {
      for (int i = 0; i < 3; ++i) expect_windows<float>(dice, meshes, 3e-6);
      for (int i = 0; i < 5; ++i) expect_windows<double>(dice, meshes, 1e-14);
    });
  }
}

TEST(Particles, LeaveNoSeam) {
  const auto set = distributed<double>({8, 8, 8}, partitioned(plane()), {{3.5, 3.5, 7.5}});
  const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
  particles::migrate(set);
  particles::paint_into(density, set);
  EXPECT_TRUE(
      are_near(values_of(slice(density, Range(3, 5), Range(3, 5), Range(0, none, 7))), std::vector(8, 0.125), 0));
  EXPECT_EQ(sum(density), 1);
}

}  // namespace kshard::test
