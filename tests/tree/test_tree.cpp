#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

using Words = std::vector<std::string>;

Tree sample_tree() {
  return {{"u", arange<double, 3>({6, 5, 4}, replicated(line()), Ghosts(1)).with_names({"x", "y", ""})},
          {"layer", Tree{{"w", arange<float, 2>({7, 3}, partitioned(line())).with_names({"out", "in"})},
                         {"steps", arange<int, 1>({2}, replicated(line())).with_names({"count"})}}}};
}

const void* memory_of(const AnyArray& array) { return array.state().memory.data(); }

}  // namespace

TEST(Tree, KeepsSiblingsTogetherInTheOrderTheyCame) {
  BasicTree<int> tree{{"z/b", 1}, {"a", 2}};
  tree.set("z/a/é", 3);
  tree.set("zz", 4);
  tree.set("z/b", 5);
  EXPECT_EQ(tree.paths(), (Words{"z/b", "z/a/é", "a", "zz"}));
  EXPECT_EQ(tree.keys(), (Words{"z", "a", "zz"}));
  EXPECT_EQ(tree.keys("z"), (Words{"b", "a"}));
  EXPECT_EQ(tree.subtree("z").at("b"), 5);
  tree.merge("copy", tree);
  tree.erase("z");
  tree.erase("copy/a");
  EXPECT_EQ(tree.paths(), (Words{"a", "zz", "copy/z/b", "copy/z/a/é", "copy/zz"}));
  EXPECT_TRUE(tree.contains("copy/z") && !tree.is_leaf("copy/z") && !tree.contains("z"));
  EXPECT_EQ(tree.at("copy/z/a/é"), 3);
}

TEST(Tree, NamesWhatIsThere) {
  Tree tree = sample_tree();
  EXPECT_ERROR(tree.at("layer/bias"), "there is no leaf 'layer/bias'; 'layer' has 'w', 'steps'");
  EXPECT_ERROR(tree.at("layer"), "there is no leaf 'layer'; 'layer' has 'w', 'steps'");
  EXPECT_ERROR(tree.subtree("u"), "there is no branch 'u'; 'u' is a leaf");
  EXPECT_ERROR(tree.erase("v/w"), "the tree has 'u', 'layer'");
  EXPECT_ERROR(Tree().at("u"), "the tree is empty");
  EXPECT_ERROR((tree.get<double, 2>("layer/w")), "leaf 'layer/w': it is float32 (7, 3)", "float64 with 2 axes");
  EXPECT_ERROR(tree.set("layer", tree.at("u")), "'layer' is a branch");
  EXPECT_ERROR(tree.merge("", Tree{{"new", tree.at("u")}, {"u/v", tree.at("u")}}), "'u' is a leaf");
  for (const char* path : {"", "/u", "a//b", "a/", "a/../b"}) EXPECT_ERROR(tree.set(path, tree.at("u")), "is no path");
  EXPECT_ERROR(tree.set(std::string(2000, 'a'), tree.at("u")), "at most 1024 bytes");
  EXPECT_EQ(tree.paths(), (Words{"u", "layer/w", "layer/steps"}));
}

TEST(Tree, MapsOneTreeOrSeveral) {
  const Tree tree = sample_tree();
  const BasicTree<int> ranks = tree.map([](const std::string&, const AnyArray& leaf) { return leaf.rank(); });
  const auto filled = [](const std::string&, const AnyArray& leaf, int rank) {
    return full<float, 2>({leaf.shape()[0], 1}, replicated(line()), static_cast<float>(rank));
  };
  Words visited;
  float total = 0;
  tree.map(filled, ranks).visit([&](const std::string& path, const AnyArray& leaf) {
    visited.push_back(path);
    with_rank<float>(leaf, [&](const auto& typed) { total += sum(typed); });
  });
  EXPECT_EQ(visited, tree.paths());
  EXPECT_EQ(total, 6 * 3 + 7 * 2 + 2 * 1);
  EXPECT_ERROR(tree.map(filled, BasicTree<int>{{"u", 1}}), "there is no leaf 'layer/w'");
}

TEST(AbstractTree, TellsTheMemoryWithoutTakingAny) {
  NEED_RANKS(6);
  const AbstractTree tree{{"größe", abstract<float>({1 << 20, 1 << 20}, {"x", "y"})}, {"t", abstract<double>({3})}};
  const auto summary = [&] { return to_string(with_shardings(tree, shardings(tree, plane(), {}, Unnamed::ignore))); };
  EXPECT_EQ(kokkos_events_of([&] { summary(); }).allocated_bytes, 0);
  EXPECT_EQ(summary(),
            "leaf   type     shape                   sharding            per rank\n"
            "größe  float32  (x=1048576, y=1048576)  P(x,y) on x=2,y=3  682.7 GiB\n"
            "t      float64  (3)                     none                    24 B\n"
            "total                                                      682.7 GiB\n");
}

TEST(AbstractTree, MakesATreeLikeTheOneItCameFrom) {
  const Tree tree = sample_tree();
  const Tree blank = zeros(abstract(tree));
  EXPECT_EQ(to_string(blank), to_string(tree));
  EXPECT_TRUE(blank.at("u").ghosts() == Ghosts(1) && !any(blank.get<const double, 3>("u")));
  EXPECT_EQ(bytes_per_rank(tree), 8 * 7 * 6 * 8 + (6 / world_size() + 1) * 3 * 4 + 2 * 4);
  EXPECT_ERROR(zeros(AbstractTree{{"a/b", abstract<int>({2})}}), "zeros: leaf 'a/b': it has no sharding");
  EXPECT_ERROR(to_string(AbstractTree{{"a", abstract<int>({2}, {"i", "j"})}}),
               "leaf 'a': 2 names for an array of 1 axes");
}

