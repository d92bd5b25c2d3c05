#include "particles/helpers.hpp"

namespace kshard::test {
namespace {

using Vector = Array<double, 1>;

/// Rosenbrock's valley for each pair of elements of "x" and "y", with its minimum at 1.
double rosenbrock(const Tree& gradient, const Tree& at) {
  const Vector x = at.get<double, 1>("x");
  const Vector y = reshard(at.get<double, 1>("y"), x.sharding());
  const Vector off = y - x * x;
  const Vector by_x = gradient.get<double, 1>("x");
  by_x = -400.0 * x * off + 2.0 * (x - 1.0);
  reshard_into(gradient.get<double, 1>("y"), evaluate(200.0 * off));
  return 100 * dot(off, off) + sum((x - 1.0) * (x - 1.0));
}

Tree valley() {
  return {{"x", random::uniform<double, 1>(random::key(0), {3}, partitioned(line()), -1.5, -1, Ghosts(1))},
          {"y", ones<double, 1>({3}, replicated(plane()))}};
}

}  // namespace

TEST(Lbfgs, FollowsACurvedValleyOverArraysThatAreCutDifferently) {
  const Tree x = valley();
  LbfgsOptions options{1e-12};
  std::vector<double> values;
  if (world_rank() == 0) options.monitor = [&](Index /*iterations*/, double value) { values.push_back(value); };
  const LbfgsResult result = lbfgs(rosenbrock, x, options);
  EXPECT_EQ(result.reason, StopReason::converged_relative);
  EXPECT_LT(result.evaluations, 160);
  for (const char* name : {"x", "y"}) EXPECT_TRUE(are_near(values_of(x.get<double, 1>(name)), {1, 1, 1}, 1e-8));
  EXPECT_EQ(static_cast<Index>(values.size()), world_rank() == 0 ? result.iterations + 1 : 0);
  EXPECT_TRUE(std::is_sorted(values.rbegin(), values.rend()));
}

TEST(Lbfgs, GoesOnByTheSlopeWhereRoundingHidesTheValue) {
  const auto x = ones<float, 1>({40}, partitioned(line()));
  const Array<float, 1> stiffness = arange<float, 1>({40}, partitioned(line())) + 1.0F;
  const auto bowl = [&](auto& gradient, const auto& at) {
    gradient = evaluate(stiffness * at);  // a new array, which is copied
    return 1000.0F + dot(gradient, at) / 2;
  };
  EXPECT_LT(lbfgs(bowl, x, {1e-7}).iterations, 80);
  EXPECT_LT(norm(x), 2e-5);
}

TEST(Lbfgs, ShortensAStepThatLeavesTheDomain) {
  const auto x = full<double, 1>({2}, partitioned(line()), 3);
  LbfgsOptions options{1e-10};
  options.first_step = 1e4;
  lbfgs(
      [](const Vector& gradient, const Vector& at) {
        gradient = 1.0 - 1.0 / at;
        return sum(at - log(at));
      },
      x, options);
  EXPECT_TRUE(are_near(values_of(x), {1, 1}, 1e-9));
}

TEST(Lbfgs, SaysWhyItHasStoppedAndKeepsTheLastGoodPoint) {
  LbfgsOptions options;
  options.max_iterations = 2;
  EXPECT_EQ(code_of([&] { lbfgs(rosenbrock, valley(), options); }), ErrorCode::not_converged);
  const auto x = ones<double, 1>({4}, partitioned(line()));
  const auto uphill = [](const Vector& gradient, const Vector& at) {
    gradient = -2.0 * at;
    return dot(at, at);
  };
  EXPECT_ERROR(lbfgs(uphill, x), "stagnated after 0 iterations", "may not be that of the function");
  EXPECT_ERROR(lbfgs([](const Vector&, const Vector&) { return NAN; }, x), "not finite");
  int calls = 0;
  const auto fails_later = [&](const Vector& gradient, const Vector& at) {
    const double value = uphill(gradient, at);
    if (++calls == 2 && world_rank() == 0) throw Error("out of paper");
    return value;
  };
  EXPECT_ERROR(lbfgs(fails_later, x), "out of paper");
  EXPECT_EQ(values_of(x), std::vector(4, 1.0));
  options.history = 0;
  EXPECT_ERROR(lbfgs(uphill, x, options), "history is from 1");
  EXPECT_ERROR(lbfgs(rosenbrock, Tree{{"n", zeros<int, 1>({1}, replicated(line()))}}), "'n' holds int32");
  if (world_size() > 1) {
    EXPECT_ERROR(lbfgs([](const Vector&, const Vector&) { return world_rank(); }, x),
                 "value must be the same on every rank");
  }
}

}  // namespace kshard::test
