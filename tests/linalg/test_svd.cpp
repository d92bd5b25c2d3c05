#include "linalg/dense.hpp"

namespace kshard::test {
namespace {

struct Case {
  Dense matrix;
  std::vector<double> values;  // if they are known
  int exponent;
  AnyArray array;
  FactorOptions layout;
};

/// LAPACK's spectra, and then matrices that are hard for an iteration without pivoting: graded columns, graded rows,
/// ones, and Kahan's.
constexpr int matrix_kinds = spectrum_kinds + 4;

Case any_case(Dice& dice, Trial& trial, int kind) {
  const auto n = dice.one_of<Index>({0, 1, 2, 7, 20, KSHARD_ELPA != 0 ? 37 : 31});
  Dims shape{n * dice.one_of<Index>({1, 1, 1, 2, n < 10 ? Index{4} * world_size() : 1}) + (dice.one_in(3) ? 3 : 0), n};
  if (dice.one_in(3)) std::swap(shape[0], shape[1]);
  std::vector<double> values = kind < spectrum_kinds ? spectrum(kind, n, trial.epsilon()) : std::vector<double>();
  const Dense noise = trial.uniform(shape[0], shape[1]);
  const auto element = [&](Index i, Index j) {
    const auto graded = [&](Index at, Index extent) {
      return std::pow(trial.epsilon(), 1 - static_cast<double>(at + 1) / static_cast<double>(extent));
    };
    const Complex kinds[] = {graded(j, shape[1]) * noise(i, j), graded(i, shape[0]) * noise(i, j), 1,
                             std::pow(0.7, i) * (i == j ? 1 : -0.71 * static_cast<double>(j > i))};
    return kinds[kind - spectrum_kinds] / 16.0;
  };
  const Dense matrix = kind < spectrum_kinds ? trial.with_singular_values(shape[0], shape[1], values)
                                             : trial.rounded(Dense::of(shape[0], shape[1], element));
  const int exponent = dice.one_in(3) ? dice.one_of(trial.near_the_ends()) : 0;
  const AnyArray array = trial.spread(times_two_to(exponent, matrix));
  return {matrix, std::move(values), exponent, array, dice.one_in(2) ? FactorOptions() : any_layout(dice)};
}

void for_cases(const std::function<void(Trial&, const Case&)>& f) {
  Dice dice;
  int turn = world_size();
  for_erased_trials(dice, 5, [&](Trial& trial) {
    const int kind = (turn + turn / matrix_kinds) % matrix_kinds;
    ++turn;
    const Case given = any_case(dice, trial, kind);
    SCOPED_TRACE(to_string(given.array) + " of kind " + std::to_string(kind) + " times 2^" +
                 std::to_string(given.exponent) + " in " + to_string(given.layout));
    f(trial, given);
  });
}

double scale_of(const Dense& a) { return one_norm(a) * std::sqrt(std::max(a.rows, a.columns)); }

void expect_triplets(const Trial& trial, const detail::AnySvd& svd, const Dense& matrix, int exponent = 0) {
  const std::vector<double> s = collect_reals(svd.s, -exponent);
  const Dense u = collect(svd.u);
  const Dense vh = collect(svd.vh);
  EXPECT_TRUE(std::is_sorted(s.rbegin(), s.rend()) && (s.empty() || s.back() >= 0));
  EXPECT_TRUE(trial.is_negligible(u * diagonal_matrix(s) * vh - matrix, scale_of(matrix)));
  EXPECT_TRUE(trial.is_orthonormal(u));
  EXPECT_TRUE(trial.is_orthonormal(adjoint(vh)));
}

}  // namespace

TEST(Svd, HasSmallResidualsOnHardMatrices) {
  for_cases([](Trial& trial, const Case& given) {
    const detail::AnySvd svd = detail::svd(given.array, true, given.layout);
    expect_triplets(trial, svd, given.matrix, given.exponent);
    EXPECT_TRUE((given.matrix.rows >= given.matrix.columns ? svd.u : svd.vh).box() == given.array.box());
    const Dense alone =
        diagonal_matrix(collect_reals(detail::svd(given.array, false, given.layout).s, -given.exponent));
    const std::vector<double> expected = given.values.empty() ? collect_reals(svd.s, -given.exponent) : given.values;
    EXPECT_TRUE(trial.is_negligible(alone - diagonal_matrix(expected), scale_of(given.matrix)));
  });
}

TEST(Polar, IsOrthonormalEvenForASingularMatrix) {
  for_cases([](Trial& trial, const Case& given) {
    const auto [found_u, found_p] = detail::polar(given.array, given.layout);
    const Dense u = collect(found_u);
    const Dense p = times_two_to(-given.exponent, collect(found_p));
    EXPECT_TRUE(found_u.box() == given.array.box() && p == adjoint(p));
    EXPECT_TRUE(trial.is_negligible(u * p - given.matrix, scale_of(given.matrix)));
    EXPECT_TRUE(trial.is_orthonormal(u.rows >= u.columns ? u : adjoint(u)));
    if (given.values.empty()) return;
    // The trace is the sum of the singular values only if no eigenvalue is negative.
    Dense excess(1, 1);
    for (Index i = 0; i < p.rows; ++i) excess(0, 0) += p(i, i);
    for (const double value : given.values) excess(0, 0) -= value;
    EXPECT_TRUE(trial.is_negligible(excess, scale_of(given.matrix)));
  });
}

TEST(Svd, GivesTheSameVectorsHoweverTheMatrixIsCut) {
  const auto a = random::normal<Kokkos::complex<double>, 2>(random::key(0), {25, 20}, partitioned(plane()));
  const auto [u, s, vh] = svd(a);
  const auto whole = svd(reshard(a, replicated(a.mesh())));
  EXPECT_TRUE(allclose(svdvals(a), whole.s));
  EXPECT_TRUE(allclose(u, reshard(whole.u, u.sharding())) && allclose(vh, reshard(whole.vh, vh.sharding())));
  EXPECT_TRUE(allclose(polar(a).u, matmul(u, vh, a.sharding())));
}

TEST(RandomizedSvd, IsExactForAMatrixOfLowRank) {
  Dice dice;
  for_erased_trials(dice, 1, [&](Trial& trial) {
    const Dims shape{dice.one_of<Index>({5, 31, 200}), dice.one_of<Index>({5, 31})};
    std::vector<double> values(static_cast<std::size_t>(std::min(shape[0], shape[1])));
    const Index rank = dice.number(0, 5);
    for (Index i = 0; i < rank; ++i) values[static_cast<std::size_t>(i)] = std::pow(0.1, i);
    const Dense matrix = trial.with_singular_values(shape[0], shape[1], values);
    const int exponent = dice.one_in(2) ? dice.one_of(trial.near_the_ends()) : 0;
    const Index k = dice.number(static_cast<int>(rank), 5);
    const detail::AnySvd svd = detail::randomized_svd(trial.spread(times_two_to(exponent, matrix)), k, random::key(0),
                                                      {dice.number(2, 10), dice.number(0, 2)});
    EXPECT_EQ(svd.s.shape()[0], k);
    expect_triplets(trial, svd, matrix, exponent);
  });
}

TEST(RandomizedSvd, FindsTheLargestOfAFallingSpectrumFromAnOperatorToo) {
  Dice dice;
  const std::vector<Mesh> meshes{plane()};
  Trial trial(dice, meshes, element_type<double>());
  const Array<double, 2> a(trial.spread(trial.conditioned(60, 30, 1e4)));
  const auto exact = svd(a);
  const auto found = randomized_svd(a, 3, random::key(1));
  EXPECT_TRUE(allclose(found.s, slice(exact.s, Range(0, 3))));
  EXPECT_TRUE(allclose(found.u, reshard(slice(exact.u, whole, Range(0, 3)), found.u.sharding())));

  const auto apply = [&](const Array<double, 3>& out, const Array<double, 2>& in) {
    reshape_into(out, matmul(a, reshape<1>(in, {30})));
  };
  const auto back = [&](const Array<double, 2>& in, const Array<double, 3>& out) {
    reshape_into(in, matmul(reshape<1>(out, {60}), a));
  };
  const auto of_fields = randomized_svd(apply, back, zeros<double, 3>({3, 4, 5}, partitioned(plane()), Ghosts(1)),
                                        zeros<double, 2>({6, 5}, partitioned(line())), 3, random::key(1));
  EXPECT_TRUE(allclose(reshard(of_fields.vh, found.vh.sharding()), found.vh));
  EXPECT_TRUE(allclose(reshard(of_fields.u, found.u.sharding()), found.u));
}

TEST(Svd, NamesWhatIsWrong) {
  const auto a = ones<float, 2>({9, 4}, partitioned(plane()));
  EXPECT_ERROR(randomized_svd(a, 5, random::key(0)), "a matrix of shape (9, 4) has not 5 singular values");
  EXPECT_ERROR(randomized_svd(a, 1, random::key(0), {-1}), "may be negative");
  EXPECT_ERROR(svd(evaluate(a * 3e38F)), "svd: the result overflows");
  set_element(a, {8, 2}, HUGE_VALF);
  EXPECT_ERROR(svd(a), "svd: the matrix is not finite at (8, 2)");
  EXPECT_ERROR(polar(a), "polar: the matrix is not finite at (8, 2)");
  EXPECT_ERROR(randomized_svd(a, 1, random::key(0)), "randomized_svd: the matrix is not finite at (8, 2)");
}

}  // namespace kshard::test
