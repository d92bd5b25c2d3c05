#include "linalg/dense.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

Index sent_by(const Mesh& mesh, const std::function<void()>& f) {
  const Index before = mesh.bytes_sent();
  f();
  return mesh.bytes_sent() - before;
}

}  // namespace

TEST(Linear, EqualsEquinoxsOnEveryAxis) {
  const std::vector<std::string> lines = reference_lines("linear.txt");
  ASSERT_EQ(lines.front(), "linear 0 24 96");
  for (const Sharding& sharding : {Sharding(line(), P("x")), Sharding(line(), P(none, "x")), partitioned(plane())}) {
    const nn::Linear<float> layer(24, 96, random::key(0), sharding);
    const std::vector<float> weight = values_of(layer.weight());
    const std::vector<float> bias = values_of(*layer.bias());
    const std::vector<float> y = values_of(layer(ones<float, 1>({24}, replicated(line()))));
    const std::vector<float> batch = values_of(layer(ones<float, 2>({3, 24}, partitioned(plane()))));
    for (std::size_t row = 0; row < 96; ++row) {
      std::istringstream in(lines.at(row + 1).substr(2));
      EXPECT_EQ(read<std::size_t>(in), row);
      EXPECT_EQ(bias[row], read<float>(in));
      EXPECT_EQ(weight[row * 24], read<float>(in));
      const auto expected = read<double>(in);
      EXPECT_NEAR(y[row], expected, 2e-6);
      EXPECT_NEAR(batch[192 + row], expected, 2e-6);
    }
  }
}

TEST(Linear, EqualsTheSerialResultOnAnyShardings) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    for (int round = 0; round < 6; ++round) {
      Trial trial(dice, meshes, element_type<double>());
      const Dims shape = dice.shape(2);
      const Dense weight = trial.whole_numbers(shape[0], shape[1]);
      const Dense bias = trial.whole_numbers(shape[0], 1);
      const Dense x = trial.whole_numbers(dice.number(0, 9), shape[1]);
      const Dense expected = x * in_form(weight, Form::transposed) +
                             Dense::of(x.rows, shape[0], [&](Index, Index j) { return bias(j, 0); });
      const nn::Linear<double> layer(Tree{{"weight", trial.spread(weight)}, {"bias", trial.spread(bias, 1)}});
      const Array<double, 2> batch(trial.spread(x));
      const Array<double, 2> y(trial.spread(std::nan("") * expected));
      layer.apply_into(y, batch);
      EXPECT_TRUE(collect(y) == expected);
      EXPECT_TRUE(collect(layer(batch)) == expected);

      const Dense column = trial.whole_numbers(shape[1], 1);
      const Array<double, 1> z(trial.spread(bias, 1));
      layer.apply_into(z, Array<double, 1>(trial.spread(column, 1)));
      EXPECT_TRUE(collect(z) == weight * column + bias);
    }
  }
}

TEST(Linear, CutByOutputsAndThenByInputsNeedsOneReduction) {
  const Mesh& mesh = line();
  const nn::Linear<float> up(24, 10, random::key(0), {mesh, P("x")});
  const nn::Linear<float> down(10, 84, random::key(1), {mesh, P(none, "x")});
  const Index ranks = world_size();

  Array<float, 1> hidden;
  const auto x = ones<float, 1>({24}, replicated(mesh));
  EXPECT_EQ(sent_by(mesh, [&] { hidden = up(x); }), 0);
  const auto y = down(hidden);
  EXPECT_EQ(sent_by(mesh, [&] { down.apply_into(y, hidden); }), 2 * (ranks - 1) * (Index{84} * 4 / ranks));

  // A batch too is reduced in two halves: each rank sums a share, and hands that to the others.
  Array<float, 2> rows;
  const auto batch = ones<float, 2>({5, 24}, replicated(mesh));
  EXPECT_EQ(sent_by(mesh, [&] { rows = up(batch); }), 0);
  EXPECT_EQ(sent_by(mesh, [&] { down(rows); }), 2 * (ranks - 1) * (Index{5} * 84 * 4 / ranks));

  const nn::Linear<float> beside_data(24, 10, random::key(0), {plane(), P("y")});
  const auto data = ones<float, 2>({5, 24}, {plane(), P("x")}).with_names({"batch", ""});
  EXPECT_EQ(sent_by(plane(), [&] { rows = beside_data(data); }), 0);
  EXPECT_EQ(rows.names(), (AxisNames{"batch", "out"}));
}

