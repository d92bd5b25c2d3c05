#include "particles/helpers.hpp"

namespace kshard::test {
namespace {

template <class V>
struct SetToTwiceTheId {
  V values;
  particles::FieldView<Index, 1> ids;

  KOKKOS_FUNCTION void operator()(Index n) const { values(n) = 2.0 * static_cast<double>(ids(n)); }
};

struct ShiftAlongX {
  View<double, 2> positions;
  double shift;

  KOKKOS_FUNCTION void operator()(Index n) const { positions(n, 0) += shift; }
};

constexpr std::size_t crowd = 64;

/// On several ranks, all are about to migrate to the last, which has no room for them.
particles::Set<double> gathering_crowd() {
  return distributed<double>({8, 8, 8}, partitioned(line()), std::vector<Position>(crowd, {7.5, 0, 0}));
}

std::vector<double> twice_the_ids() {
  std::vector<double> values(crowd);
  for (std::size_t id = 0; id < crowd; ++id) values[id] = 2.0 * static_cast<double>(id);
  return values;
}

}  // namespace

TEST(FieldViews, FollowTheirSetThroughMigration) {
  in_both_styles([] {
    const auto set = gathering_crowd();
    const auto mass = set.add_field<double>("mass");
    const SetToTwiceTheId<particles::FieldView<double, 1>> kernel{mass, set.ids()};
    particles::migrate(set, {100});
    particles::sort_by_cell(set);
    EXPECT_EQ(static_cast<Index>(mass.extent(0)), set.local_size());
    Kokkos::deep_copy(mass, 3.0);
    EXPECT_EQ((by_id<double, 1>(set, "mass")), std::vector(crowd, 3.0));
    for_each("twice", set.indices(), kernel);
    EXPECT_EQ((by_id<double, 1>(set, "mass")), twice_the_ids());
  });
}

TEST(FieldViews, FollowOneSetThroughResizingAndOutliveIt) {
  particles::FieldView<Index, 1> ids;
  {
    const particles::Set<double> set({8, 8, 8}, partitioned(line()));
    ids = set.ids();
    set.resize(5);
    EXPECT_EQ(ids.data(), set.ids().data());
    set.clone().resize(50);
  }
  EXPECT_EQ(ids.extent(0), 5U);
  Kokkos::deep_copy(ids, 1);
}

TEST(FieldViews, GoWhereverAViewDoes) {
  const auto set = particles::lattice<double>({8, 1, 1}, partitioned(line()));
  const auto ids = set.ids();
  const auto mirror = Kokkos::create_mirror(ids);
  Kokkos::deep_copy(mirror, ids);
  EXPECT_EQ(mirror(0), set.box().lo[0]);
  EXPECT_EQ(Kokkos::subview(set.positions(), Kokkos::ALL, 0).extent(0), ids.extent(0));
  EXPECT_TRUE(is_arange(from_local(ids, partitioned(line()))));
}

TEST(PlainViews, AreWrittenThroughOrReportedOnEveryRank) {
  const auto set = gathering_crowd();
  const View<double, 1> before = set.add_field<double>("mass");
  particles::migrate(set);
  EXPECT_EQ((by_id<double, 1>(set, "mass")), std::vector(crowd, 0.0));  // holding one is no error
  Kokkos::deep_copy(before, 3.0);
  if (world_size() == 1) {
    EXPECT_EQ((by_id<double, 1>(set, "mass")), std::vector(crowd, 3.0));
  } else {
    EXPECT_ERROR(particles::to_tree(set), "a write to the field 'mass' was lost", "FieldView");
  }
}

TEST(PlainViews, AreWatchedUntilAfterTheirLastWrite) {
  in_both_styles([] {
    const auto set = particles::lattice<double>({8, 2, 2}, partitioned(line()));
    const auto density = zeros<double, 3>(set.shape(), set.sharding(), Ghosts(1));
    {
      const View<std::int8_t, 1> before = set.add_field<std::int8_t>("kind");
      set.resize(set.local_size() - 1);
      if (world_rank() == 0) Kokkos::deep_copy(before, 1);
    }
    EXPECT_ERROR((particles::paint_into(density, set), sum(density)), "paint_into:", "'kind' was lost");

    const auto removed = set.field<std::int8_t>("kind");
    set.remove_field("kind");
    set.add_field<std::int8_t>("kind");
    Kokkos::deep_copy(removed, 1);
    EXPECT_ERROR(set.field<std::int8_t>("kind"), "'kind' was lost");
  });
}

TEST(PlainViews, InTheFunctorOfAMigrationCostNoCopy) {
  const auto set = distributed<double>({64, 1, 1}, partitioned(line()), std::vector<Position>(crowd, {0.5, 0, 0}));
  set.resize(set.local_size() + 100);
  set.resize(set.local_size() - 100);
  const double* const memory = set.positions().data();
  particles::move_and_migrate(set, ShiftAlongX{set.positions(), 63});
  EXPECT_EQ(set.positions().data(), memory);
  EXPECT_EQ(set.local_size(), world_rank() == world_size() - 1 ? Index{crowd} : 0);
}

}  // namespace kshard::test
