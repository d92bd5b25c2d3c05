#include "particles/helpers.hpp"
#include "support/probes.hpp"

#include <numeric>

namespace kshard::test {
namespace {

using particles::Window;

template <class V>
std::vector<typename V::non_const_value_type> on_host(const V& view) {
  std::vector<typename V::non_const_value_type> values(view.size());
  using Flat = View<typename V::value_type, 1>;
  const auto copy = to_host(from_local(Flat(view.data(), view.size()), partitioned(line())));
  std::copy_n(copy.data(), values.size(), values.begin());
  return values;
}

/// The row-major number of each local particle's cell within the rank's box, or -1 if it is outside.
template <class T>
std::vector<Index> cells_of(const particles::Set<T>& set) {
  const std::vector<T> x = on_host(set.positions());
  std::vector<Index> cells;
  for (std::size_t i = 0; i < x.size(); i += 3) {
    const Point<3> cell{Index(std::floor(x[i])), Index(std::floor(x[i + 1])), Index(std::floor(x[i + 2]))};
    cells.push_back(set.box().contains(cell) ? flat_index(cell, set.shape()) : -1);
  }
  return cells;
}

template <class T>
void expect_migration(Dice& dice, const std::vector<Mesh>& meshes) {
  const Shape<3> shape{dice.number(1, 12), dice.number(1, 9), dice.number(1, 9)};
  const auto positions = scattered(dice, shape, dice.one_of<int>({0, 1, 40, 700}), dice.number(0, 3));
  const auto set = distributed<T>(shape, any_grid(dice, meshes, shape), positions);
  SCOPED_TRACE(to_string(set.sharding()));
  add_labels<std::int16_t>(set, "label", 3);
  particles::migrate(set, {dice.one_of<Index>({500, 1 << 20})});
  std::vector<Index> cells = cells_of(set);
  EXPECT_EQ(std::count(cells.begin(), cells.end(), -1), 0);
  EXPECT_EQ(set.count(), static_cast<Index>(positions.size()));

  particles::sort_by_cell(set);
  std::sort(cells.begin(), cells.end());
  EXPECT_EQ(cells_of(set), cells);
  EXPECT_TRUE(are_near(by_id<T, 2>(set, "position"), wrapped(positions, shape), 0));
  EXPECT_TRUE(are_near(by_id<std::int16_t, 2>(set, "label"), labels_of(positions.size(), 3), 0));
}

}  // namespace

TEST(Particles, MigrateOverAnyDistanceAndSort) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    in_both_styles([&] {
      for (int i = 0; i < 4; ++i) expect_migration<float>(dice, meshes);
      for (int i = 0; i < 2; ++i) expect_migration<double>(dice, meshes);
    });
  }
}

TEST(Particles, HaveAPeriodicBoxOnAMeshWithWalls) {
  const auto set = distributed<double>({8, 8, 8}, partitioned(cartesian_plane(false, false)), {{7.5, 7.5, 3.5}});
  const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts::low_high(1, 2));
  particles::migrate(set);
  particles::paint_into(density, set);
  EXPECT_EQ(get_element(density, {0, 0, 3}), 0.125);
  EXPECT_EQ(sum(density), 1);
}

TEST(Particles, WrapWhatRoundsUpToThePeriod) {
  const auto set = distributed<float>({8, 8, 8}, partitioned(plane()), {{-1e-9, 8, 0x1p100}});
  particles::migrate(set);
  EXPECT_EQ((by_id<float, 2>(set, "position")), (std::vector<float>{0, 0, 0}));
}

TEST(Particles, StartOnALattice) {
  const auto set = particles::lattice<double>({3, 2, 5}, partitioned(plane()));
  EXPECT_EQ(on_host(set.ids()), cells_of(set));
  const auto numbers = arange<double, 3>(set.shape(), set.sharding(), Ghosts(1));
  set.add_field<double>("number");
  particles::read_into(set, "number", numbers);
  EXPECT_EQ((by_id<double, 1>(set, "number")), values_of(numbers));
}

