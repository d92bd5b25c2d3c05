#include "array/host_array.hpp"

#include <numeric>

namespace kshard::test {
namespace {

/// The place of the first NaN, or else of the first extreme.
double place_of_extreme(const std::vector<double>& line, bool is_min) {
  auto found = std::find_if(line.begin(), line.end(), [](double value) { return std::isnan(value); });
  if (found == line.end())
    found = is_min ? std::min_element(line.begin(), line.end()) : std::max_element(line.begin(), line.end());
  return static_cast<double>(found - line.begin());
}

HostArray reduced(const Sample& sample, const std::function<double(const std::vector<double>&)>& f) {
  return sample.whole.by_lines(sample.axis, 1, [&](const std::vector<double>& line) { return std::vector{f(line)}; });
}

}  // namespace

TEST(AlongAxes, ExtremesAndTheirPlacesEqualTheSerialOnes) {
  for_random_samples(10, real_types(), [](Dice& dice, const Sample& s) {
    const detail::AlongAxes along{{s.axis}, true};
    const bool is_min = dice.one_in(2);
    if (s.whole.shape[s.axis] == 0) {
      EXPECT_ERROR(detail::extreme_along(s.array, along, is_min), "has no elements");
      return;
    }
    const auto place = [&](const std::vector<double>& line) { return place_of_extreme(line, is_min); };
    const auto extreme = [&](const std::vector<double>& line) { return line[static_cast<std::size_t>(place(line))]; };
    EXPECT_TRUE(has_values(detail::extreme_along(s.array, along, is_min), reduced(s, extreme), 1e-30));
    EXPECT_TRUE(has_values(detail::place_of_extreme_along(s.array, along, is_min), reduced(s, place)));
  });
}

TEST(AlongAxes, AnyAndAllEqualTheSerialOnes) {
  for_random_samples(6, real_types(), [](Dice& dice, const Sample& s) {
    const bool is_all = dice.one_in(2);
    const HostArray expected = reduced(s, [&](const std::vector<double>& line) {
      const Index zeros = std::count(line.begin(), line.end(), 0);
      return (is_all ? zeros == 0 : zeros < static_cast<Index>(line.size())) ? 1 : 0;
    });
    EXPECT_TRUE(has_values(detail::truth_along(s.array, {{s.axis}, true}, is_all), expected));
  });
}

TEST(AlongAxes, ProductsEqualTheSerialOnes) {
  for_random_samples(6, {element_type<double>(), element_type<Kokkos::complex<double>>()}, [](Dice&, const Sample& s) {
    const HostArray expected = reduced(s, [](const std::vector<double>& line) {
      return std::accumulate(line.begin(), line.end(), 1.0, std::multiplies<>());
    });
    EXPECT_TRUE(has_values(detail::prod_along(s.array, {{s.axis}, true}), expected, 1e-13));
  });
}

TEST(AlongAxes, TakeNamesSeveralAxesAndKeepdims) {
  const auto a =
      from_values<int, 3>({2, 2, 2}, partitioned(plane()), {3, -1, 4, 0, 5, 9, -2, 6}).with_names({"x", "y", "z"});
  EXPECT_EQ(values_of(max(a, "x", "z")), (std::vector{9, 6}));
  EXPECT_EQ(max(a, "x", keepdims).shape(), Shape<3>(1, 2, 2));
  EXPECT_EQ(min(a, -1).names(), (AxisNames{"x", "y"}));
  EXPECT_EQ(values_of(argmin(a, 0, 2)), (std::vector<Index>{1, 2}));
  EXPECT_EQ(values_of(argmax(a, keepdims)), std::vector<Index>{5});
  EXPECT_EQ(values_of(prod(a, 1, 2)), (std::vector<Index>{0, -540}));
  EXPECT_EQ(values_of(all(a, 1, 2)), (std::vector{false, true}));
  EXPECT_EQ(values_of(any(a, 0, 1)), (std::vector{true, true}));
  EXPECT_EQ(prod(full<std::int8_t, 1>({40}, partitioned(line()), 2)), Index{1} << 40);
  EXPECT_EQ(prod(full<Kokkos::complex<float>, 1>({3}, partitioned(line()), Kokkos::complex<float>(0, 2))),
            Kokkos::complex<float>(0, -8));
  EXPECT_EQ(prod(zeros<float, 1>({0}, partitioned(line()))), 1);
  EXPECT_ERROR(argmax(a, 3), "argmax: shape", "has no axis 3");
  EXPECT_ERROR(min(a, "x", 0), "min:", "twice");
}

TEST(AlongAxes, FindAPlaceAcrossSeveralSlabs) {
  const auto a = arange<int, 2>({2, 150000}, {line(), P(none, "x")});
  set_element(a, {1, 140000}, -1);
  EXPECT_EQ(values_of(argmin(a, 1)), (std::vector<Index>{0, 140000}));
  EXPECT_EQ(values_of(all(a, 1)), (std::vector{false, true}));
}

}  // namespace kshard::test
