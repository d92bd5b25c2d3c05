#include "support/ranks.hpp"

#include <numeric>

namespace kshard::test {
namespace {

template <class T>
void expect_near(const std::vector<T>& found, const std::vector<double>& expected) {
  const double tolerance = sizeof(T) == 4 ? 1e-6 : 1e-12;
  EXPECT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i)
    EXPECT_NEAR(found[i], expected[i], tolerance * (1 + expected[i])) << i;
}

template <class T>
void expect_serial_moments(Dice& dice, const Dims& shape, const std::vector<int>& axes) {
  const Array<T, 3> a(random_array(dice, {plane(), line()}, element_type<T>(), shape));
  SCOPED_TRACE(to_string(a));
  const auto value = [&](const Dims& index) { return (flat(index, shape) * 37 + 11) % 53; };
  write_cells(a, owned(a, value, 99));

  Dims kept = shape;
  for (const int axis : axes) kept[axis] = 1;
  std::vector<std::vector<double>> groups(static_cast<std::size_t>(kept.size()));
  for_each_index(whole_of(shape), [&](const Dims& index) {
    Dims place = index;
    for (const int axis : axes) place[axis] = 0;
    groups[static_cast<std::size_t>(flat(place, kept))].push_back(static_cast<double>(value(index)));
  });
  std::vector<double> means;
  std::vector<double> variances;
  std::vector<double> deviations;
  for (const std::vector<double>& group : groups) {
    const auto count = static_cast<double>(group.size());
    means.push_back(std::accumulate(group.begin(), group.end(), 0.0) / count);
    const double squares = std::inner_product(group.begin(), group.end(), group.begin(), 0.0);
    variances.push_back(squares / count - means.back() * means.back());
    deviations.push_back(std::sqrt(variances.back() * count / (count - 1)));
  }
  const auto expect_along = [&](auto... along) {
    expect_near(values_of(mean(a, along...)), means);
    expect_near(values_of(variance(a, along..., keepdims)), variances);
    expect_near(values_of(standard_deviation(a, along..., Ddof(1))), deviations);
  };
  axes.size() == 1 ? expect_along(axes[0]) : expect_along(axes[0], axes[1]);
}

}  // namespace

TEST(Moments, AlongAxesEqualTheSerialOnesOnAnySharding) {
  Dice dice;
  in_both_styles([&] {
    for (const std::vector<int>& axes : {std::vector{0}, {1}, {2}, {0, 1}, {2, 0}, {1, 2}}) {
      const Dims shape{dice.number(2, 7), dice.number(2, 7), dice.number(2, 7)};
      expect_serial_moments<std::int8_t>(dice, shape, axes);
      expect_serial_moments<float>(dice, shape, axes);
      expect_serial_moments<double>(dice, shape, axes);
    }
  });
}

TEST(Moments, SpanSeveralSlabsOfAShard) {
  const Index n = 150000;
  const auto a = arange<int, 2>({3, n}, replicated(line()));
  EXPECT_EQ(values_of(mean(a, 1)), (std::vector{0.5 * n - 0.5, 1.5 * n - 0.5, 2.5 * n - 0.5}));
  EXPECT_EQ(values_of(variance(a, 1)), std::vector(3, (1.0 * n * n - 1) / 12));
  EXPECT_EQ(values_of(standard_deviation(a, 0, Ddof(1))), std::vector(n, 1.0 * n));
}

TEST(Moments, TakeABareNumberForAnAxis) {
  const auto a = from_values<double, 2>({2, 3}, partitioned(plane()), {1, 2, 3, 10, 20, 30}).with_names({"x", "y"});
  expect_near(values_of(variance(a, 1)), {2.0 / 3, 200.0 / 3});
  EXPECT_EQ(values_of(variance(a, 1, Ddof(1))), (std::vector<double>{1, 100}));
  EXPECT_EQ(variance(a, Ddof(1)), 688.0 / 5);
  EXPECT_EQ(standard_deviation(a), std::sqrt(688.0 / 6));

  const auto kept = mean(a, "x", keepdims);
  EXPECT_EQ(kept.shape(), Shape<2>(1, 3));
  EXPECT_EQ(kept.names(), a.names());
  EXPECT_EQ(variance(a, "x").names(), AxisNames{"y"});
  EXPECT_EQ(values_of(sum(a, keepdims)), std::vector<double>{66});
  EXPECT_EQ(values_of(mean(a, Index{0}, -1, keepdims)), std::vector<double>{11});
  EXPECT_ERROR(variance(a, 2), "variance: shape (2, 3) has no axis 2");
}

TEST(Moments, AlongAxesLoseNothingToAnOffsetOrToOverflow) {
  const Sharding s = partitioned(plane());
  EXPECT_EQ(values_of(variance(from_values<double, 2>({1, 3}, s, {1e9 + 1, 1e9 + 2, 1e9 + 3}), 1, Ddof(1)))[0], 1);
  EXPECT_EQ(values_of(mean(full<Index, 2>({8, 1}, s, Index{1} << 62), 0))[0], 0x1p62);
  EXPECT_EQ(values_of(mean(from_values<int, 2>({2, 1}, s, {1, 2}), 0))[0], 1.5);
  EXPECT_EQ(values_of(sum(ones<bool, 2>({300, 1}, s), 0))[0], 300);
  EXPECT_TRUE(std::isnan(values_of(mean(zeros<float, 2>({2, 0}, s), 1))[1]));
  EXPECT_TRUE(std::isnan(values_of(variance(ones<float, 2>({2, 1}, s), 1, Ddof(1)))[1]));
}

TEST(Moments, AlongAxesTakeComplexNumbers) {
  using Complex = Kokkos::complex<float>;
  const auto z = from_values<Complex, 2>({3, 1}, partitioned(plane()), {{1, 1}, {3, -3}, {2, 5}});
  EXPECT_EQ(values_of(mean(z, 0))[0], Complex(2, 1));
  const Array<float, 1> spread = variance(z, 0);
  EXPECT_FLOAT_EQ(values_of(spread)[0], 34.F / 3);
}

}  // namespace kshard::test