TEST(Rules, SendNamesToMeshAxes) {
  const Tree tree = sample_tree();
  const ShardingTree plain = shardings(tree, plane());
  EXPECT_EQ(plain.at("u")->spec(), P("x", "y"));
  EXPECT_EQ(plain.at("layer/w")->spec(), P());
  const ShardingTree ruled = shardings(tree, plane(), {{"in", axes("y", "x")}, {"x", "y"}, {"out", none}});
  EXPECT_EQ(ruled.at("u")->spec(), P("y"));
  EXPECT_EQ(ruled.at("layer/w")->spec(), P(none, axes("y", "x")));
}

TEST(Rules, GiveThePathOfTheLeafThatBreaksThem) {
  Tree tree = sample_tree();
  EXPECT_ERROR(shardings(tree, plane(), {{"in", "x"}, {"out", axes("y", "x")}}),
               "leaf 'layer/w': axes 'out' and 'in' both go to mesh axis 'x'");
  EXPECT_ERROR(device_put(tree, plane(), {{"in", "model"}}), "device_put", "leaf 'layer/w': the rule for 'in'",
               "no axis 'model'");
  EXPECT_ERROR(shardings(tree, plane(), {{"unused", "model"}}), "the rule for 'unused'");
  EXPECT_ERROR((Rules{{"in", "x"}, {"in", "y"}}), "two rules for 'in'");
  tree.set("layer/raw", zeros<float, 1>({3}, partitioned(line())));
  EXPECT_ERROR(constrain(tree, plane()), "leaf 'layer/raw': none of its axes has a name");
  EXPECT_FALSE(shardings(tree, plane(), {}, Unnamed::ignore).at("layer/raw"));
  EXPECT_EQ(memory_of(device_put(tree, plane(), {}, Unnamed::ignore).at("layer/raw")), memory_of(tree.at("layer/raw")));
}

TEST(Place, MovesEveryLeafAndCopiesOnlyWhatItMust) {
  const Tree tree = sample_tree();
  const Rules rules{{"y", "x"}, {"in", "y"}};
  const Tree placed = device_put(tree, plane(), rules);
  EXPECT_EQ(to_string(placed), to_string(with_shardings(abstract(tree), shardings(tree, plane(), rules))));
  EXPECT_TRUE(is_arange(placed.get<double, 3>("u")));
  EXPECT_TRUE(is_arange(placed.get<float, 2>("layer/w")));
  EXPECT_NE(memory_of(placed.at("layer/steps")), memory_of(tree.at("layer/steps")));

  const Tree constrained = constrain(tree, plane(), rules);
  EXPECT_EQ(to_string(constrained), to_string(placed));
  EXPECT_TRUE(is_arange(constrained.get<float, 2>("layer/w")));
  EXPECT_EQ(memory_of(constrained.at("layer/steps")), memory_of(tree.at("layer/steps")));
  const KokkosEvents again = kokkos_events_of([&] { constrain(placed, plane(), rules); });
  EXPECT_TRUE(again.allocations.empty() && again.kernels.empty());
  EXPECT_EQ(constrain(tree.get<const double, 3>("u"), plane()).sharding().spec(), P("x", "y"));
}

TEST(Place, TakesOneShardingForABranch) {
  const Tree tree = sample_tree();
  const Tree placed = constrain(tree, ShardingTree{{"u", std::nullopt}, {"layer", Sharding(plane(), P("y"))}});
  EXPECT_EQ(placed.at("layer/steps").sharding().spec(), P("y"));
  EXPECT_EQ(placed.at("u").sharding().spec(), P());
  EXPECT_ERROR(constrain(tree, ShardingTree{{"u", std::nullopt}}), "constrain: the shardings do not match",
               "'layer/w'");
  EXPECT_ERROR(constrain(tree, ShardingTree{{"v", std::nullopt}}), "no leaf 'v'; the tree has 'u', 'layer'");
  const auto refused = [&] { EXPECT_ERROR(device_put(tree, partitioned(plane())), "leaf 'layer/steps': spec P(x,y)"); };
  EXPECT_EQ(kokkos_events_of(refused).allocated_bytes, 0);
}

TEST(Names, FollowAnArrayAndStandForItsAxes) {
  const auto u = sample_tree().get<double, 3>("u");
  EXPECT_EQ(map(detail::Identity(), reshard(u, partitioned(plane()))).names(), (Words{"x", "y", ""}));
  EXPECT_EQ(transpose(u, {"y", 2, "x"}).names(), (Words{"y", "", "x"}));
  EXPECT_EQ(sum(u, "x").names(), (Words{"y", ""}));
  EXPECT_EQ(values_of(sum(u, "y")), values_of(sum(u, 1)));

  const auto part = slice(u, on("y", 3), on("x", Range(1, none, 2)));
  EXPECT_EQ(part.names(), (Words{"x", ""}));
  EXPECT_EQ(values_of(part), values_of(slice(u, Range(1, none, 2), 3)));
  fill_slice(u, -1, on(-1, 0), on("y", Range(4, 5)));
  EXPECT_EQ(sum(slice(u, whole, 4, 0)), -6);
  assign_slice(u, part, on("y", 0), on("x", Range(0, 3)));
  EXPECT_EQ(values_of(slice(u, Range(0, 3), 0)), values_of(part));
  EXPECT_ERROR(slice(u, on("z", 0)), "slice: no axis is named 'z'");
  EXPECT_ERROR(slice(u, 0, on("x", whole)), "axis 0 is given twice");
}

}  // namespace kshard::test
