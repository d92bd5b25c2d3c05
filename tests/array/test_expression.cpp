#include "array/host_array.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

template <class E>
using TypeOf = typename E::value_type;

template <class T>
const Array<T, 1>& of();

using Complex64 = Kokkos::complex<float>;

// NumPy 2's types.
static_assert(std::is_same_v<TypeOf<decltype(2.0 * of<float>())>, float>);
static_assert(std::is_same_v<TypeOf<decltype(0.5 * of<int>())>, double>);
static_assert(std::is_same_v<TypeOf<decltype(of<int>() / of<int>())>, double>);
static_assert(std::is_same_v<TypeOf<decltype(of<std::int8_t>() + 1)>, std::int8_t>);
static_assert(std::is_same_v<TypeOf<decltype(of<std::int8_t>() + of<std::uint8_t>())>, std::int16_t>);
static_assert(std::is_same_v<TypeOf<decltype(of<Index>() + of<std::uint64_t>())>, double>);
static_assert(std::is_same_v<TypeOf<decltype(of<int>() * of<float>())>, double>);
static_assert(std::is_same_v<TypeOf<decltype(of<const Complex64>() * of<double>())>, Kokkos::complex<double>>);
static_assert(std::is_same_v<TypeOf<decltype(abs(of<Complex64>()))>, float>);
static_assert(std::is_same_v<TypeOf<decltype((of<float>() < 1) * of<bool>())>, bool>);
static_assert(!std::is_assignable_v<Array<int, 1>, Array<int, 1>> && !std::is_convertible_v<double, Axis>);

namespace program {

template <class T, int Rank>
int operator+(const Array<T, Rank>& /*a*/, const Array<T, Rank>& /*b*/) {
  return 0;
}

static_assert(std::is_same_v<decltype(std::declval<Array<int, 1>&>() + Array<int, 1>()), int>, "its own comes first");

}  // namespace program

}  // namespace

TEST(Expression, EqualsTheSerialOneOnAnySharding) {
  Dice dice;
  in_both_styles([&] {
    for (int round = 0; round < 10; ++round) {
      const Dims shape = dice.shape(3);
      const Array<double, 3> a(random_array(dice, {plane(), line()}, element_type<double>(), shape));
      write_cells(a, owned(a, numbered(shape)));
      const auto b = arange<int, 3>({1, 1, shape[2]}, replicated(a.mesh()));
      a = 3 * a - where(b > 2, b, -1) * 2;
      a += b;
      const auto expected = [&](const Dims& i) { return 3 * flat(i, shape) - (i[2] > 2 ? i[2] : -1) * 2 + i[2]; };
      EXPECT_TRUE(has_cells(a, owned(a, expected)));
      Index total = 0;
      for_each_index(whole_of(shape), [&](const Dims& i) { total += expected(i) * i[2]; });
      EXPECT_EQ(sum(a * b), total);
      const int axis = dice.number(0, 2);
      EXPECT_EQ(values_of(sum(a * b, axis)), values_of(sum(evaluate(a * b), axis)));
      EXPECT_TRUE(
          allclose(mean(a > b, axis, keepdims), 1 - mean(evaluate(a <= b), axis, keepdims), {1e-14, 1e-14, true}));
    }
  });
}

TEST(Expression, RunsAsOneKernelWithoutTemporaries) {
  const auto a = ones<double, 2>({14, 14}, partitioned(plane()));
  const auto c = zeros_like(a);
  const KokkosEvents events = kokkos_events_of([&] { c = a + 2.0 * a * exp(-c); });
  EXPECT_EQ(events.kernels.size(), 1);
  EXPECT_EQ(events.allocated_bytes, 0);
  EXPECT_EQ(min(c), 3);
}

TEST(Expression, IsWrittenIntoAnArrayThatExistsAndOtherwiseIntoANewOne) {
  const auto a = arange<double, 1>({4}, partitioned(line())).with_names({"t"});
  Array<double, 1> fresh = a * a;
  const Array<double, 1> same = fresh;
  fresh = fresh - a;
  fresh /= 2;
  EXPECT_EQ(values_of(same), (std::vector<double>{0, 0, 1, 3}));
  EXPECT_EQ(fresh.names(), a.names());
  Array<float, 1> later;
  later = -a + 1;
  later *= later;
  later -= 1;
  EXPECT_EQ(values_of(later), (std::vector<float>{0, -1, 0, 3}));
  const auto longer = zeros<double, 1>({5}, partitioned(line()));
  EXPECT_ERROR(fresh = longer + 1, "shapes (4) and (5) differ");
  EXPECT_ERROR(evaluate(zeros<std::uint8_t, 1>({1}, partitioned(line())) + 300), "uint8 cannot hold 300");
}

