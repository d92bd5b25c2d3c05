#include "linalg/dense.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

using Field = Array<double, 2>;

/// The five-point Laplacian plus a term that varies by a factor of a million.
struct Screened {
  GlobalView<double, 2> out;
  GlobalView<double, 2> in;

  KOKKOS_FUNCTION static double diagonal(Index i, Index j) { return 4.1 + static_cast<double>(i * i * i * j * j); }

  KOKKOS_FUNCTION void operator()(Index i, Index j) const {
    out(i, j) = diagonal(i, j) * in(i, j) - in(i - 1, j) - in(i + 1, j) - in(i, j - 1) - in(i, j + 1);
  }
};

struct Jacobi {
  GlobalView<double, 2> out;
  GlobalView<double, 2> in;

  KOKKOS_FUNCTION void operator()(Index i, Index j) const { out(i, j) = in(i, j) / Screened::diagonal(i, j); }
};

void apply_screened(const Field& out, const Field& in) {
  fill_halo(in);
  for_each("screened", out.box(), Screened{out.global(), in.global()});
}

void apply_jacobi(const Field& out, const Field& in) {
  for_each("jacobi", out.box(), Jacobi{out.global(), in.global()});
}

}  // namespace

TEST(Cg, SolvesWithAMatrixOnAnyShardings) {
  Dice dice;
  for_trials(dice, 2, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Index n = dice.shape(2)[0];
    const Dense matrix = trial.positive_definite(n, 3);
    const Dense side = trial.uniform(n, 1);
    const Array<T, 2> a(trial.spread(matrix));
    const Array<const T, 1> b(trial.spread(side, 1));
    const Array<T, 1> x(trial.spread(trial.uniform(n, 1), 1));
    const CgResult result = cg(a, b, x, {20 * trial.epsilon()});
    EXPECT_TRUE(result.converged);
    EXPECT_LE(result.iterations, 2 * n + 2);
    EXPECT_TRUE(trial.solves(matrix, collect(x), side));
  });
}

TEST(Cg, TakesAStencilAndAPreconditioner) {
  const auto b = random::normal<double, 2>(random::key(0), {13, 9}, partitioned(line()));
  const auto x = zeros<double, 2>(b.shape(), partitioned(plane()), Ghosts(1));
  const CgResult cut_short = cg(apply_screened, b, x, {1e-10, 0, 40});
  EXPECT_FALSE(cut_short.converged);
  EXPECT_EQ(cut_short.iterations, 40);

  const CgResult result = cg(apply_screened, b, x, apply_jacobi, {1e-10, 0, 40});
  EXPECT_TRUE(result.converged);
  const auto residual = zeros_like(x);
  apply_screened(residual, x);
  axpy(-1, b, residual);
  EXPECT_NEAR(result.residual, norm(residual), 1e-3 * result.residual);
  EXPECT_LE(result.residual, 1e-10 * norm(b));
  EXPECT_EQ(cg(apply_screened, b, x, {1e-10}).iterations, 0);
}

TEST(Cg, TakesAnOperatorThatAssignsItsResult) {
  const auto a = identity<double>(5, partitioned(plane()));
  const auto x = zeros<double, 1>({5}, partitioned(line()));
  const auto apply = [&](Array<double, 1>& out, const Array<double, 1>& in) { out = matmul(a, in, {4, 0}); };
  EXPECT_TRUE(cg(apply, ones<double, 1>({5}, x.sharding()), x).converged);
  EXPECT_DOUBLE_EQ(min(x), 0.25);
}

TEST(Cg, IsSafeFromOverflowAndZero) {
  const auto a = identity<double>(5, partitioned(plane()));
  for (const double size : {1e300, 1e-300, 0.0}) {
    const auto b = full<double, 1>({5}, partitioned(line()), size);
    const auto x = full<double, 1>({5}, partitioned(line()), size == 0 ? 7 : 0);
    EXPECT_TRUE(cg(a, b, x).converged);
    EXPECT_DOUBLE_EQ(max(x), size);
  }
}

TEST(Cg, StopsWhereItCannotConverge) {
  const auto a = random::normal<float, 2>(random::key(0), {12, 12}, partitioned(plane()));
  const auto b = ones<float, 1>({12}, partitioned(line()));
  const auto solve_with = [&](const Array<float, 2>& matrix, double relative) {
    const CgResult result = cg(matrix, b, zeros_like(b), {relative, 0, 100000});
    EXPECT_FALSE(result.converged);
    return result.iterations;
  };
  EXPECT_LT(solve_with(matmul(a, a, {1, 0, Form::transposed}), 1e-12), 1000);
  EXPECT_EQ(solve_with(matmul(a, a, {-1, 0, Form::transposed}), 1e-3), 0);
  EXPECT_EQ(solve_with(full<float, 2>({12, 12}, a.sharding(), std::nanf("")), 1e-3), 0);
}

TEST(Cg, AFunctionThatThrowsOnOneRankThrowsOnAll) {
  const auto b = ones<double, 2>({13, 9}, partitioned(plane()), Ghosts(1));
  for (const int fatal_call : {1, 3}) {
    int calls = 0;
    const auto failing = [&](const Field& out, const Field& in) {
      apply_screened(out, in);
      if (++calls == fatal_call && world_rank() == world_size() - 1) throw Error("no table");
    };
    EXPECT_ERROR(cg(failing, b, zeros_like(b)), "no table");
    calls = 0;
    EXPECT_ERROR(cg(apply_screened, b, zeros_like(b), failing), "no table");
  }
  EXPECT_TRUE(cg(apply_screened, b, zeros_like(b), apply_jacobi).converged);
}

TEST(Cg, WhatEveryRankThrowsKeepsItsType) {
  const auto b = ones<double, 2>({13, 9}, partitioned(plane()));
  const auto failing = [](const Field& /*out*/, const Field& /*in*/) { throw std::domain_error("no table"); };
  EXPECT_THROW(cg(failing, b, zeros_like(b)), std::domain_error);
}

TEST(Cg, TakesTwoAllReducesForEachIteration) {
  NEED_SEVERAL_RANKS();
  const auto b = ones<double, 2>({13, 9}, partitioned(plane()));
  const auto all_reduces = [&](Index iterations) {
    const auto x = zeros_like(b);
    return mpi_calls_of([&] { cg(apply_jacobi, b, x, {1e-12, 0, iterations}); }).all_reduces;
  };
  all_reduces(1);
  const Index of_two = all_reduces(2);
  EXPECT_EQ(all_reduces(7) - of_two, 2 * 5);
}

TEST(Cg, NamesWhatIsWrong) {
  const auto a = identity<float>(4, partitioned(plane()));
  const auto b = ones<float, 1>({4}, partitioned(line()));
  EXPECT_ERROR(cg(a, b, zeros<float, 1>({5}, b.sharding())), "cg: shapes (4) and (5) differ");
  EXPECT_ERROR(cg(a, b, b), "x and b share memory");
  EXPECT_ERROR(cg(a, b, zeros_like(b), {-1}), "must not be negative");
}

}  // namespace kshard::test
