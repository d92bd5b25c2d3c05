#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

struct Minus {
  KOKKOS_FUNCTION double operator()(double a, double b) const { return a - b; }
};

/// All extents are equal, so that no shape can tell the axes apart.
Array<double, 3> cube_of_indices(const Sharding& sharding) { return arange<double, 3>({4, 4, 4}, sharding); }

Index index_in_cube(Index i, Index j, Index k) { return 16 * i + 4 * j + k; }

}  // namespace

TEST(Broadcast, AsksWhichAxisALowerRankMeans) {
  const auto cube = cube_of_indices(partitioned(plane()));
  const auto profile = sum(cube, 0, 2);
  EXPECT_ERROR(map(Minus(), cube, profile), "map: which of 3 axes is axis 0 of shape (4)", "expand_dims", "keepdims");
  EXPECT_ERROR(map(Minus(), sum(cube, 2), cube), "expand_dims");
  EXPECT_ERROR(map_into(cube, Minus(), cube, profile), "expand_dims");
  EXPECT_ERROR(reduce(Sum(), Minus(), cube, profile), "reduce:", "expand_dims");
  EXPECT_ERROR(allclose(cube, profile), "allclose:", "expand_dims");
  EXPECT_ERROR(histogram(cube, Bins(2, 0, 64), profile), "histogram:", "expand_dims");
  EXPECT_ERROR(map(Minus(), cube.with_names({"x", "y", "z"}), profile.with_names({"t"})), "shape (t=4)");
}

TEST(Broadcast, SubtractsMeansOnAnyShardingWithoutSending) {
  Dice dice;
  in_both_styles([&] {
    for (int trial = 0; trial < 20; ++trial) {
      const Dims shape{dice.number(1, 6), dice.number(1, 6), dice.number(1, 6)};
      const Array<double, 3> f(random_array(dice, {plane(), line()}, element_type<double>(), shape));
      write_cells(f, owned(f, [](const Dims& at) { return 2 * at[0] + at[1] * at[1] + 20 * at[2]; }));
      const auto means = mean(f, 0, 2, keepdims);
      const auto profile = mean(f, 0, 2);
      const auto everywhere = reshard(profile, replicated(f.mesh()));
      const auto anomaly = [&](const Dims& at) {
        return 2 * at[0] - (shape[0] - 1) + 20 * at[2] - 10 * (shape[2] - 1);
      };
      const Index sent = f.mesh().bytes_sent();
      EXPECT_TRUE(has_cells(map(Minus(), f, means), anomaly)) << to_string(f);
      EXPECT_TRUE(has_cells(map(Minus(), f, expand_dims(profile, 0, 2)), anomaly)) << to_string(f);
      EXPECT_TRUE(has_cells(map(Minus(), f, expand_dims(everywhere, 0, -1)), anomaly)) << to_string(f);
      EXPECT_EQ(f.mesh().bytes_sent(), sent);
    }
  });
}

TEST(Broadcast, ReadsItsOwnPartOfAReplicatedInput) {
  const auto cut = cube_of_indices(partitioned(plane()));
  const auto difference = map(Minus(), arange<double, 3>({4, 4, 4}, replicated(line()), Ghosts(1)), cut);
  EXPECT_EQ(difference.box(), cut.box());
  EXPECT_TRUE(has_cells(difference, [](const Dims& /*at*/) { return 0; }));

  const auto rows = cube_of_indices({plane(), P("x")});
  const auto columns = cube_of_indices({plane(), P(none, "y")});
  EXPECT_EQ(map(Minus(), rows, columns).box(), cut.box());
  EXPECT_TRUE(allclose(rows, columns, {0, 0}));
  NEED_SEVERAL_RANKS();
  EXPECT_ERROR(map_into(cube_of_indices(replicated(plane())), Minus(), cut, cut), "reshard");
}

TEST(Broadcast, MatchesAxesByName) {
  in_both_styles([] {
    const auto cube = cube_of_indices(partitioned(plane())).with_names({"x", "y", "z"});
    const auto along_y = arange<double, 1>({4}, {plane(), P("y")}).with_names({"y"});
    const auto less_y = [](const Dims& at) { return index_in_cube(at[0], 0, at[2]) + 3 * at[1]; };
    EXPECT_TRUE(has_cells(map(Minus(), cube, along_y), less_y));
    EXPECT_EQ(map(Minus(), along_y, cube).names(), cube.names());

    const auto out = zeros<double, 3>(cube.shape(), cube.sharding());
    map_into(out, Minus(), cube, along_y);
    EXPECT_TRUE(has_cells(out, less_y));

    const auto swapped = cube_of_indices({plane(), P("x", none, "y")}).with_names({"x", "z", "y"});
    const auto less_swapped = [](const Dims& at) {
      return index_in_cube(at[0], at[1], at[2]) - index_in_cube(at[0], at[2], at[1]);
    };
    EXPECT_TRUE(has_cells(map(Minus(), cube, swapped), less_swapped));
    map_into(out, Minus(), cube, swapped);
    EXPECT_TRUE(has_cells(out, less_swapped));

    const auto oblong = arange<double, 3>({2, 5, 3}, cube.sharding()).with_names(cube.names());
    EXPECT_TRUE(allclose(oblong, transpose(oblong, {"z", "x", "y"}), {0, 0}));
  });
}

