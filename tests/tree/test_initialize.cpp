#include "core/fail.hpp"
#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

void draw_bits(const Array<std::uint32_t, 1>& array, const random::Key& key) { random::bits_into(array, key); }

ParameterTree model() {
  return {{"embed", parameter<float>({300, 40}, {"word", "hidden"}, init::normal(0.02))},
          {"mix",
           ParameterTree{
               {"a", parameter<double>({50, 8, 25}, {"hidden", "head", "depth"}, init::fan_in({"head", "depth"}, 2))},
               {"b", parameter<float>({99, 100}, {"hidden", ""}, init::fan_in({-1}, 1, init::Distribution::uniform))},
               {"c", parameter<float>({7}, {"hidden"}, init::uniform(2, 3))}}},
          {"count", parameter<int>({3}, {"word"}, init::constant(-5))},
          {"salt", parameter<std::uint32_t>({9}, {"word"}, init::callback<std::uint32_t, 1>(draw_bits))}};
}

}  // namespace

TEST(Initialize, DependsOnTheKeyAndThePathAlone) {
  const Tree cut = initialize(model(), random::key(1), plane(), {{"hidden", "y"}, {"word", "x"}, {"depth", "x"}});
  const Mesh alone(MPI_COMM_SELF, {{"x", 1}});
  const auto by_itself = [&](const std::string& path, const std::string& new_path, Index seed) {
    return Tree{{path, initialize({{new_path, model().at(path)}}, random::key(seed), alone).at(new_path)}};
  };
  const auto expect_same = [&](const auto& typed, const std::string& path) {
    using Typed = std::decay_t<decltype(typed)>;
    const auto values = values_of(Typed(cut.at(path)));
    EXPECT_EQ(values, values_of(Typed(by_itself(path, path, 1).at(path))));
    EXPECT_NE(values, values_of(Typed(by_itself(path, path, 2).at(path))));
    EXPECT_NE(values, values_of(Typed(by_itself(path, path + "2", 1).at(path))));
  };
  expect_same(Array<float, 2>(), "embed");
  expect_same(Array<double, 3>(), "mix/a");
  expect_same(Array<float, 2>(), "mix/b");
  expect_same(Array<std::uint32_t, 1>(), "salt");
  EXPECT_EQ(cut.at("mix/a").sharding().spec(), P("y", none, "x"));
}

TEST(Initialize, DrawsTheDeclaredDistributions) {
  const Tree tree = initialize(model(), random::key(1), line(), {{"hidden", "x"}});
  EXPECT_NEAR(variance(tree.get<float, 2>("embed")), 0.02 * 0.02, 2e-5);
  EXPECT_NEAR(variance(tree.get<double, 3>("mix/a")), 2.0 / 200, 5e-4);
  EXPECT_NEAR(max(tree.get<float, 2>("mix/b")), std::sqrt(3.0 / 100), 1e-3);
  EXPECT_EQ(values_of(tree.get<int, 1>("count")), std::vector<int>(3, -5));
  random::Key key = random::key(1);
  for (const int data : {109, 105, 120, 47, 99, 256}) key = random::fold_in(key, data);
  EXPECT_EQ(values_of(tree.get<float, 1>("mix/c")),
            values_of(random::uniform<float, 1>(key, {7}, replicated(line()), 2, 3)));
}

TEST(Initialize, AllocatesOnlyItsShardsAndSendsNothing) {
  const ParameterTree parameters{{"w", parameter<double>({4200, 100}, {"x", ""}, init::fan_in({1}))}};
  const Index sent = line().bytes_sent();
  const Index bytes = kokkos_events_of([&] { initialize(parameters, random::key(0), line()); }).allocated_bytes;
  EXPECT_NEAR(static_cast<double>(bytes), 4200 * 100 * 8.0 / world_size(), 3 * 65536);
  EXPECT_EQ(line().bytes_sent(), sent);
}

