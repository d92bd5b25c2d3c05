#include "array/host_array.hpp"
#include "core/dispatch.hpp"

namespace kshard::test {
namespace {

template <class T, int Rank>
testing::AssertionResult matches(const std::string& name, const Array<T, Rank>& array, double tolerance = 0) {
  static const Reference reference("numpy.txt");
  const std::vector<double> wanted = reference.rows(name).at(0);
  const auto whole = all_gather(array);
  const auto* const found = reinterpret_cast<const detail::RealOf<T>*>(whole.data());
  if (whole.size() * (detail::is_complex<T> ? 2 : 1) != wanted.size()) return testing::AssertionFailure() << array;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto value = static_cast<double>(found[i]);
    if (!(std::fabs(value - wanted[i]) <= tolerance * std::fabs(wanted[i]))) {
      return testing::AssertionFailure() << "number " << i << " is " << value << ", not " << wanted[i];
    }
  }
  return testing::AssertionSuccess();
}

Array<double, 3> numpys_array() {
  const HostArray whole({60}, [](const Dims& i) { return static_cast<double>((i[0] * 37 + 11) % 23) - 9.5; });
  return from_values<double, 3>({3, 4, 5}, {plane(), P("x", "y")}, whole.values, Ghosts(1));
}

ElementType type_named(const std::string& name) {
  for (int scalar = 1;; ++scalar) {
    const ElementType type = detail::dispatch(static_cast<Scalar>(scalar),
                                              [](auto tag) { return element_type<typename decltype(tag)::Type>(); });
    if (to_string(type) == name) return type;
  }
}

}  // namespace

TEST(NumPy, HasTheSameValues) {
  const auto a = numpys_array();
  EXPECT_TRUE(matches("expression",
                      evaluate(a + 2 * a * exp(-abs(a)) - where(a > 0, sqrt(abs(a)), square(maximum(a, -3)))), 1e-14));
  EXPECT_TRUE(matches("prod", prod(a, 1)));
  EXPECT_TRUE(matches("argmax", argmax(a, 0)));
  EXPECT_TRUE(matches("cumsum", cumsum(a, 1)));
  EXPECT_TRUE(matches("cumprod", cumprod(a, 2)));
  EXPECT_TRUE(matches("sort", sort(a, 1)));
  EXPECT_TRUE(matches("argsort", argsort(reshape<1>(a, {automatic}))));
  EXPECT_TRUE(
      matches("quantile", from_values<double, 1>({5}, replicated(line()), quantile(a, {0, 0.1, 0.5, 0.77, 1})), 1e-14));
  EXPECT_TRUE(matches("quantile_along", quantile(a, 0.3, 2), 1e-14));
  EXPECT_TRUE(matches("take", take(a, from_values<int, 1>({5}, partitioned(line()), {4, -1, 0, 2, 2}), 2)));
  EXPECT_TRUE(matches("compress", compress(a > 3, a)));
  EXPECT_TRUE(matches("concatenate", concatenate({a, slice(a, whole, Range(0, 1))}, 1)));
  const Ghosts widths = Ghosts::low_high({4, 0, 2}, {1, 0, 7});
  EXPECT_TRUE(matches("wrap", pad(a, widths, Boundary::periodic())));
  EXPECT_TRUE(matches("symmetric", pad(a, widths, Boundary::even())));
  EXPECT_TRUE(matches("edge", pad(a, widths, Boundary::nearest())));
  EXPECT_TRUE(matches("diff", diff(a, 0)));
  EXPECT_TRUE(matches("tril", tril(a, 1)));
  EXPECT_TRUE(matches("triu", triu(a, -2)));
}

TEST(Jax, HasTheSameComplexDrawsAndPermutations) {
  using Complex = Kokkos::complex<double>;
  const random::Key key = random::key(7);
  in_both_styles([&] {
    const auto z = random::normal<Complex, 2>(key, {3, 5}, partitioned(plane()), Ghosts(1));
    EXPECT_TRUE(matches("normal_c128", z, 1e-14));
    EXPECT_EQ(get_element(z, {1, 2}), random::normal_at<Complex>(key, 7));
    EXPECT_TRUE(
        matches("normal_c64", random::normal<Kokkos::complex<float>, 2>(key, {3, 5}, partitioned(plane())), 1e-6));
    EXPECT_TRUE(matches("permutation", random::permutation(key, 20, {plane(), P(axes("y", "x"))})));
    EXPECT_TRUE(
        matches("long_permutation", slice(random::permutation(key, 5000, partitioned(line())), Range(0, none, 50))));
    EXPECT_TRUE(matches("shuffled", random::permutation(key, numpys_array(), 1)));
  });
  EXPECT_EQ(random::permutation(key, 0, partitioned(line())).size(), 0);
  EXPECT_ERROR(random::permutation(key, -1, partitioned(line())), "permutation: the count is -1");
}

TEST(NumPy, PrintsTheSameText) {
  Dice dice;
  int cases = 0;
  for (const std::string& row : reference_lines("numpy.txt")) {
    std::istringstream in(row);
    if (read<std::string>(in) != "text") continue;
    const ElementType type = type_named(read<std::string>(in));
    Dims shape = Dims::filled(read<int>(in), 0);
    for (int d = 0; d < shape.rank(); ++d) shape[d] = read<Index>(in);
    const Index parts = detail::is_real(type) ? 1 : 2;
    std::vector<double> values(static_cast<std::size_t>(parts * shape.size()));
    for (double& value : values) value = std::stod(read<std::string>(in));
    std::string wanted;
    std::getline(in >> std::ws, wanted);
    std::replace(wanted.begin(), wanted.end(), '/', '\n');
    const AnyArray array = random_array(dice, {plane(), line()}, type, shape);
    write_values(array, values, parts);
    EXPECT_EQ(detail::to_text(array), wanted);
    ++cases;
  }
  EXPECT_EQ(cases, 20);
  EXPECT_EQ(to_text(arange<int, 1>({3}, partitioned(line()))), "[0 1 2]");
}

}  // namespace kshard::test
