#include "support/geometry.hpp"

namespace kshard::test {

TEST(Grid, XyIsOpenFerrosGrid) {
  int cases = 0;
  for (const std::string& line : reference_lines("device_grids.txt")) {
    std::istringstream in(line);
    if (read<std::string>(in) != "grid") continue;
    const Grid grid = Grid::xy(read<int>(in));
    EXPECT_EQ(grid.size(grid.axis("x")), read<int>(in)) << line;
    EXPECT_EQ(grid.size(grid.axis("y")), read<int>(in)) << line;
    ++cases;
  }
  EXPECT_GT(cases, 20);
}

TEST(Grid, ZyHasJaxPMsOwners) {
  int cases = 0;
  for (const std::string& line : reference_lines("device_grids.txt")) {
    std::istringstream in(line);
    if (read<std::string>(in) != "owner") continue;
    const int p0 = read<int>(in);
    const int p1 = read<int>(in);
    const Layout layout(Partition(Grid::zy(p0 * p1, p0, p1), P("z", "y")), {p1, p0});
    for_each_index(whole_of(layout.shape()),
                   [&](const Dims& block) { EXPECT_EQ(layout.owner(block), read<int>(in)) << line; });
    ++cases;
  }
  EXPECT_GT(cases, 3);
}

TEST(Grid, AutomaticAxesShareWhatIsLeft) {
  EXPECT_EQ(to_string(Grid({{"data", 2}, {"model", automatic}}, 12)), "data=2,model=6");
  EXPECT_EQ(to_string(Grid({{"a"}, {"b"}, {"c"}}, 24)), "a=2,b=3,c=4");
  EXPECT_EQ(to_string(Grid::xy(12, automatic, 2)), "x=6,y=2");
}

TEST(Grid, NeighborsWrapAround) {
  const Grid grid({{"x", 2}, {"y", 3}});
  EXPECT_EQ(grid.neighbor(0, 1, -1), 2);
  EXPECT_EQ(grid.neighbor(5, 1, 1), 3);
  EXPECT_EQ(grid.neighbor(4, 0, 7), 1);
}

TEST(Grid, RefusesWhatCannotBeAGrid) {
  EXPECT_ERROR(Grid({{"x", 2}, {"y", 3}}, 4), "x=2,y=3", "needs 6 ranks", "has 4");
  EXPECT_ERROR(Grid({{"x", 3}, {"y"}}, 4), "multiple of 3");
  EXPECT_ERROR(Grid({{"x", 0}}, 4), "'x'", "at least 1");
  EXPECT_ERROR(Grid({{"x", 2}, {"x", 2}}, 4), "two axes are named 'x'");
  EXPECT_ERROR(Grid({{"x", 1 << 20}, {"y", 1 << 20}}), "more ranks than MPI");
  EXPECT_ERROR(Grid({}, 1), "at least one axis");
}

}  // namespace kshard::test
