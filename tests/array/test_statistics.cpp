#include "support/ranks.hpp"

#include <numeric>

namespace kshard::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
Array<T, 1> vector_of(const std::vector<T>& values) {
  return from_values<T, 1>({static_cast<Index>(values.size())}, partitioned(line()), values);
}

template <class T>
void expect_serial_statistics(Dice& dice, const Dims& shape) {
  const Array<T, 3> a(random_array(dice, {plane(), line()}, element_type<T>(), shape));
  const auto value = [&](const Dims& index) { return (flat(index, shape) * 37 + 11) % 53; };
  write_cells(a, owned(a, value, 99));
  std::vector<double> all_values;
  for_each_index(whole_of(shape), [&](const Dims& index) { all_values.push_back(static_cast<double>(value(index))); });
  const double total = std::accumulate(all_values.begin(), all_values.end(), 0.0);
  EXPECT_EQ(static_cast<double>(sum(a)), total);
  EXPECT_EQ(static_cast<double>(exact_sum(a)), total);
  EXPECT_EQ(any(a), total > 0);
  EXPECT_EQ(all(a), std::count(all_values.begin(), all_values.end(), 0) == 0);
  if (all_values.empty()) return;

  const double center = total / static_cast<double>(shape.size());
  double squares = 0;
  for (const double x : all_values) squares += (x - center) * (x - center);
  EXPECT_NEAR(mean(a), center, 1e-5);
  EXPECT_NEAR(variance(a), squares / static_cast<double>(shape.size()), 1e-4);
  const auto smallest = std::min_element(all_values.begin(), all_values.end());
  const auto largest = std::max_element(all_values.begin(), all_values.end());
  EXPECT_EQ(static_cast<double>(min(a)), *smallest);
  EXPECT_EQ(static_cast<double>(max(a)), *largest);
  EXPECT_EQ(argmin(a), smallest - all_values.begin());
  EXPECT_EQ(argmax(a), largest - all_values.begin());
}

void expect_serial_axis_sum(Dice& dice, const ElementType& type, const Dims& shape) {
  const AnyArray a = random_array(dice, {plane(), line()}, type, shape);
  write_cells(a, owned(a, [&](const Dims& index) { return flat(index, shape) % 17; }));
  std::vector<int> summed = dice.permutation(shape.rank());
  summed.resize(static_cast<std::size_t>(dice.number(1, shape.rank() - 1)));
  const AnyArray sums = detail::sum_along(a, {{summed.begin(), summed.end()}});

  std::vector<Index> expected(static_cast<std::size_t>(sums.shape().size()));
  for_each_index(whole_of(shape), [&](const Dims& index) {
    Dims kept;
    for (int d = 0; d < shape.rank(); ++d) {
      if (std::count(summed.begin(), summed.end(), d) == 0) kept.push_back(index[d]);
    }
    expected[static_cast<std::size_t>(flat(kept, sums.shape()))] += flat(index, shape) % 17;
  });
  EXPECT_TRUE(has_cells(sums, [&](const Dims& index) {
    return expected[static_cast<std::size_t>(flat(index, sums.shape()))];
  })) << to_string(a);
}

}  // namespace

TEST(Statistics, EqualTheSerialOnesOnAnySharding) {
  Dice dice;
  in_both_styles([&] {
    for (int i = 0; i < 8; ++i) {
      expect_serial_statistics<std::int8_t>(dice, i == 0 ? Dims{2, 3, 1} : dice.shape(3));
      expect_serial_statistics<unsigned>(dice, dice.shape(3));
      expect_serial_statistics<float>(dice, dice.shape(3));
      expect_serial_statistics<double>(dice, i == 0 ? Dims{41, 43, 47} : dice.shape(3));
    }
  });
}

TEST(Statistics, SumsAreWiderThanTheirTerms) {
  EXPECT_EQ(sum(full<int, 1>({5}, partitioned(line()), 2000000000)), 10000000000);
  EXPECT_EQ(sum(vector_of<float>({1e8F, 1, 1, 1, -1e8F})), 3);
  EXPECT_EQ(sum(ones<bool, 1>({300}, partitioned(line()))), 300);
  EXPECT_EQ(mean(full<Index, 1>({8}, partitioned(line()), Index{1} << 62)), 0x1p62);
  EXPECT_EQ(variance(vector_of<double>({1e9 + 1, 1e9 + 2, 1e9 + 3}), Ddof(1)), 1);
}

