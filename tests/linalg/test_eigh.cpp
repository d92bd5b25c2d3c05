#include "linalg/dense.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

/// Its largest eigenvalues come in pairs that agree to many digits.
Dense wilkinson(Index n) {
  return Dense::of(n, n, [&](Index i, Index j) {
    return i == j ? std::abs(static_cast<double>(2 * i - n + 1)) / static_cast<double>(n)
                  : (std::abs(i - j) == 1 ? 2.0 / static_cast<double>(n) : 0);
  });
}

/// The lower triangle, with NaN above it. It is replicated where the build cannot solve a cut matrix, and sometimes
/// else.
AnyArray spread_lower(Dice& dice, Trial& trial, const Dense& a) {
  const Dense lower = Dense::of(a.rows, a.rows, [&](Index i, Index j) { return j > i ? std::nan("") : a(i, j); });
  const Sharding cut = trial.sharding({a.rows, a.rows});
  return trial.spread(lower, KSHARD_ELPA == 0 || dice.one_in(4) ? replicated(cut.mesh()) : cut, dice.widths(2, 1));
}

/// Some are too small to cut.
Index any_size(Dice& dice) { return dice.one_in(4) ? dice.one_of<Index>({0, 1, 2, 9}) : dice.number(33, 50); }

EighOptions any_options(Dice& dice, Index n) {
  const Index begin = dice.number(0, static_cast<int>(n));
  return {dice.one_in(2) ? whole : Range(begin, dice.number(static_cast<int>(begin), static_cast<int>(n))),
          dice.one_in(2) ? FactorOptions() : any_layout(dice)};
}

std::vector<double> part_of(const std::vector<double>& values, const Range& range) {
  return {values.begin() + range.begin.value_or(0), values.begin() + range.end.value_or(values.size())};
}

}  // namespace

TEST(Eigh, HasSmallResidualsOnLapacksKindsOfMatrix) {
  Dice dice;
  int turn = world_size();
  for_erased_trials(dice, 7, [&](Trial& trial) {
    const int kind = turn++ % (spectrum_kinds + 1);
    const Index n = any_size(dice);
    std::vector<double> expected = spectrum(kind % spectrum_kinds, n, trial.epsilon());
    for (double& value : expected) value *= dice.one_in(3) ? -1 : 1;
    std::sort(expected.begin(), expected.end());
    const Dense matrix = kind == spectrum_kinds ? trial.rounded(wilkinson(n)) : trial.with_eigenvalues(expected);
    const int exponent = dice.one_in(3) ? dice.one_of(trial.near_the_ends()) : dice.one_of<int>({0, -16, -70, 70});
    const AnyArray a = spread_lower(dice, trial, times_two_to(exponent, matrix));
    const EighOptions options = any_options(dice, n);
    SCOPED_TRACE(to_string(a) + " of kind " + std::to_string(kind) + " times 2^" + std::to_string(exponent) + " with " +
                 to_string(options));

    const auto [values, vectors] = detail::eigh(a, std::nullopt, true, options);
    const std::vector<double> w = collect_reals(values, -exponent);
    const Dense v = collect(vectors);
    const double scale = one_norm(matrix) * std::sqrt(n);
    EXPECT_TRUE(std::is_sorted(w.begin(), w.end()) && values.box().shape() == values.shape());
    EXPECT_TRUE(v.columns < n || vectors.box() == a.box());
    EXPECT_TRUE(trial.is_negligible(matrix * v - v * diagonal_matrix(w), scale));
    EXPECT_TRUE(trial.is_negligible(adjoint(v) * v - Dense::identity(v.columns), static_cast<double>(n)));
    const std::vector<double> alone = collect_reals(detail::eigh(a, std::nullopt, false, options).first, -exponent);
    EXPECT_TRUE(trial.is_negligible(diagonal_matrix(alone) - diagonal_matrix(w), scale));
    if (kind == spectrum_kinds) return;
    EXPECT_TRUE(trial.is_negligible(diagonal_matrix(part_of(expected, options.subset)) - diagonal_matrix(w), scale));
  });
}

TEST(Eigh, TakesMatricesWhoseReductionUnderflows) {
  Dice dice;
  const std::vector<Mesh> meshes{plane()};
  const auto expect_pairs = [&](Index n, const std::function<double(Index)>& at_distance) {
    for (const ElementType& type : {element_type<double>(), element_type<Kokkos::complex<double>>()}) {
      Trial trial(dice, meshes, type);
      const Dense matrix = Dense::of(n, n, [&](Index i, Index j) { return at_distance(std::abs(i - j)); });
      const AnyArray a = trial.spread(matrix, KSHARD_ELPA != 0 ? partitioned(plane()) : replicated(plane()));
      const auto [values, vectors] = detail::eigh(a, std::nullopt, true, {});
      const Dense v = collect(vectors);
      EXPECT_TRUE(
          trial.is_negligible(matrix * v - v * diagonal_matrix(collect_reals(values)), one_norm(matrix) * std::sqrt(n)))
          << to_string(a);
      EXPECT_TRUE(trial.is_negligible(adjoint(v) * v - Dense::identity(n), static_cast<double>(n))) << to_string(a);
    }
  };
  for (const Index n : {33, 64, 90}) expect_pairs(n, [](Index) { return 1; });
  expect_pairs(40, [](Index distance) {
    return distance < 2 ? 2.0 - static_cast<double>(distance) : (distance == 2 ? 1e-160 : 0);
  });
  expect_pairs(40, [](Index distance) { return std::exp(-92.0 * static_cast<double>(distance * distance)); });
}

