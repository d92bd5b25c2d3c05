#include "particles/helpers.hpp"

namespace kshard::test {
namespace {

struct Swirl {
  View<float, 2> x;
  View<Index, 1> ids;
  float reach;

  KOKKOS_FUNCTION void operator()(Index n) const {
    for (int d = 0; d < 3; ++d) x(n, d) += random::uniform_at<float>(random::key(d), ids(n), -reach, reach);
  }
};

/// In double, straight to the mesh.
std::vector<double> painted_in_double(const particles::Set<float>& set, particles::Window window) {
  const std::vector<float> x = by_id<float, 2>(set, "position");
  std::vector<Position> positions;
  for (std::size_t i = 0; i < x.size(); i += 3) positions.push_back({x[i], x[i + 1], x[i + 2]});
  const auto exact = distributed<double>(set.shape(), set.sharding(), positions);
  particles::migrate(exact);
  const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(2));
  particles::paint_into(density, exact, window);
  return values_of(density);
}

void expect_painted_alike(const particles::Set<float>& set, double tolerance) {
  using particles::Window;
  for (const Window window : {Window::nearest_point, Window::cloud_in_cell, Window::triangular_cloud}) {
    const auto density = zeros<float, 3>(set.shape(), set.sharding(), Ghosts(2));
    particles::paint_into(density, set, window);
    EXPECT_TRUE(are_near(values_of(density), painted_in_double(set, window), tolerance)) << static_cast<int>(window);
  }
}

}  // namespace

TEST(PaintTiles, TakeSortedAndUnsortedParticlesOnRowsOfAnyLength) {
  const ScopedGpu gpu;
  for (const Shape<3>& shape : {Shape<3>{9, 37, 41}, Shape<3>{2, 3, 1100}, Shape<3>{1, 2, 2100}}) {
    const auto set = particles::lattice<float>(shape, partitioned(plane()));
    particles::move_and_migrate(set, Swirl{set.positions(), set.ids(), 2.5F});
    expect_painted_alike(set, 2e-6);
    particles::sort_by_cell(set);
    expect_painted_alike(set, 2e-6);
  }
}

TEST(PaintTiles, CarryWhatANodeCannotHold) {
  const ScopedGpu gpu;
  const auto set = distributed<float>({8, 8, 8}, partitioned(plane()), std::vector<Position>(3001, {2.25, 3.5, 7.75}));
  particles::migrate(set);
  expect_painted_alike(set, 0);
}

TEST(MoveAndMigrate, IsAMoveAndThenAMigration) {
  in_both_styles([] {
    for (const float reach : {0.0F, 0.7F, 30.0F}) {
      const auto fused = particles::lattice<float>({5, 7, 9}, partitioned(plane()));
      const auto apart = fused.clone();
      particles::move_and_migrate(fused, Swirl{fused.positions(), fused.ids(), reach});
      for_each("swirl", apart.indices(), Swirl{apart.positions(), apart.ids(), reach});
      particles::migrate(apart);
      EXPECT_EQ(fused.local_size(), apart.local_size());
      EXPECT_EQ((by_id<float, 2>(fused, "position")), (by_id<float, 2>(apart, "position")));
    }
  });
}

}  // namespace kshard::test