TEST(Statistics, TakeComplexNumbers) {
  using Complex = Kokkos::complex<float>;
  const auto z = vector_of<Complex>({{1, 1}, {3, -3}, {2, 5}});
  EXPECT_EQ(sum(z), Complex(6, 3));
  EXPECT_EQ(exact_sum(z), Complex(6, 3));
  EXPECT_EQ(mean(z), Complex(2, 1));
  EXPECT_FLOAT_EQ(variance(z), 34.F / 3);
  EXPECT_TRUE(all(z));
}

TEST(Statistics, TreatNanAsNumpyDoes) {
  in_both_styles([] {
    const auto a = vector_of<double>({3, -infinity, 1, 2, 0, not_a_number, 7, not_a_number, infinity});
    for (const double result : {sum(a), mean(a), variance(a), min(a), max(a), exact_sum(a)})
      EXPECT_TRUE(std::isnan(result));
    EXPECT_EQ(argmin(a), 5);
    EXPECT_EQ(argmax(a), 5);
    EXPECT_TRUE(all(vector_of<double>({not_a_number})));
    EXPECT_EQ(argmin(vector_of<double>({infinity, infinity})), 0);
  });
}

template <class T>
void expect_extremes(T lowest, T between, T highest) {
  SCOPED_TRACE(to_string(element_type<T>()));
  const T values[] = {between, highest, lowest, highest, lowest};
  const auto whole = detail::dense_view<HostView<const T, 1>>(const_cast<T*>(values), {5}, detail::Owner());
  const auto a = scatter(whole, 0, partitioned(line()));
  EXPECT_EQ(std::pair(min(a), max(a)), std::pair(lowest, highest));
  EXPECT_EQ(std::pair(argmin(a), argmax(a)), std::pair(Index{2}, Index{1}));
}

TEST(Statistics, FindTheEndsOfSignedAndUnsignedTypes) {
  expect_extremes<std::int8_t>(-128, 0, 127);
  expect_extremes<std::uint8_t>(0, 128, 255);
  expect_extremes<std::uint64_t>(1, std::uint64_t{1} << 63U, ~std::uint64_t{0});
  expect_extremes<float>(-HUGE_VALF, 0, HUGE_VALF);
  const auto is_first = astype<bool>(from_values<int, 1>({3}, partitioned(line()), {1, 0, 0}));
  EXPECT_EQ(std::tuple(min(is_first), max(is_first), argmin(is_first)), std::tuple(false, true, Index{1}));
}

template <class T>
void expect_moments_of_both_ends() {
  SCOPED_TRACE(to_string(element_type<T>()));
  using Limits = std::numeric_limits<T>;
  const auto a = from_values<T, 2>({2, 1}, partitioned(line()), {Limits::min(), Limits::max()});
  const auto total = detail::SumOf<T>{Limits::min()} + Limits::max();
  const double radius = (static_cast<double>(Limits::max()) - static_cast<double>(Limits::min())) / 2;
  const double center = static_cast<double>(Limits::min()) + radius;
  EXPECT_EQ(std::tuple(sum(a), mean(a), variance(a)), std::tuple(total, center, radius * radius));
  EXPECT_EQ(std::tuple(values_of(sum(a, 0))[0], values_of(mean(a, 0))[0], values_of(variance(a, 0))[0]),
            std::tuple(total, center, radius * radius));
}

TEST(Statistics, TellUnsignedFromSignedTypesOfOneSize) {
  in_both_styles([] {
    expect_moments_of_both_ends<std::int8_t>();
    expect_moments_of_both_ends<std::uint8_t>();
    expect_moments_of_both_ends<std::uint16_t>();
    expect_moments_of_both_ends<unsigned>();
    expect_moments_of_both_ends<std::uint64_t>();
  });
}

