#include "linalg/dense.hpp"

namespace kshard::test {
namespace {

/// Wide, square, a little tall, and so tall that each rank has a block for TSQR.
Dims any_shape(Dice& dice) {
  const auto n = dice.one_of<Index>({0, 1, 2, 5, 7, 19});
  const Dims tall{n * dice.one_of<Index>({1, 1, 2, 3, Index{4} * world_size()}) + dice.number(0, 3), n};
  return dice.one_in(3) ? Dims{tall[1], tall[0]} : tall;
}

FactorOptions usual_or_any_layout(Dice& dice) { return dice.one_in(2) ? FactorOptions() : any_layout(dice); }

const LstsqOptions of_full_rank{std::nullopt, true};

}  // namespace

TEST(Qr, IsOrthonormalAndHasSmallResiduals) {
  Dice dice;
  int trials = world_size();
  for_erased_trials(dice, 6, [&](Trial& trial) {
    const bool is_large = ++trials % 15 == 0;
    const Dims shape = is_large ? Dims{211, 67} : any_shape(dice);
    const std::vector<double> values = spectrum(trials % spectrum_kinds, std::min(shape[0], shape[1]), trial.epsilon());
    const Dense matrix = trial.with_singular_values(shape[0], shape[1], values);
    const AnyArray a = trial.spread(matrix);
    const FactorOptions layout = is_large ? FactorOptions() : usual_or_any_layout(dice);
    SCOPED_TRACE(to_string(a) + " in " + to_string(layout));
    const auto [found_q, found_r] = detail::qr(a, true, layout);
    const Dense q = collect(found_q);
    const Dense r = collect(found_r);
    EXPECT_TRUE(shape[0] < shape[1] || (found_q.box() == a.box() && found_r.box().shape() == found_r.shape()));
    EXPECT_TRUE(r == triangle_of(r, Triangle::upper));
    EXPECT_TRUE(trial.is_negligible(q * r - matrix, one_norm(matrix)));
    EXPECT_TRUE(trial.is_orthonormal(q));
    for (Index i = 0; i < r.rows; ++i) EXPECT_EQ(r(i, i), std::abs(r(i, i)));
    EXPECT_TRUE(collect(a) == matrix);
  });
}

TEST(Qr, KeepsALargeSquareCut) {
  NEED_RANKS(2);
  const auto a = random::normal<float, 2>(random::key(0), {1025, 1025}, partitioned(line()));
  const Array<float, 2> r = qr_r(a);
  EXPECT_TRUE(r.box() == a.box());
  EXPECT_TRUE(allclose(sum(r * r, 0), sum(a * a, 0)));
}

TEST(Qr, TakesSeveralPanelsOfReflectorsFromTheHost) {
  const ScopedPanelsOnHost tuning;
  Dice dice;
  for_trials(dice, 1, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const auto n = dice.one_of<Index>({33, 64, 70});
    const Dense matrix = trial.uniform(n * (world_size() <= 2 ? 4 * world_size() : 2), n);
    const Array<T, 2> a(trial.spread(matrix));
    const auto factors = qr(a);
    const Dense q = collect(factors.q);
    EXPECT_TRUE(trial.is_negligible(q * collect(factors.r) - matrix, one_norm(matrix)));
    EXPECT_TRUE(trial.is_orthonormal(q));
    const Dense sides = trial.rounded(matrix * trial.uniform(n, 3));
    EXPECT_TRUE(trial.solves(matrix, collect(lstsq(a, Array<T, 2>(trial.spread(sides)))), sides));
  });
}

TEST(Lstsq, GivesTheShortestOfTheNearestSolutions) {
  Dice dice;
  for_erased_trials(dice, 6, [&](Trial& trial) {
    const Dims shape = any_shape(dice);
    const Index full = std::min(shape[0], shape[1]);
    const Index rank = dice.one_in(2) ? full : dice.number(0, static_cast<int>(full));
    const Dense left = trial.conditioned(shape[0], rank, 1);
    const Dense right = trial.conditioned(shape[1], rank, 1);
    std::vector<double> values = spectrum(0, rank, 0);
    const Dense matrix = trial.rounded(left * diagonal_matrix(values) * adjoint(right));
    for (double& value : values) value = 1 / value;
    const Dense pseudoinverse = right * diagonal_matrix(values) * adjoint(left);

    const auto columns = dice.one_of<Index>({0, 1, 1, 9});
    const Dense sides = trial.uniform(shape[0], columns);
    const AnyArray a = trial.spread(matrix);
    const AnyArray b = trial.spread(sides, columns == 1 ? 1 : 2);
    const LstsqOptions options{std::nullopt, false, usual_or_any_layout(dice)};
    SCOPED_TRACE(to_string(a) + " of rank " + std::to_string(rank) + " in " + to_string(options));
    const auto cut = dice.one_in(2)
                         ? std::optional(trial.sharding(columns == 1 ? Dims{shape[1]} : Dims{shape[1], columns}))
                         : std::nullopt;
    const Dense x = collect(detail::lstsq(a, b, cut, options));
    EXPECT_TRUE(trial.is_negligible(x - pseudoinverse * sides, std::pow(one_norm(pseudoinverse), 2) * one_norm(sides)));
  });
}

TEST(Lstsq, LeavesAResidualOrthogonalToTheColumns) {
  Dice dice;
  for_erased_trials(dice, 2, [&](Trial& trial) {
    const Dims shape = any_shape(dice);
    const Dense matrix = trial.conditioned(shape[0], shape[1], 1 / std::sqrt(trial.epsilon()));
    const Dense sides = trial.uniform(shape[0], 2);
    const Dense x = collect(detail::lstsq(trial.spread(matrix), trial.spread(sides), std::nullopt, of_full_rank));
    EXPECT_TRUE(trial.is_negligible(adjoint(matrix) * (matrix * x - sides),
                                    one_norm(adjoint(matrix)) * (one_norm(matrix) * one_norm(x) + one_norm(sides))));
  });
}

TEST(Lstsq, DropsTheSingularValuesBelowACutoff) {
  const auto a = from_values<double, 2>({3, 2}, partitioned(plane()), {2, 0, 0, 1e-3, 0, 0});
  const auto b = ones<double, 1>({3}, partitioned(line()));
  EXPECT_TRUE(allclose(lstsq(a, b), from_values<double, 1>({2}, replicated(a.mesh()), {0.5, 1000})));
  EXPECT_TRUE(allclose(lstsq(a, b, LstsqOptions{1e-2}), from_values<double, 1>({2}, replicated(a.mesh()), {0.5, 0})));
  EXPECT_ERROR(lstsq(a, b, LstsqOptions{-1}), "lstsq: the cutoff is a fraction");
}

TEST(Lstsq, NamesTheDependentColumnIfAskedTo) {
  const auto a = arange<double, 2>({40, 4}, partitioned(plane()));
  const auto b = ones<double, 1>({40}, partitioned(line()));
  EXPECT_EQ(failing_pivot([&] { lstsq(a, b, of_full_rank); }), 2);
  EXPECT_EQ(failing_pivot([&] { lstsq(zeros_like(a), b, of_full_rank); }), 0);
  EXPECT_ERROR(lstsq(transpose(a), slice(b, Range(0, 4)), of_full_rank), "pivot 2: that row is a combination");
  EXPECT_LT(norm(slice(qr(a).r, Range(2, none))), 1e-11);
  EXPECT_ERROR(lstsq(a, slice(b, Range(1, none))),
               "lstsq: a matrix of shape (40, 4) takes a right-hand side of 40 rows");
}

}  // namespace kshard::test
