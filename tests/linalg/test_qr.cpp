#include "linalg/dense.hpp"

namespace kshard::test {
namespace {

/// From square, where one rank does all, to so tall that each has a block.
Dims any_tall_shape(Dice& dice) {
  const auto n = dice.one_of<Index>({0, 1, 2, 5, 7});
  return {n * dice.number(1, 9) + dice.number(0, 3), n};
}

}  // namespace

TEST(Qr, IsOrthonormalAndHasSmallResiduals) {
  Dice dice;
  int trials = world_size();
  for_solver_trials(dice, 4, [&](auto zero, Trial& trial) {
    const Dims shape = ++trials % 15 == 0 ? Dims{211, 67} : any_tall_shape(dice);
    const Dense matrix = trial.conditioned(shape[0], shape[1], dice.one_of<double>({2, 10 / trial.epsilon()}));
    const Array<decltype(zero), 2> a(trial.spread(matrix));
    SCOPED_TRACE(to_string(a));
    const auto factors = qr(a);
    const Dense q = collect(factors.q);
    const Dense r = collect(factors.r);
    EXPECT_TRUE(factors.q.box() == a.box() && r == triangle_of(r, Triangle::upper));
    EXPECT_TRUE(trial.is_negligible(q * r - matrix, one_norm(matrix)));
    EXPECT_TRUE(trial.is_negligible(in_form(q, Form::adjoint) * q - Dense::identity(shape[1]), std::sqrt(shape[0])));
    for (Index i = 0; i < r.rows; ++i) EXPECT_EQ(r(i, i), std::abs(r(i, i)));
    EXPECT_TRUE(collect(a) == matrix);
  });
}

TEST(Qr, TakesSeveralPanelsOfReflectorsFromTheHost) {
  const ScopedPanelsOnHost tuning;
  Dice dice;
  for_trials(dice, 1, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const auto n = dice.one_of<Index>({33, 64, 70});
    const Dense matrix = trial.uniform(n * dice.number(1, 2), n);
    const Array<T, 2> a(trial.spread(matrix));
    const auto factors = qr(a);
    const Dense q = collect(factors.q);
    EXPECT_TRUE(trial.is_negligible(q * collect(factors.r) - matrix, one_norm(matrix)));
    EXPECT_TRUE(trial.is_negligible(in_form(q, Form::adjoint) * q - Dense::identity(n), std::sqrt(matrix.rows)));
    const Dense sides = trial.rounded(matrix * trial.uniform(n, 3));
    EXPECT_TRUE(trial.solves(matrix, collect(lstsq(a, Array<T, 2>(trial.spread(sides)))), sides));
  });
}

TEST(Lstsq, LeavesAResidualOrthogonalToTheColumns) {
  Dice dice;
  for_solver_trials(dice, 4, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dims shape = any_tall_shape(dice);
    const Dense matrix =
        trial.conditioned(shape[0], shape[1], dice.one_of<double>({2, 1 / std::sqrt(trial.epsilon())}));
    const Dense sides = trial.uniform(shape[0], dice.one_of<Index>({0, 1, 9}));
    const Array<T, 2> a(trial.spread(matrix));
    const Array<T, 2> b(trial.spread(sides));
    const Dense x = collect(lstsq(a, b));
    const Dense adjoint = in_form(matrix, Form::adjoint);
    EXPECT_TRUE(trial.is_negligible(adjoint * (matrix * x - sides),
                                    one_norm(adjoint) * (one_norm(matrix) * one_norm(x) + one_norm(sides))));

    const Dense reachable = trial.rounded(matrix * trial.uniform(shape[1], 1));
    const Array<T, 1> y(trial.spread(reachable, 1));
    EXPECT_TRUE(trial.solves(matrix, collect(lstsq(a, y, trial.sharding({shape[1]}))), reachable));
  });
}

TEST(Lstsq, NamesTheDependentColumn) {
  const auto a = arange<double, 2>({40, 4}, partitioned(plane()));
  const auto b = ones<double, 1>({40}, partitioned(line()));
  EXPECT_EQ(failing_pivot([&] { lstsq(a, b); }), 2);
  EXPECT_EQ(failing_pivot([&] { lstsq(zeros_like(a), b); }), 0);
  EXPECT_LT(norm(slice(qr(a).r, Range(2, none))), 1e-11);
  EXPECT_ERROR(qr(transpose(a)), "qr: the matrix must have at least as many rows as columns, not shape (4, 40)");
  EXPECT_ERROR(lstsq(a, slice(b, Range(1, none))),
               "lstsq: a matrix of shape (40, 4) takes a right-hand side of 40 rows");
}

}  // namespace kshard::test
