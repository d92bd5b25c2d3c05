#include "particles/helpers.hpp"
#include "support/probes.hpp"

namespace kshard::test {

TEST(Particles, BecomeRowsInOrderOfRank) {
  Dice dice;
  const Shape<3> shape{6, 5, 4};
  const auto positions = scattered(dice, {2, 5, 4}, 50, 0);
  const auto set = distributed<double>(shape, partitioned(plane()), positions);
  particles::migrate(set);
  const Tree rows = particles::to_tree(set, particles::RowOrder::by_rank);
  EXPECT_EQ((values_of(rows.get<Index, 1>("id"))),
            values_of(from_local_copy(View<Index, 1>(set.ids()), partitioned(line()))));
  const auto back = particles::from_tree<double>(rows, shape, partitioned(line()));
  EXPECT_TRUE(are_near(by_id<double, 2>(back, "position"), wrapped(positions, shape), 0));
}

TEST(Particles, AreOrderedInSeveralLevelsWhichFindEveryRepeatedId) {
  const ScopedTuning few(detail::on_gpu, [](detail::Tuning& t) { t.sort_fan_out = 2; });
  Dice dice;
  const Sharding rows = particles::by_rows(plane());
  std::vector<Index> sorted;
  for (Index i = -7; i < 7; ++i) sorted.push_back(i * i * i * 1000003);
  for (std::size_t twin = 0; twin < sorted.size(); ++twin) {
    std::vector<Index> ids;
    for (const int i : dice.permutation(14)) ids.push_back(sorted[static_cast<std::size_t>(i)]);
    if (twin > 0) std::replace(ids.begin(), ids.end(), sorted[twin], sorted[twin - 1]);
    const Tree fields{{"id", from_values<Index, 1>({14}, rows, ids)}, {"position", arange<double, 2>({14, 3}, rows)}};
    const auto set = particles::from_tree<double>(fields, {42, 42, 42}, partitioned(plane()));
    if (twin == 0) {
      EXPECT_EQ((by_id<Index, 1>(set, "id")), sorted);
    } else {
      EXPECT_ERROR(particles::to_tree(set), "several particles have the id " + std::to_string(sorted[twin - 1]));
    }
  }
}

TEST(Particles, OrderSparseIds) {
  const std::vector<Index> ids{Index{1} << 62, -3, 7, std::numeric_limits<Index>::min(), 8};
  const Sharding rows = particles::by_rows(plane());
  const Tree fields{{"id", from_values<Index, 1>({5}, rows, ids)}, {"position", arange<double, 2>({5, 3}, rows)}};
  const auto set = particles::from_tree<double>(fields, {20, 20, 20}, partitioned(plane()));
  EXPECT_EQ((by_id<Index, 1>(set, "id")), (std::vector<Index>{ids[3], -3, 7, 8, ids[0]}));
  EXPECT_EQ((by_id<double, 2>(set, "position")),
            (std::vector<double>{9, 10, 11, 3, 4, 5, 6, 7, 8, 12, 13, 14, 0, 1, 2}));
}

}  // namespace kshard::test