TEST(Expression, GoesIntoOtherCallsAndIsBroadcastByName) {
  const Array x = arange<double, 1>({3}, replicated(line())).with_names({"x"}) * 2;
  EXPECT_EQ(argmin(abs(x - 2.5)), 1);
  EXPECT_EQ(to_text(cumsum(x + 1)), "[1. 4. 9.]");
  auto u = zeros<double, 2>({3, 2}, partitioned(line())).with_names({"x", "y"});
  u = x / 2;
  const Array<bool, 2> mask = u > 0;
  mask &= u < 2;
  mask |= isinf(1 / u);
  EXPECT_EQ(values_of(sum(mask * 3, "y")), (std::vector<Index>{6, 6, 0}));
}

TEST(Expression, HasTheFunctionsOfTheStandardLibrary) {
  const double x = 0.37;
  const auto a = full<double, 1>({1}, partitioned(line()), x);
  const auto expect = [](auto&& expression, double wanted) {
    EXPECT_NEAR(sum(std::forward<decltype(expression)>(expression)), wanted, 1e-14);
  };
  expect(sin(a) + 2 * cos(a) + 3 * tan(a) + 4 * asin(a) + 5 * acos(a) + 6 * atan(a),
         std::sin(x) + 2 * std::cos(x) + 3 * std::tan(x) + 4 * std::asin(x) + 5 * std::acos(x) + 6 * std::atan(x));
  expect(sinh(a) + 2 * cosh(a) + 3 * tanh(a) + 4 * erf(a) + 5 * cbrt(a) + 6 * expm1(a),
         std::sinh(x) + 2 * std::cosh(x) + 3 * std::tanh(x) + 4 * std::erf(x) + 5 * std::cbrt(x) + 6 * std::expm1(x));
  expect(log(a) + 2 * log2(a) + 3 * log10(a) + 4 * log1p(a) + 5 * pow(a, 1.5) + 6 * atan2(a, 2) + hypot(1, a),
         std::log(x) + 2 * std::log2(x) + 3 * std::log10(x) + 4 * std::log1p(x) + 5 * std::pow(x, 1.5) +
             6 * std::atan2(x, 2) + std::hypot(1, x));
  expect(floor(-a) + 2 * ceil(a) + 4 * rint(a + 2) + 8 * sign(-a) + clip(a, 0.5, 1) + square(a), 1.5 + x * x);
}

TEST(Expression, ComparesAndCombinesMasks) {
  const auto a = from_values<float, 1>({4}, partitioned(line()), {-1, NAN, 2, HUGE_VALF});
  EXPECT_EQ(values_of(evaluate(((a >= 2) & isfinite(a)) | isnan(a))), (std::vector{false, true, true, false}));
  EXPECT_EQ(values_of(evaluate(~(a <= -1) ^ !(a != 2))), (std::vector{false, true, false, true}));
  EXPECT_EQ(sum(a > 0), 2);
  EXPECT_EQ(mean(a == 2), 0.25);
  EXPECT_TRUE(any(a < 0));
  EXPECT_FALSE(all(a < 0));
  EXPECT_TRUE(std::isnan(max(minimum(a, 0))));
  EXPECT_EQ(min(astype<int>(where(isfinite(a), a, 7) * 1.6)), -1);
  EXPECT_ERROR(max(zeros<int, 1>({0}, partitioned(line())) > 1), "max: shape (0) has no elements");
}

TEST(Expression, ComparesIntegersByTheirValues) {
  const Sharding s = partitioned(line());
  EXPECT_TRUE(all(full<std::uint8_t, 1>({2}, s, 200) > -1));
  EXPECT_TRUE(all(full<std::uint8_t, 1>({2}, s, 44) != 300));
  EXPECT_TRUE(all(full<std::uint64_t, 1>({2}, s, (1ULL << 60U) + 1) > full<Index, 1>({2}, s, Index{1} << 60)));
  EXPECT_EQ(max(full<std::uint8_t, 1>({2}, s, 200) / 1000), 0.2);
}

TEST(Expression, TakesComplexNumbersAndAxes) {
  const auto z = from_values<Complex64, 2>({2, 1}, partitioned(plane()), {{3, 4}, {0, -1}});
  EXPECT_EQ(values_of(sum(z * conj(z) / 2 + Complex64(0, 1), 0)), std::vector{Complex64(13, 2)});
  EXPECT_EQ(values_of(max(abs(z) + real(z) - imag(z), 1)), (std::vector<float>{4, 2}));
  EXPECT_LT(max(abs(exp(log(z)) - sqrt(z) * sqrt(z))), 1e-5);
}

}  // namespace kshard::test
