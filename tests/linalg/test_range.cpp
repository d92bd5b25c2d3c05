// Problems near the ends of an element type's range. Each is an ordinary one times a power of two.

#include "linalg/dense.hpp"

namespace kshard::test {
namespace {

/// Whole numbers up to 15 times these are exact: nearly the largest, the smallest normal, and subnormal.
std::vector<int> extreme_exponents(const Trial& trial) {
  return trial.epsilon() > 1e-10 ? std::vector{124, -126, -146} : std::vector{1020, -1022, -1070};
}

/// Orthogonal columns of +-15, where the rows are a multiple of 4. Eliminating doubles them.
Dense walsh_columns(const Trial& trial, Index rows) {
  const Complex element = trial.is_complex() ? Complex(15, 15) : 15;
  return Dense::of(rows, 4, [&](Index i, Index j) { return (i & j) == 1 || (i & j) == 2 ? -element : element; });
}

Dense unit_column(Index rows, Index one) {
  return Dense::of(rows, 1, [&](Index i, Index) { return i == one ? 1.0 : 0.0; });
}

}  // namespace

TEST(Extremes, QrIsOrthonormalAndLstsqSolves) {
  Dice dice;
  for_solver_trials(dice, 1, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dense matrix = walsh_columns(trial, 36);
    const Dense x = unit_column(4, 2);
    for (const int exponent : extreme_exponents(trial)) {
      SCOPED_TRACE(exponent);
      const Array<T, 2> a(trial.spread(times_two_to(exponent, matrix)));
      const Array<T, 1> b(trial.spread(times_two_to(exponent, matrix * x), 1));
      EXPECT_TRUE(trial.is_negligible(collect(qr(a).q) - 1 / (6 * std::abs(matrix(0, 0))) * matrix, 6));
      EXPECT_TRUE(trial.is_negligible(collect(lstsq(a, b)) - x, 1));
    }
  });
}

TEST(Extremes, SquareSystemsAndDeterminantsAreRight) {
  Dice dice;
  for_solver_trials(dice, 1, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dense matrix = walsh_columns(trial, 4);
    const Dense triangle = triangle_of(matrix, Triangle::lower);
    const Dense x = unit_column(4, 1);
    for (const int exponent : extreme_exponents(trial)) {
      SCOPED_TRACE(exponent);
      const Array<T, 2> a(trial.spread(times_two_to(exponent, matrix)));
      const auto side = [&](const Dense& m) { return Array<T, 1>(trial.spread(times_two_to(exponent, m * x), 1)); };
      EXPECT_TRUE(trial.is_negligible(collect(solve(a, side(matrix), any_layout(dice))) - x, 1));
      const Lu<T> factor = lu(a, any_layout(dice));
      EXPECT_TRUE(trial.is_negligible(collect(factor.solve(side(matrix))) - x, 1));
      const double expected = 4 * (std::log(2 * std::abs(matrix(0, 0))) + exponent * std::log(2.0));
      EXPECT_NEAR(factor.log_determinant(), expected, 4 * trial.epsilon() * std::abs(expected));
      const Form form = any_form(dice);
      const auto found = solve_triangular(a, side(in_form(triangle, form)), Triangle::lower, {form});
      EXPECT_TRUE(trial.is_negligible(collect(found) - x, 1));
    }
  });
}

TEST(Extremes, ASumMayOverflowWhereTheSolutionDoesNot) {
  const auto a = from_values<double, 2>({2, 2}, partitioned(plane()), {1e308, 0.9e308, 0.9e308, 1e308});
  const auto b = from_values<double, 1>({2}, partitioned(line()), {1.5e308, -1.5e308});
  for (const auto& x : {cholesky(a).solve(b), solve(a, b), lu(a).solve(b)}) {
    EXPECT_NEAR(get_element(x, {0}), 15, 1e-12);
    EXPECT_NEAR(get_element(x, {1}), -15, 1e-12);
  }
}

TEST(Extremes, SmallElementsOfTheRightSideSurvive) {
  const std::vector<double> values{1e250, 1e-250};
  const auto b = from_values<double, 1>({2}, partitioned(line()), values);
  EXPECT_EQ(values_of(solve(identity<double>(2, partitioned(plane())), b)), values);
}

TEST(Extremes, AResultThatOverflowsIsAnError) {
  const auto tiny = identity<float>(3, partitioned(plane()));
  scale(1e-40F, tiny);
  EXPECT_ERROR(inverse(tiny), "inverse: the result overflows float32 at (0, 0)");
  EXPECT_ERROR(lstsq(tiny, ones<float, 1>({3}, partitioned(line()))), "lstsq: the result overflows");
  const auto huge = from_values<float, 2>({2, 2}, partitioned(plane()), {3e38F, 3e38F, -3e38F, 3e38F});
  EXPECT_ERROR(lu(huge, {1}).upper(), "upper: the result overflows float32 at (1, 1)");
}

TEST(Extremes, CgTakesAnyRightSide) {
  Dice dice;
  for_solver_trials(dice, 1, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dense matrix =
        Dense::of(12, 12, [](Index i, Index j) { return i == j ? static_cast<double>(1 + i % 3) : 0; });
    const Dense solution = Dense::of(12, 1, [](Index, Index) { return 5; });
    const Array<T, 2> a(trial.spread(matrix));
    for (const int exponent : extreme_exponents(trial)) {
      SCOPED_TRACE(exponent);
      const Array<T, 1> b(trial.spread(times_two_to(exponent, matrix * solution), 1));
      const auto x = zeros_like(b);
      const bool is_converged = cg(a, b, x, {1e-2}).converged;
      EXPECT_TRUE(is_converged);
      EXPECT_LT(one_norm(times_two_to(-exponent, collect(x)) - solution), 0.05 * one_norm(solution));
    }
  });
}

TEST(Extremes, EveryNormOfAMultipleOfTheIdentityIsThatMultiple) {
  const auto expect_norms = [](auto value) {
    using T = decltype(value);
    const auto a = identity<T>(12, partitioned(plane()));
    scale(value, a);
    for (const Norm kind : {Norm::one, Norm::two, Norm::infinity}) {
      EXPECT_NEAR(norm(a, kind) / value, 1, 16 * std::numeric_limits<T>::epsilon()) << value;
    }
  };
  for (const double value : {1e-305, 1e305, 1.7e308, 1e-320, 5e-324, 1e-150, 1.0}) expect_norms(value);
  for (const float value : {1e-36F, 3e38F, 1e-44F, 1e-10F}) expect_norms(value);
}

TEST(Extremes, DotOverflowsOnlyIfTheResultDoes) {
  const auto a = from_values<double, 1>({3}, partitioned(line()), {0x1p1023, 0x1p1023, 0x1p1000});
  EXPECT_EQ(dot(a, from_values<double, 1>({3}, a.sharding(), {4, -4, 1})), 0x1p1000);
  EXPECT_EQ(dot(a, a), HUGE_VAL);
}

}  // namespace kshard::test