TEST(Statistics, OfNothing) {
  const auto nothing = zeros<float, 2>({3, 0}, partitioned(plane()));
  EXPECT_TRUE(std::isnan(mean(nothing)));
  EXPECT_TRUE(all(nothing));
  EXPECT_EQ(values_of(sum(nothing, 1)), (std::vector<float>{0, 0, 0}));
  EXPECT_ERROR(min(nothing), "min: shape (3, 0) has no elements");
  EXPECT_ERROR(argmax(nothing), "argmax:");
}

TEST(Statistics, AllcloseFollowsNumpy) {
  const auto a = vector_of<double>({1, 1000, infinity});
  EXPECT_TRUE(allclose(a, vector_of<float>({1, 1000.005F, HUGE_VALF})));
  EXPECT_FALSE(allclose(a, vector_of<double>({1, 1000.02, infinity})));
  EXPECT_TRUE(allclose(a, vector_of<double>({1, 1000.02, infinity}), {0, 0.1}));
  EXPECT_FALSE(allclose(vector_of<double>({1, 1000, 5}), a));
  const auto holes = vector_of<double>({1, not_a_number});
  EXPECT_FALSE(allclose(holes, holes));
  EXPECT_TRUE(allclose(holes, holes, {0, 0, true}));
}

TEST(AxisSums, EqualTheSerialOnesOnAnySharding) {
  Dice dice;
  const std::vector<ElementType> types{element_type<std::uint8_t>(), element_type<int>(), element_type<float>(),
                                       element_type<double>(), element_type<Kokkos::complex<float>>()};
  in_both_styles([&] {
    for (int i = 0; i < 40; ++i) expect_serial_axis_sum(dice, dice.one_of(types), dice.shape(dice.number(2, 5)));
    for (int i = 0; i < 8; ++i)
      expect_serial_axis_sum(dice, dice.one_of(types), dice.one_of<Dims>({{3, 9000}, {2500, 11, 3}}));
  });
}

TEST(AxisSums, KeepTheOtherAxesCutsAndNames) {
  const auto a = ones<float, 3>({4, 5, 6}, partitioned(plane())).with_names({"a", "b", "c"});
  const Array<float, 1> profile = sum(a, "a", -1);
  EXPECT_EQ(profile.sharding().spec(), P("y"));
  EXPECT_EQ(profile.names(), AxisNames{"b"});
  EXPECT_EQ(values_of(profile), std::vector<float>(5, 24));
  EXPECT_ERROR(sum(a, 0, -3), "sum: axis 0 is given twice");
}

TEST(ExactSum, KeepsWhatCancellationWouldLose) {
  std::vector<double> values;
  for (int i = 0; i < 25; ++i) values.insert(values.end(), {1e16, 1, -1e16, 1});
  in_both_styles([&] { EXPECT_EQ(exact_sum(vector_of(values)), 50); });
}

TEST(ExactSum, IsExactOverTheWholeRangeOfDoubles) {
  Dice dice;
  in_both_styles([&] {
    for (const int spread : {20, 200, 1020}) {
      // Pairs that cancel, in random places, and a remainder that must come through whole.
      const double remainder = std::ldexp(1 + 0x1p-52, -spread);
      std::vector<double> terms{remainder};
      for (int i = 0; i < 4000; ++i) {
        const double x = std::ldexp(dice.number(1, 1 << 30) / 7e8, dice.number(-spread - 50, spread));
        terms.insert(terms.end(), {x, -x});
      }
      std::vector<double> shuffled;
      for (const int i : dice.permutation(8001)) shuffled.push_back(terms[static_cast<std::size_t>(i)]);
      EXPECT_EQ(exact_sum(from_values<double, 2>({63, 127}, partitioned(plane()), shuffled, Ghosts(1))), remainder);
    }
  });
}