TEST(Linear, TakesAndGivesScalars) {
  const Sharding sharding = partitioned(plane());
  const auto from = nn::linear<double>(nn::scalar, 3, random::key(0), sharding);
  const std::vector<double> w = values_of(from.weight());
  const std::vector<double> b = values_of(*from.bias());
  EXPECT_EQ(w, values_of(nn::Linear<double>(1, 3, random::key(0), sharding).weight()));
  EXPECT_EQ(values_of(from(2)), (std::vector{2 * w[0] + b[0], 2 * w[1] + b[1], 2 * w[2] + b[2]}));
  const Array<double, 2> rows = from(arange<double, 1>({5}, partitioned(line())));
  EXPECT_EQ(values_of(slice(rows, 2)), values_of(from(2)));

  const auto to = nn::linear<double>(3, nn::scalar, random::key(1), sharding, {false});
  EXPECT_EQ(to.parameters().paths(), std::vector<std::string>{"weight"});
  const double y = to(from(2));
  EXPECT_NEAR(y, dot(slice(to.weight(), 0), from(2)), 1e-15);
  const Array<double, 1> ys = to(rows);
  EXPECT_NEAR(get_element(ys, {2}), y, 1e-15);
  fill(ys, 0);
  to.apply_into(ys, rows);
  EXPECT_NEAR(get_element(ys, {2}), y, 1e-15);

  const auto both = nn::linear<float>(nn::scalar, nn::scalar, random::key(2), sharding);
  EXPECT_EQ(both(0), sum(*both.bias()));
}

TEST(Linear, SharesItsParametersAsATree) {
  const nn::Linear<float> layer(4, 6, random::key(0), replicated(line()));
  const auto x = ones<float, 1>({4}, replicated(line()));
  const nn::Linear<float> moved(device_put(layer.parameters(), line(), {{"out", "x"}}));
  EXPECT_EQ(moved(x).sharding().spec(), P("x"));
  EXPECT_TRUE(allclose(reshard(moved(x), replicated(line())), layer(x), {0, 1e-6}));
  fill(layer.parameters().get<float, 2>("weight"), 0);
  EXPECT_EQ(values_of(layer(x)), values_of(*layer.bias()));
}

TEST(Linear, NamesWhatIsWrong) {
  using Layer = nn::Linear<float>;
  const Layer layer(4, 6, random::key(0), partitioned(line()));
  const auto five = ones<float, 1>({5}, replicated(line()));
  EXPECT_ERROR(layer(five), "Linear: the layer takes 4 features, but the input has shape (5)");
  EXPECT_ERROR(Layer(-1, 6, random::key(0), partitioned(line())), "Linear: shape (6, -1) has a negative extent");
  EXPECT_ERROR(Layer(4, 6, random::key(0), partitioned(line()), {true, {"n", "n"}}), "two axes are named 'n'");
  EXPECT_ERROR(Layer(Tree{{"w", layer.weight()}}), "Linear", "no leaf 'weight'; the tree has 'w'");
  EXPECT_ERROR(Layer(Tree{{"weight", layer.weight()}, {"bias", five}}), "a bias of shape (5) does not suit");
  EXPECT_ERROR(Layer(Tree{{"weight", layer.weight()}, {"b", five}}), "and not 'b'");
  EXPECT_ERROR((nn::Linear<float, 0, 1>{layer.parameters()}), "a scalar is one feature");
}

}  // namespace kshard::test
