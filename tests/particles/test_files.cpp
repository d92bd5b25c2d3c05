#include "io/fixture.hpp"
#include "particles/helpers.hpp"
#include "support/probes.hpp"

#include <numeric>

namespace kshard::test {

using ParticleFiles = Files;

TEST_F(ParticleFiles, AreInOrderOfIdAndLoadOnAnyGrid) {
  Dice dice;
  const Shape<3> shape{6, 5, 4};
  const auto positions = scattered(dice, shape, 300, 0);
  const auto set = distributed<float>(shape, partitioned(plane()), positions);
  add_labels<double>(set, "label", 2);
  particles::migrate(set);
  io::File file(line(), path(), io::Access::update);
  particles::save(file, "dust", set);
  particles::save(file, "nothing", particles::Set<float>(shape, set.sharding()));
  EXPECT_TRUE(is_arange(file.load<Index, 1>("dust/id", partitioned(line()))));
  EXPECT_EQ(values_of(file.load<double, 2>("dust/label", partitioned(line()))), labels_of(300, 2));

  const auto loaded = particles::load<float>(file, "dust", Sharding(line(), P(none, none, "x")));
  const std::vector<Index> cells = cells_of(loaded);
  EXPECT_EQ(std::count(cells.begin(), cells.end(), -1), 0);
  EXPECT_TRUE(are_near(by_id<float, 2>(loaded, "position"), wrapped(positions, shape), 0));
  EXPECT_EQ((by_id<double, 2>(loaded, "label")), labels_of(300, 2));
  EXPECT_EQ(particles::load<float>(file, "nothing", set.sharding()).count(), 0);

  Kokkos::deep_copy(set.ids(), 5);
  EXPECT_ERROR(particles::save(file, "twins", set), "id 5");
  EXPECT_FALSE(file.contains("twins"));

  const auto load = [&](const char* group) {
    return [&, group] { particles::load<float>(file, group, set.sharding()); };
  };
  EXPECT_EQ(code_of(load("/")), ErrorCode::not_found);
  file.save("dust/label", zeros<double, 1>({299}, partitioned(line())), replacing());
  EXPECT_EQ(code_of(load("dust")), ErrorCode::damaged_file);
}

TEST_F(ParticleFiles, GoIntoCheckpointsFromWhereTheyAre) {
  Dice dice;
  const Shape<3> shape{6, 5, 4};
  const auto positions = scattered(dice, {2, 5, 4}, 3000, 0);
  const auto set = distributed<double>(shape, partitioned(plane()), positions);
  add_labels<double>(set, "label", 3);
  particles::migrate(set);
  for (const bool background : {false, true}) {
    io::CheckpointOptions options;
    options.background = background;
    const io::Checkpoints checkpoints(line(), path(background ? "later" : "now"), options);
    const Tree others{{"u", arange<int, 1>({5}, partitioned(line()))}};
    particles::save(checkpoints, 4, "dust", set, others, {{"time", 0.5}});
    EXPECT_ERROR(particles::save(checkpoints, 5, "", set, {{"id", others.at("u")}}), "'id' is a field");
    const io::Checkpoint last = *checkpoints.restore_latest_as([](const AbstractTree& stored) {
      return with_shardings(stored, {{"dust", particles::by_rows(line())}, {"u", replicated(line())}});
    });
    const auto back = particles::from_tree<double>(last.arrays.subtree("dust"), shape, partitioned(line()));
    EXPECT_TRUE(are_near(by_id<double, 2>(back, "position"), wrapped(positions, shape), 0));
    EXPECT_EQ((by_id<double, 2>(back, "label")), labels_of(3000, 3));
    EXPECT_TRUE(is_arange(last.arrays.get<int, 1>("u")));
    EXPECT_EQ(last.scalars.at("time"), 0.5);
  }
}

TEST(Particles, LoadFromFormat1) {
  const io::File file(line(), data_folder() + "/format1/particles.h5");
  const auto set = particles::load<float>(file, "dust", partitioned(plane()));
  EXPECT_EQ(set.shape(), (Shape<3>{4, 2, 3}));
  EXPECT_EQ((by_id<float, 2>(set, "position")), (std::vector<float>{0.5, 1, 2, 3.25, 0, 1}));
  EXPECT_EQ((by_id<double, 1>(set, "mass")), (std::vector{1.5, 2.5}));
}

}  // namespace kshard::test
