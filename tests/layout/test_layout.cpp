#include "support/geometry.hpp"

#include <kshard/layout/detail/slabs.hpp>
#include <kshard/layout/ghosts.hpp>
#include <kshard/layout/parse.hpp>

#include <map>

namespace kshard::test {
namespace {

struct JaxCase {
  std::vector<MeshAxis> axes;
  std::vector<SpecEntry> entries;
  Dims shape;
  std::vector<Region> boxes;
  std::string error;

  Layout layout() const { return {Partition(Grid(axes), PartitionSpec(entries)), shape}; }
};

std::vector<JaxCase> jax_cases() {
  std::vector<JaxCase> cases;
  std::vector<std::string> lines = reference_lines("shardings.txt");
  const auto is_shard = [](const std::string& line) { return line.rfind("shard ", 0) == 0; };  // it has no count
  lines.erase(std::remove_if(lines.begin(), lines.end(), is_shard), lines.end());
  for (const std::string& line : lines) {
    std::istringstream in(line);
    const auto tag = read<std::string>(in);
    if (tag == "case") cases.emplace_back();
    JaxCase& c = cases.back();
    if (tag == "error") in >> c.error;
    const int count = read<int>(in);
    for (int i = 0; i < count; ++i) {
      if (tag == "mesh") c.axes.push_back({read<std::string>(in), read<int>(in)});
      if (tag == "shape") c.shape.push_back(read<Index>(in));
      if (tag != "spec") continue;
      const auto entry = read<std::string>(in);
      c.entries.push_back(entry == "-" ? none : parse_spec("(" + entry + ")")[0]);
    }
    if (tag != "box") continue;
    Region& box = c.boxes.emplace_back();
    for (int d = 0; d < c.shape.rank(); ++d) {
      box.lo.push_back(read<Index>(in));
      box.hi.push_back(read<Index>(in));
    }
  }
  return cases;
}

/// Every element is held once by each replica, and `owner` is the lowest rank that holds it.
void expect_tiling(const Layout& layout) {
  if (layout.rank() > 1 && layout.shape().size() > 10000) {
    // The shards are products of ranges, so it is enough that each dimension is tiled.
    for (int d = 0; d < layout.rank(); ++d) expect_tiling({layout.partition().select({d}), {layout.shape()[d]}});
    return;
  }
  const int replicas = layout.grid().block_count(layout.replica_axes());
  std::map<Index, std::vector<int>> holders;
  for (int rank = 0; rank < layout.grid().size(); ++rank) {
    for_each_index(layout.box(rank), [&](const Dims& index) { holders[flat(index, layout.shape())].push_back(rank); });
  }
  for_each_index(whole_of(layout.shape()), [&](const Dims& index) {
    const std::vector<int>& ranks = holders[flat(index, layout.shape())];
    ASSERT_EQ(static_cast<int>(ranks.size()), replicas) << to_string(layout) << index;
    EXPECT_EQ(layout.owner(index), ranks.front());
  });
}

}  // namespace

TEST(Layout, AgreesWithJax) {
  const std::map<std::string, std::string> messages{
      {"duplicate_axis", "appears twice"}, {"unknown_axis", "has no axis"}, {"spec_too_long", "shorten the spec"}};
  const std::vector<JaxCase> cases = jax_cases();
  EXPECT_EQ(cases.size(), 165U);
  for (const JaxCase& c : cases) {
    if (c.error == "indivisible") {
      expect_tiling(c.layout());
    } else if (!c.error.empty()) {
      EXPECT_ERROR(c.layout(), messages.at(c.error));
    } else {
      const Layout layout = c.layout();
      ASSERT_EQ(static_cast<int>(c.boxes.size()), layout.grid().size());
      int rank = 0;
      for (const Region& box : c.boxes) EXPECT_EQ(layout.box(rank++), box) << to_string(layout);
    }
  }
}

TEST(Layout, ShardsTileAnIndivisibleShape) {
  expect_tiling({Partition(Grid::xy(6, 2, 3), P("x", "y")), {7, 5, 9}});
  expect_tiling({Partition(Grid::xy(3, 3, 1), P("x", "y")), {7, 5, 9}});
  Dice dice;
  for (int i = 0; i < 300; ++i) {
    const Dims shape = dice.shape(dice.number(1, 5));
    expect_tiling({dice.partition(Grid(dice.axes(dice.number(1, 24))), shape), shape});
  }
}

TEST(Layout, CutsOfAHugeExtentDoNotOverflow) {
  constexpr Index extent = std::numeric_limits<Index>::max();
  const Cuts cuts = Cuts::even(extent, 100000);
  for (const int block : {1, 777, 99999}) {
    EXPECT_EQ(cuts.owner(cuts.begin(block)), block);
    EXPECT_EQ(cuts.owner(cuts.begin(block) - 1), block - 1);
  }
  EXPECT_EQ(cuts.end(99999), extent);
}

TEST(Layout, EquivalenceIsAboutBoxesAndNotNames) {
  const auto on = [](const char* mesh, const char* spec) {
    return Partition(Grid(parse_mesh_axes(mesh)), parse_spec(spec));
  };
  const Dims shape{10, 4};
  EXPECT_TRUE(equivalent({on("x=2,y=2", "(x,y)"), shape}, {on("a=4", "a"), shape}));
  EXPECT_TRUE(equivalent({on("x=1,y=4", "x,y"), shape}, {on("x=1,y=4", "None,y"), shape}));
  EXPECT_TRUE(equivalent({on("a=2", "a").with_cuts(0, Cuts::from_bounds({0, 5, 10})), shape}, {on("a=2", "a"), shape}));
  EXPECT_FALSE(
      equivalent({on("a=2", "a").with_cuts(0, Cuts::from_bounds({0, 4, 10})), shape}, {on("a=2", "a"), shape}));
  EXPECT_FALSE(equivalent({on("x=2,y=2", "(y,x)"), shape}, {on("a=4", "a"), shape}));
}

TEST(Layout, RefusesBadShapesCutsAndGhosts) {
  const Partition rows(Grid({{"x", 3}}), P("x"));
  EXPECT_ERROR(Layout(rows, {4, -1}), "(4, -1)", "negative");
  EXPECT_ERROR(Layout(rows, {Index{1} << 32, Index{1} << 31}), "overflows");
  EXPECT_ERROR(Cuts::from_bounds({0, 5, 3, 9}), "never fall");
  EXPECT_ERROR(rows.with_cuts(0, Cuts::from_bounds({0, 9})), "takes 4 boundaries, not 2");
  EXPECT_ERROR(Layout(rows.with_cuts(0, Cuts::from_bounds({0, 1, 2, 9})), {10}), "end at 9", "(10)");
  EXPECT_ERROR(Layout(rows, {4}).owner({4}), "outside");
  EXPECT_ERROR(Ghosts(1, 1).for_rank(3), "2 widths", "3 axes");
  EXPECT_ERROR(Ghosts(-1).for_rank(3), "negative");
  EXPECT_ERROR(with_ghosts({4}, Ghosts(Index{1} << 62)), "overflows");
  EXPECT_ERROR(Ghosts::low_high(1, -1).for_rank(3), "Ghosts::low_high(1, -1) has a negative width");
  EXPECT_ERROR(Ghosts::low_high({1, 1}, {1, 1, 1}), "2 low widths and 3 high ones");
}

TEST(Ghosts, MayHaveOtherWidthsOnTheTwoSides) {
  const Ghosts ghosts = Ghosts::low_high(1, {2, 1});
  EXPECT_EQ(with_ghosts({4, 4}, ghosts), (Dims{7, 6}));
  EXPECT_EQ(ghosts, Ghosts::low_high(Ghosts(1, 1), Ghosts(2, 1)));
  EXPECT_NE(ghosts, Ghosts::low_high({2, 1}, 1));
  EXPECT_EQ(Ghosts::low_high(0, 0), Ghosts());
  EXPECT_EQ(to_string(ghosts), "Ghosts::low_high({1, 1}, {2, 1})");
  const Layout halves(Partition(Grid({{"x", 2}}), P("x")), {9});
  const Ghosts faces = Ghosts::from_axes({{1, 2, 1, 1}});
  EXPECT_EQ(Ghosts::low_high(0, faces.for_shard(halves, 0)), Ghosts::low_high(0, faces.for_shard(halves, 1)));
  EXPECT_EQ(ghosts[1], 1);
  EXPECT_ERROR(static_cast<void>(ghosts[0]), "no single width on axis 0", "low(0) or high(0)");
}

TEST(Layout, IsDrawnWithItsOwners) {
  EXPECT_EQ(visualize({Partition(Grid({{"x", 2}, {"y", 2}}), P(none, "y")), {3, 5}}),
            "(3, 5) as P(None,y) on x=2,y=2\n"
            "         0:2         2:5\n"
            "    ┌───────────┬───────────┐\n"
            "0:3 │ ranks 0,2 │ ranks 1,3 │\n"
            "    └───────────┴───────────┘\n");
  const std::string huge = visualize({Partition(Grid::xy(131072, 512), P("x", "y")), {16384, 16384, 16384}});
  EXPECT_LT(huge.size(), 8000U);
  EXPECT_NE(huge.find("rank 131071"), std::string::npos);
}

TEST(Slabs, CoverAShapeInOrderWithinTheirLimit) {
  Dice dice;
  for (int i = 0; i < 300; ++i) {
    const Dims shape = dice.shape(dice.number(1, 5));
    const Index max = dice.number(1, 100);
    const detail::Slabs slabs(shape, max);
    Index next = 0;
    for (Index slab = 0; slab < slabs.count(); ++slab) {
      EXPECT_LE(slabs[slab].shape().size(), std::min(max, slabs.largest()));
      for_each_index(slabs[slab], [&](const Dims& index) { EXPECT_EQ(flat(index, shape), next++); });
    }
    EXPECT_EQ(next, shape.size());
  }
}

}  // namespace kshard::test