TEST(Eigh, SolvesTheGeneralisedProblem) {
  Dice dice;
  for_erased_trials(dice, 2, [&](Trial& trial) {
    const Index n = any_size(dice);
    const Dense noise = trial.uniform(n, n);
    const Dense a = noise + adjoint(noise);
    const Dense b = trial.positive_definite(n, 10);
    const int exponent = dice.one_in(2) ? dice.one_of(trial.near_the_ends()) / 2 * 2 - 4 : 0;
    const auto [values, vectors] =
        detail::eigh(spread_lower(dice, trial, times_two_to(exponent, a)),
                     spread_lower(dice, trial, times_two_to(exponent, b)), true, any_options(dice, n));
    const Dense v = times_two_to(exponent / 2, collect(vectors));
    EXPECT_TRUE(
        trial.is_negligible(a * v - b * v * diagonal_matrix(collect_reals(values)), 10 * one_norm(a) * one_norm(v)));
    EXPECT_TRUE(trial.is_negligible(adjoint(v) * b * v - Dense::identity(v.columns), 10 * std::sqrt(n)));
  });
}

TEST(Eigh, GivesTheSameVectorsHoweverTheMatrixIsCut) {
  if (KSHARD_ELPA == 0) GTEST_SKIP();
  const auto a = random::normal<Kokkos::complex<double>, 2>(random::key(0), {70, 70}, partitioned(plane()));
  const auto [w, v] = eigh(a.with_names({"site", "other"}), {Range(-3, none)});
  const auto whole = eigh(reshard(a, replicated(a.mesh())));
  EXPECT_EQ(v.names(), (AxisNames{"site", ""}));
  EXPECT_TRUE(allclose(w, slice(whole.values, Range(67, 70))));
  EXPECT_TRUE(allclose(v, reshard(slice(whole.vectors, kshard::whole, Range(67, 70)), v.sharding())));
}

TEST(Eigh, NoRankHoldsAWholeCutMatrix) {
  NEED_SEVERAL_RANKS();
  const auto a = random::normal<double, 2>(random::key(0), {100, 100}, partitioned(plane()));
  if (KSHARD_ELPA == 0) {
    EXPECT_ERROR(eigh(a), "eigh: this matrix needs ELPA", "replicated(mesh)");
    EXPECT_ERROR(svd(a), "svd: this matrix needs ELPA");
    return;
  }
  const std::vector<std::string> regions = kokkos_events_of([&] { eigh(a); }).regions;
  EXPECT_EQ(std::count(regions.begin(), regions.end(), "kshard::elpa"), 1);
  EXPECT_EQ(std::count(regions.begin(), regions.end(), "kshard::heevd"), 0);
}

TEST(Eigh, TakesTwoStagesForAFewPairsOfALargeMatrix) {
  NEED_RANKS(2);
  if (KSHARD_ELPA == 0) GTEST_SKIP();
  const auto noise = random::normal<double, 2>(random::key(0), {1030, 1030}, partitioned(plane()));
  const Array<double, 2> a = noise + reshard(transpose(noise), noise.sharding());
  const auto [w, v] = eigh(a, {Range(0, 5)});
  EXPECT_LT(norm(evaluate(matmul(a, v, v.sharding()) - v * expand_dims(w, 0))), 1e-11);
  EXPECT_NEAR(norm(v), std::sqrt(5), 1e-13);
  EXPECT_TRUE(allclose(eigvalsh(a, {Range(0, 5)}), w));
}

TEST(Eigh, NamesWhatIsWrong) {
  const auto a = identity<double>(40, KSHARD_ELPA != 0 ? partitioned(plane()) : replicated(plane()));
  const auto spoiled = a.clone();
  set_element(spoiled, {7, 3}, std::nan(""));
  EXPECT_ERROR(eigh(spoiled), "eigh: the matrix is not finite at (7, 3)");
  EXPECT_ERROR(eigvalsh(a, zeros_like(a)), "eigvalsh, for b: the matrix is not positive definite");
  EXPECT_ERROR(eigh(slice(a, Range(1, none))), "eigh: the matrix must be square");
  EXPECT_ERROR(eigh(a, identity<double>(3, a.sharding())), "eigh: shapes (40, 40) and (3, 3) differ");
  EXPECT_ERROR(eigh(a, {Range(0, 41)}), "eigh: the subset 0:41 is not a run of the 40 eigenvalues");
  EXPECT_ERROR(eigh(full<double, 2>(a.shape(), a.sharding(), 1e308)), "eigh: the result overflows");
}

}  // namespace kshard::test