TEST(Broadcast, RefusesNamesThatLeaveADoubt) {
  const auto unnamed = cube_of_indices(replicated(plane()));
  const auto cube = unnamed.with_names({"x", "y", "z"});
  EXPECT_ERROR(map(Minus(), sum(cube, "z"), sum(cube, "y")), "axis 1 is named 'y' in one array and 'z'", "with_names");
  EXPECT_ERROR(map(Minus(), cube, unnamed.with_names({"z", "", ""})), "axis 2 of shape (z=4, 4, 4) has no name");
  EXPECT_ERROR(map_into(cube.clone(), Minus(), transpose(cube), unnamed), "has no name");
  EXPECT_ERROR(map_into(cube, Minus(), cube, cube.with_names({"y", "x", "z"})), "shares its memory", "clone");
}

TEST(Broadcast, MovementsPutNoAxisUnderAnotherName) {
  const auto cube = cube_of_indices(partitioned(plane())).with_names({"x", "y", "z"});
  const auto swapped = zeros_like(cube).with_names({"x", "z", "y"});
  EXPECT_ERROR(reshard_into(swapped, cube), "reshard: 'y' is axis 1 of one array and axis 2 of another", "transpose");
  EXPECT_ERROR(roll_into(swapped, cube, 1, "x"), "roll: 'y'");
  EXPECT_ERROR(transpose_into(swapped, cube), "transpose: 'z'");
  EXPECT_ERROR(assign_slice(swapped, slice(cube, 0), 0), "assign_slice: 'y'");
  EXPECT_ERROR(slice_into(slice(cube, on("z", 0)), cube, on("y", 0)), "slice: axis 1 is named 'z' in one array");
  EXPECT_ERROR(stack({cube_of_indices(cube.sharding()), cube, swapped}), "stack: 'y'");
  transpose_into(swapped, cube, {"x", "z", "y"});
  EXPECT_TRUE(has_cells(swapped, [](const Dims& at) { return index_in_cube(at[0], at[2], at[1]); }));
}

TEST(Axes, ComeAndGoOnTheSameMemory) {
  const auto a = arange<int, 2>({5, 3}, partitioned(plane()), Ghosts(1, 2)).with_names({"x", "y"});
  Array<int, 4> expanded;
  Array<int, 2> squeezed;
  const MpiCounts calls = mpi_calls_of([&] {
    expanded = expand_dims(a, 1, -1);
    squeezed = squeeze(expanded, 1, 3);
  });
  EXPECT_EQ(calls.sends + calls.all_reduces + calls.all_gathers, 0);
  EXPECT_EQ(expanded.shape(), Shape<4>(5, 1, 3, 1));
  EXPECT_EQ(expanded.names(), (AxisNames{"x", "", "y", ""}));
  EXPECT_EQ(expanded.sharding().spec(), P("x", none, "y"));
  EXPECT_TRUE(expanded.ghosts() == Ghosts(1, 0, 2, 0));
  EXPECT_TRUE(is_arange(expanded));
  EXPECT_TRUE(is_arange(squeezed));
  set_element(expanded, {4, 0, 2, 0}, -1);
  EXPECT_EQ(get_element(a, {4, 2}), -1);
  EXPECT_EQ(get_element(squeezed, {4, 2}), -1);

  EXPECT_ERROR(expand_dims(a, 3), "expand_dims: the result has 3 axes, and so no axis 3");
  EXPECT_ERROR(expand_dims(a, 0, -4), "axis 0 is given twice");
  EXPECT_ERROR(squeeze(a, "x"), "squeeze: axis 0 of shape (5, 3)");
  EXPECT_ERROR(squeeze(zeros<int, 2>({5, 1}, a.sharding(), Ghosts(1)), 1), "slice(a, on(1, 0))");
}

TEST(Axes, CanBeDroppedWhereTheyAreCut) {
  for (const PartitionSpec& spec : {P("x", "y"), P("y", none, "x"), P(none, "x", "y"), P(axes("y", "x"))}) {
    const auto a = arange<int, 3>({1, 5, 1}, {plane(), spec});
    EXPECT_TRUE(is_arange(squeeze(a, 0)));
    const auto vector = squeeze(a, 0, 2);
    EXPECT_EQ(values_of(vector), (std::vector{0, 1, 2, 3, 4}));
    fill(vector, 2);
    EXPECT_EQ(sum(a), 10);
  }
}

TEST(Scalars, MustFitAnArrayOfIntegers) {
  const auto bytes = full<std::uint8_t, 1>({3}, partitioned(line()), 255);
  EXPECT_ERROR(fill(bytes, 256), "fill: uint8 cannot hold 256");
  EXPECT_ERROR(fill_slice(bytes, -1, Range(0, 2)), "fill_slice: uint8 cannot hold -1");
  EXPECT_ERROR(set_element(bytes, {0}, 1000), "set_element:");
  EXPECT_ERROR((full<int, 1>({3}, bytes.sharding(), Index{1} << 31)), "full: int32 cannot hold 2147483648");
  EXPECT_EQ(sum(bytes), 765U);

  const auto waves = full<Kokkos::complex<float>, 1>({3}, bytes.sharding(), 0.5);
  set_element(waves, {1}, {1, 2});
  EXPECT_EQ(sum(waves), Kokkos::complex<float>(2, 2));
}

}  // namespace kshard::test
