#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

/// Gives each offset a weight of its own, so that no two can be mistaken for each other.
struct WeighedBox {
  Box<3> offsets;

  KOKKOS_FUNCTION Index operator()(Neighborhood<Index, 3> u) const {
    Index total = 0;
    for (Index n = 0; n < offsets.size(); ++n) {
      const Point<3> at = unravel_index(n, offsets.shape());
      total += (n + 1) * u(offsets.lo[0] + at[0], offsets.lo[1] + at[1], offsets.lo[2] + at[2]);
    }
    return total;
  }
};

struct Spread {
  KOKKOS_FUNCTION double operator()(const Neighborhood<double, 2>& u) const {
    return 0.5 * u(0, 0) + 0.125 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

struct Ends {
  KOKKOS_FUNCTION int operator()(Neighborhood<int, 1> u) const { return 100 * u(-1) + u(1); }
};

struct BeforeAndAfter {
  KOKKOS_FUNCTION int operator()(Neighborhood<int, 1> u, Neighborhood<int, 1> v) const { return 100 * u(-1) + v(1); }
};

struct ScaledSlope {
  template <class Cells>
  KOKKOS_FUNCTION auto operator()(float scale, const Cells& u, const int& added) const {
    return scale * static_cast<float>(u(1, 0) - u(0, 0)) + static_cast<float>(added);
  }
};

Array<int, 1> one_to_five(const Ghosts& ghosts = Ghosts(1)) {
  return from_values<int, 1>({5}, partitioned(line()), {1, 2, 3, 4, 5}, ghosts);
}

Array<int, 1> next_cells(const Array<int, 1>& array) {
  return stencil(
      KOKKOS_LAMBDA(Neighborhood<int, 1> u) { return u(1); }, array);
}

HaloOptions beyond_the_ends(const AxisBoundary& boundary) { return {{}, true, {boundary}}; }

/// `WeighedBox` of a periodic array that holds its row-major indices.
Index weighed_indices(const Box<3>& offsets, const Dims& shape, const Dims& center) {
  Index total = 0;
  Index weight = 0;
  for_each_index(Region{offsets.lo, offsets.hi}, [&](Dims index) {
    for (int d = 0; d < 3; ++d) index[d] = (center[d] + index[d] + 4 * shape[d]) % shape[d];
    total += ++weight * flat(index, shape);
  });
  return total;
}

}  // namespace

TEST(Stencil, ReadsAsFarAsTheGhostsOnAnySharding) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    for (int trial = 0; trial < 12; ++trial) {
      const Shape<3> shape{dice.number(0, 9), dice.number(1, 7), dice.number(1, 6)};
      const Array<Index, 3> out(random_array(dice, meshes, element_type<Index>(), shape));
      const Dims low{dice.number(1, 3), dice.number(0, 2), dice.number(0, 1)};
      const Dims high{dice.number(0, 2), dice.number(0, 2), dice.number(0, 1)};
      const auto u = arange<Index, 3>(shape, out.sharding(), Ghosts::low_high(Ghosts(low), Ghosts(high)));
      const Box<3> offsets{{-low[0], -low[1], -low[2]}, {high[0] + 1, high[1] + 1, high[2] + 1}};
      const auto expected = [&](const Dims& at) { return weighed_indices(offsets, shape, at); };
      in_every_launch([&] {
        write_cells(u, owned(u, numbered(shape)));
        fill(out, unwritten);
        stencil_into(out, WeighedBox{offsets}, u);
        EXPECT_TRUE(has_cells(out, owned(out, expected)));
      });
    }
  }
}

TEST(Stencil, IsRightWhereTheInnerCellsComeInSeveralSlabs) {
  const Shape<3> shape{Index{11} * world_size(), 250, 240};
  const auto u = arange<Index, 3>(shape, partitioned(line()), Ghosts(1, 0, 0));
  const Index plane = shape[1] * shape[2];
  const auto result = stencil(WeighedBox{{{-1, 0, 0}, {0, 1, 1}}}, u);
  EXPECT_TRUE(allclose(result, roll(u, 1, 0), {0, 0}));
  EXPECT_EQ(get_element(result, {1, 0, 5}), 5);
  EXPECT_EQ(get_element(result, {0, 0, 0}), (shape[0] - 1) * plane);
}

TEST(Stencil, ConservesHeatInALoopThatSwaps) {
  auto u = zeros<double, 2>({9, 7}, partitioned(plane()), Ghosts(1));
  set_element(u, {0, 3}, 1);
  auto next = zeros_like(u);
  auto anew = u.clone();
  const auto in_place = u.clone();
  for (int step = 0; step < 10; ++step) {
    stencil_into(next, Spread(), u);
    std::swap(u, next);
    anew = stencil(Spread(), anew);
    stencil_into(in_place, Spread(), in_place);
  }
  EXPECT_EQ(sum(u), 1);  // each weight is a power of two
  EXPECT_GT(min(u), 0);
  EXPECT_EQ(values_of(anew), values_of(u));
  EXPECT_EQ(values_of(in_place), values_of(u));
  EXPECT_EQ(kokkos_events_of([&] { stencil_into(next, Spread(), u); }).allocations, std::vector<std::string>());
}