TEST(ExactSum, EqualsIntegerArithmeticRoundedOnce) {
  Dice dice;
  in_both_styles([&] {
    std::vector<double> values;
    __int128_t total = 0;
    for (int i = 0; i < 5000; ++i) {
      const __int128_t term = (__int128_t{dice.number(-(1 << 26), 1 << 26)} * dice.number(1, 1 << 26)) *
                              (__int128_t{1} << dice.number(0, 50));
      total += term;
      values.push_back(std::ldexp(static_cast<double>(term), -70));
    }
    EXPECT_EQ(exact_sum(vector_of(values)), std::ldexp(static_cast<double>(total), -70));
  });
}

TEST(ExactSum, RoundsToNearestEvenOnce) {
  constexpr double largest = std::numeric_limits<double>::max();
  EXPECT_EQ(exact_sum(vector_of<double>({1, 0x1p-53})), 1);
  EXPECT_EQ(exact_sum(vector_of<double>({1, 0x1p-53, 0x1p-1074})), 1 + 0x1p-52);
  EXPECT_EQ(exact_sum(vector_of<double>({-1 - 0x1p-52, -0x1p-53})), -1 - 0x1p-51);
  EXPECT_EQ(exact_sum(vector_of<float>({1, 0x1p-24F, 0x1p-100F})), 1 + 0x1p-23F);
  EXPECT_EQ(exact_sum(vector_of<double>({0x1p-1074, 0x1p-1074, 0x1p-1074})), 0x3p-1074);
  EXPECT_EQ(exact_sum(vector_of<double>({largest, largest, -largest})), largest);
  EXPECT_EQ(exact_sum(vector_of<double>({largest, largest})), infinity);
  EXPECT_EQ(exact_sum(vector_of<double>({largest, -infinity})), -infinity);
  EXPECT_TRUE(std::isnan(exact_sum(vector_of<double>({infinity, -infinity}))));
}

TEST(Histogram, BinsAsNumpyDoes) {
  in_both_styles([] {
    const std::vector<double> values{-0.1, 0, 0.25, 0.3, 0.75, 1, 1.1, not_a_number, infinity};
    const auto a = from_values<double, 1>({9}, {plane(), P("y")}, values);
    EXPECT_EQ(histogram(a, Bins(4, 0, 1)), (std::vector<double>{1, 2, 0, 2}));
    EXPECT_EQ(histogram(a, Bins({-1, 0, 0.001, 0.3, 50}), arange<int, 1>({9}, a.sharding())),
              (std::vector<double>{0, 1, 2, 18}));
    EXPECT_EQ(histogram(arange<int, 2>({300, 100}, partitioned(plane())), Bins(10, 0, 30000)),
              std::vector<double>(10, 3000));
  });
  EXPECT_ERROR(Bins(0, 0, 1), "1 to 16777216 bins");
  EXPECT_ERROR(Bins(3, 1, 1), "finite and rise");
}

// The counts are NumPy 2.4's.
TEST(Histogram, HasEqualBinsInThePrecisionOfItsValues) {
  std::vector<float> values(100, 0.1F);
  for (std::size_t i = 0; i < 10; ++i) values[i] = static_cast<float>(i) / 100;
  const auto a = vector_of(values);
  EXPECT_EQ(histogram(a, Bins(4, 0, 0.1)), (std::vector<double>{3, 2, 3, 92}));
  EXPECT_EQ(histogram(a, Bins(4, 0, 0.1), full<int, 1>({100}, a.sharding(), 2)), (std::vector<double>{6, 4, 6, 184}));
  EXPECT_EQ(histogram(a, Bins({0, 0.025, 0.05, 0.075, 0.1})), (std::vector<double>{3, 2, 3, 2}));
  EXPECT_EQ(histogram(vector_of<float>({0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F, 0.7F}), Bins(6, 0.1, 0.7)),
            (std::vector<double>{1, 1, 1, 1, 1, 2}));
}

TEST(Histogram, TakesBinsThatFloatsCannotSpanOrResolve) {
  const auto a = vector_of<float>({-1, 1, 1, 2});
  EXPECT_EQ(histogram(a, Bins(2, -1e300, 1e300)), (std::vector<double>{1, 3}));
  EXPECT_EQ(histogram(a, Bins(2, 1, 1 + 1e-12)), (std::vector<double>{0, 2}));
}

}  // namespace kshard::test