TEST(Initialize, TakesShardingsFromTheRulesTheCallerOrTheDeclaration) {
  const ParameterTree parameters{
      {"own", Parameter{abstract<float>({5}, {}, partitioned(line()), Ghosts(1)), init::constant(1)}},
      {"bare", parameter<float>({5}, {}, init::constant(2))}};
  const Tree ignored = initialize(parameters, random::key(0), plane(), {}, Unnamed::ignore);
  EXPECT_EQ(to_string(ignored.at("own").sharding()), to_string(partitioned(line())));
  EXPECT_TRUE(has_cells(ignored.at("own"), owned(
                                               ignored.at("own"), [](const Dims&) { return 1; }, 0)));
  EXPECT_EQ(to_string(ignored.at("bare").sharding()), to_string(replicated(plane())));
  const ShardingTree given{{"own", std::nullopt}, {"bare", Sharding(plane(), P("y"))}};
  EXPECT_EQ(initialize(parameters, random::key(0), given).at("bare").sharding().spec(), P("y"));
  EXPECT_ERROR(initialize(parameters, random::key(0)), "initialize: leaf 'bare': it has no sharding");
  EXPECT_ERROR(initialize(parameters, random::key(0), plane()), "leaf 'own': none of its axes has a name");
}

TEST(Initialize, TellsEveryRankWhichLeafFailed) {
  const auto make = [](const Parameter& leaf) { initialize({{"a/b", leaf}}, random::key(0), line()); };
  const auto on_last_rank = [](const AnyArray&, const random::Key&) {
    if (world_rank() == world_size() - 1) throw std::runtime_error("no data");
  };
  EXPECT_ERROR(make(parameter<float>({4}, {"x"}, on_last_rank)), "initialize: leaf 'a/b'", "no data");
  EXPECT_ERROR(make(parameter<int>({4}, {"x"}, init::normal())), "leaf 'a/b'", "not int32");
  EXPECT_ERROR(make(parameter<int>({4}, {"x"}, init::constant(0.5))), "leaf 'a/b'", "0.5");
  EXPECT_ERROR(make(parameter<float>({4}, {"x"}, init::fan_in({"in"}))), "leaf 'a/b'", "no axis is named 'in'");
  EXPECT_ERROR(make(parameter<float>({4}, {"x"}, init::callback<std::uint32_t, 1>(draw_bits))), "leaf 'a/b'", "uint32");
  EXPECT_ERROR(make(parameter<float>({4}, {"x"}, {})), "it has no initialiser");
  EXPECT_ERROR(make(parameter<float>({Index{1} << 50}, {"x"}, init::normal())), "leaf 'a/b'", "cannot allocate");
  EXPECT_ERROR(init::normal(-1), "must be finite and not negative");
}

TEST(Initialize, GivesEveryRankTheCodeOfTheFailure) {
  const auto code_with = [](Index extent, const Initializer& initializer) {
    const ParameterTree parameters{{"a", parameter<float>({extent}, {"x"}, initializer)}};
    const auto error = detail::failure_of([&] { initialize(parameters, random::key(0), line()); });
    return error ? to_string(error->code()) : "none";
  };
  const auto throws_on_last_rank = [](const auto& exception) {
    return [exception](const AnyArray& /*array*/, const random::Key& /*key*/) {
      if (world_rank() == world_size() - 1) throw std::decay_t<decltype(exception)>(exception);
    };
  };
  EXPECT_EQ(code_with(4, init::uniform(2, 1)), "invalid_argument");
  EXPECT_EQ(code_with(Index{1} << 50, init::normal()), "out_of_memory");
  EXPECT_EQ(code_with(4, throws_on_last_rank(std::bad_alloc())), "out_of_memory");
  EXPECT_EQ(code_with(4, throws_on_last_rank(std::runtime_error("no data"))), "external");
  EXPECT_EQ(code_with(4, throws_on_last_rank(Error("no data", ErrorCode::not_found))), "not_found");
}

TEST(Trees, OpenARegionForEachCall) {
  const auto region_of = [](const std::function<void()>& call) {
    const std::vector<std::string> regions = kokkos_events_of(call).regions;
    return regions.empty() ? "none" : regions.front();
  };
  const ParameterTree parameters{{"a", parameter<float>({4}, {"x"}, init::normal())}};
  const Mesh& mesh = line();
  Tree tree;
  EXPECT_EQ(region_of([&] { tree = initialize(parameters, random::key(0), mesh); }), "kshard::initialize");
  EXPECT_EQ(region_of([&] { zeros(abstract(tree)); }), "kshard::zeros");
  EXPECT_EQ(region_of([&] { device_put(tree, mesh); }), "kshard::device_put");
  EXPECT_EQ(region_of([&] { constrain(tree, mesh); }), "kshard::constrain");
}

}  // namespace kshard::test