TEST(Stencil, GivesAPlainParameterTheCellsOwnValue) {
  const auto u = arange<int, 2>({4, 2}, partitioned(plane()), Ghosts(1, 0)).with_names({"x", "y"});
  const auto scale = from_values<float, 2>({1, 2}, {plane(), P(none, "y")}, {0.5F, 2});
  const Array<const int, 2> added = arange<int, 2>(u.shape(), u.sharding());
  const Array<float, 2> result = stencil(ScaledSlope(), scale, u, added);
  EXPECT_EQ(values_of(result), (std::vector<float>{1, 5, 3, 7, 5, 9, 3, -5}));
  EXPECT_EQ(result.names(), u.names());
  EXPECT_EQ(result.ghosts(), scale.ghosts());
}

TEST(Stencil, TakesBoundariesForAllInputsOrForEach) {
  const auto u = one_to_five();
  const auto v = one_to_five();
  EXPECT_EQ(values_of(next_cells(u)), (std::vector{2, 3, 4, 5, 1}));
  EXPECT_EQ(values_of(stencil(Ends(), u, Boundary::constant(9))), (std::vector{902, 103, 204, 305, 409}));
  const HaloOptions walls = beyond_the_ends({Boundary::nearest(), Boundary::odd()});
  EXPECT_EQ(values_of(stencil(BeforeAndAfter(), u, u, walls)), (std::vector{102, 103, 204, 305, 395}));
  EXPECT_EQ(values_of(stencil(BeforeAndAfter(), u, with_halo(v, walls))), (std::vector{502, 103, 204, 305, 395}));
}

TEST(Stencil, ANewResultKeepsTheWallsOfItsInput) {
  auto u = one_to_five();
  fill_halo(u, beyond_the_ends(Boundary::constant(7)));
  for (int step = 0; step < 2; ++step) u = stencil(Ends(), u, Boundary::untouched());
  EXPECT_EQ(values_of(u), (std::vector{803, 70404, 10605, 20807, 30507}));
}

TEST(Stencil, ReadsTheGhostsOfAnAxisOfOneCell) {
  const auto u = ones<double, 2>({1, 8}, {line(), P(none, "x")}, Ghosts(1));
  const HaloOptions walls{{}, true, {Boundary::constant(0), Boundary::periodic()}};
  EXPECT_EQ(values_of(stencil(Spread(), u, walls)), std::vector(8, 0.75));
}

TEST(Stencil, TellsArraysOfTwoMeshesApart) {
  const auto first_of_a_mesh = [] {
    return arange<int, 1>({3}, partitioned(Mesh(MPI_COMM_WORLD, {{"x"}})), Ghosts(1));
  };
  const auto u = first_of_a_mesh();
  const auto v = first_of_a_mesh();
  EXPECT_EQ(values_of(stencil(BeforeAndAfter(), v, u, Boundary::constant(5))), (std::vector{501, 2, 105}));
}

TEST(Stencil, ANewResultHasTheSpecOfItsNeighbourhood) {
  const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}, {"y", 1}});
  const auto u = zeros<int, 2>({4, 2}, partitioned(mesh), Ghosts(1));
  const auto scale = ones<float, 2>(u.shape(), {mesh, P("x")});
  EXPECT_EQ(stencil(ScaledSlope(), scale, u, u).sharding().spec(), P("x", "y"));
}

TEST(Stencil, SendsOneMessageToEachPeer) {
  const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transports().front()});
  const auto u = ones<int, 1>({21}, partitioned(mesh), Ghosts(1));
  const auto v = u.clone();
  const auto out = zeros_like(u);
  const MpiCounts counts = mpi_calls_of([&] { stencil_into(out, BeforeAndAfter(), u, v); });
  EXPECT_EQ(counts.sends, std::min(world_size() - 1, 2));
  EXPECT_EQ(sum(out), 21 * 101);
}

TEST(Stencil, NamesWhatIsWrong) {
  const auto u = one_to_five();
  EXPECT_ERROR(stencil(Ends(), one_to_five({})), "stencil", "has no ghosts");
  EXPECT_ERROR(stencil(Ends(), astype<int>(u)), "stencil", "has no ghosts");
  EXPECT_ERROR(stencil_into(zeros<int, 1>({6}, u.sharding()), Ends(), u), "stencil", "(5)", "(6)");
  EXPECT_ERROR(stencil_into(u, Ends(), ones<int, 1>({1}, replicated(line()), Ghosts(1))), "stencil", "(1)", "(5)");
  EXPECT_ERROR(stencil(BeforeAndAfter(), u, with_halo(u, beyond_the_ends(Boundary::odd()))), "twice", "boundaries");

  const auto square = zeros<double, 2>({4, 4}, replicated(line()), Ghosts(1));
  EXPECT_ERROR(stencil_into(square.with_names({"x", "y"}), Spread(), square.clone().with_names({"y", "x"})),
               "transpose");
  if (world_size() > 1) {
    EXPECT_ERROR(stencil_into(zeros<double, 2>({4, 4}, partitioned(line())), Spread(), square), "reshard");
  }
}

}  // namespace kshard::test