TEST(Particles, TalkOnlyToNeighboursAfterShortMoves) {
  NEED_RANKS(7);
  const auto set = particles::lattice<double>({14, 2, 2}, partitioned(line()));
  const auto x = set.positions();
  std::vector<double> moved = on_host(x);
  for (std::size_t i = 0; i < moved.size(); i += 3) moved[i] += 1.5;
  Kokkos::deep_copy(x, HostView<double, 2>(moved.data(), x.extent(0), 3));
  const MpiCounts calls = mpi_calls_of([&] { particles::migrate(set); });
  EXPECT_LE(calls.sends, 3);  // a count to each neighbour, and the particles to one unless they take the ring
  EXPECT_EQ(calls.all_gathers, 0);
  EXPECT_EQ(on_host(set.ids()).size(), 8);
  EXPECT_EQ(cells_of(set).back() / 4, 2 * world_rank());
}

TEST(Particles, FollowTheirPlanWhileFarOnesComeAndGo) {
  Dice dice;
  const Shape<3> shape{28, 2, 2};
  std::vector<Position> positions = scattered(dice, shape, 12, 0);
  const auto set = distributed<double>(shape, partitioned(line()), positions);
  for (int step = 0; step < 20; ++step) {
    const Position& moved = positions[static_cast<std::size_t>(step % 12)] = scattered(dice, shape, 1, 1)[0];
    const std::vector<Index> ids = on_host(set.ids());
    const auto row = std::find(ids.begin(), ids.end(), step % 12) - ids.begin();
    if (row < set.local_size()) {
      Kokkos::deep_copy(Kokkos::subview(set.positions(), row, Kokkos::ALL), HostView<const double, 1>(moved.data(), 3));
    }
    particles::migrate(set);
    const std::vector<Index> cells = cells_of(set);
    EXPECT_EQ(std::count(cells.begin(), cells.end(), -1), 0);
  }
  EXPECT_TRUE(are_near(by_id<double, 2>(set, "position"), wrapped(positions, shape), 0));
}

TEST(Particles, RefuseBadInputOnEveryRank) {
  for (const double bad : {double{NAN}, -HUGE_VAL}) {
    const auto set = distributed<double>({4, 4, 4}, partitioned(plane()), {{1, 1, 1}, {3, 3, 3}, {0, bad, 0}});
    const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
    set.add_field<double>("value");
    EXPECT_ERROR(particles::migrate(set), "id 2", "not finite");
    EXPECT_EQ(set.count(), 3);
    EXPECT_ERROR((particles::paint_into(density, set), sum(density)), "paint_into", "not finite");
    EXPECT_ERROR((particles::read_into(set, "value", density), sum(density)), "read_into", "not finite");
  }
  const auto set = particles::lattice<double>({4, 4, 4}, partitioned(plane()));
  const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
  EXPECT_ERROR(particles::paint_into(density, set, Window::triangular_cloud), "this window needs");
  EXPECT_ERROR(particles::paint_into(zeros<double, 3>({4, 4, 5}, set.sharding(), Ghosts(1)), set),
               "the particles are in");
  EXPECT_ERROR(particles::paint_into(density, set, "mass"), "mass");
  EXPECT_ERROR(set.field<float>("id"), "id");
  EXPECT_ERROR(set.add_field<int>("position"), "position");
  EXPECT_ERROR(set.resize(world_rank() == 0 ? -1 : 1), "-1");
  EXPECT_EQ(set.count(), 64);
  if (world_size() > 1) {
    EXPECT_ERROR(particles::Set<float>({4, 4, 4}, replicated(line())), "particles::Set");
  }
}

TEST(Particles, GiveErrorsTheirCodes) {
  const auto set = distributed<double>({4, 4, 4}, partitioned(line()), {{NAN, 0, 0}});
  const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
  EXPECT_EQ(code_of([&] { particles::migrate(set); }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([&] { particles::paint_into(density, set), sum(density); }), ErrorCode::invalid_argument);
  const auto removed = set.add_field<int>("kind");
  set.remove_field("kind");
  Kokkos::deep_copy(removed, 12345);
  EXPECT_EQ(code_of([&] { set.clone(); }), ErrorCode::invalid_state);
}

}  // namespace kshard::test
