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

using Method = detail::KrylovMethod*;

CgResult solve_with(Method method, const AnyArray& a, const AnyArray& b, const AnyArray& x, const CgOptions& options,
                    const std::optional<AnyArray>& preconditioner = {}) {
  const auto apply = [&](const AnyArray& out, const AnyArray& in) { detail::matmul_into(out, a, in, {}); };
  const auto precondition = [&](const AnyArray& out, const AnyArray& in) {
    detail::matmul_into(out, *preconditioner, in, {});
  };
  return method({apply, b, x, preconditioner ? std::optional<detail::LinearMap>(precondition) : std::nullopt, options});
}

/// Periodic, and so singular, or else between walls.
Field laplacian(Index n, bool is_periodic) {
  std::vector<double> values;
  for_each_index(whole_of({n, n}), [&](const Dims& at) {
    const Index distance = std::abs(at[0] - at[1]);
    values.push_back(distance == 0 ? -2 : static_cast<double>(distance == 1 || (is_periodic && distance == n - 1)));
  });
  return from_values<double, 2>({n, n}, partitioned(plane()), values);
}

constexpr std::array<Method, 3> methods{detail::cg, detail::minres, detail::gmres};

}  // namespace

TEST(Krylov, EachMethodSolvesItsKindOfMatrix) {
  Dice dice;
  std::size_t turn = 0;
  for_erased_trials(dice, 4, [&](Trial& trial) {
    Method method = methods[turn++ % 3];
    const auto n = dice.one_of<Index>({0, 1, 2, 9, 23});
    std::vector<double> values = spectrum(0, n, 0);
    const double sign = dice.one_in(2) ? 1 : -1;
    for (double& value : values) value = (value + 0.5) * (method == detail::minres && dice.one_in(2) ? -sign : sign);
    Dense matrix = trial.with_eigenvalues(values);
    if (method == detail::gmres) matrix = trial.rounded(matrix + 0.05 * trial.uniform(n, n));
    const int exponent = dice.one_in(3) ? dice.one_of(trial.near_the_ends()) / 4 : 0;
    const Dense side = trial.uniform(n, 1);
    const AnyArray x = trial.spread(times_two_to(-exponent, trial.uniform(n, 1)), 1);
    const auto preconditioner =
        dice.one_in(2) ? std::optional(trial.spread((dice.one_in(2) ? 1.0 : -1.0) * trial.positive_definite(n, 3)))
                       : std::nullopt;
    CgOptions options{20 * trial.epsilon(), 0, 2000};
    options.restart = dice.one_of<Index>({5, 30});
    SCOPED_TRACE(to_string(x) + " by method " + std::to_string((turn - 1) % 3) +
                 (preconditioner ? ", preconditioned" : ""));
    const CgResult result = solve_with(method, trial.spread(times_two_to(exponent, matrix)), trial.spread(side, 1), x,
                                       options, preconditioner);
    EXPECT_EQ(result.reason, StopReason::converged_relative);
    EXPECT_LE(result.iterations, 6 * n + 2);
    EXPECT_TRUE(trial.solves(matrix, times_two_to(exponent, collect(x)), side));
  });
}

TEST(Krylov, AllTakeTheNegativeDefiniteLaplacianAndTellAMonitor) {
  const Field a = laplacian(24, false);
  const auto b = random::normal<double, 1>(random::key(0), {24}, partitioned(line()));
  for (Method method : methods) {
    std::vector<double> residuals;
    const auto monitor = [&](Index iterations, double residual) {
      EXPECT_EQ(iterations, static_cast<Index>(residuals.size()));
      residuals.push_back(residual);
    };
    CgOptions options{0, 1e-9};
    if (world_rank() == 0) options.monitor = monitor;
    const auto x = zeros_like(b);
    const CgResult result = solve_with(method, a, b, x, options);
    EXPECT_EQ(result.reason, StopReason::converged_absolute);
    EXPECT_EQ(result.iterations, 24);
    EXPECT_TRUE(allclose(x, solve(a, b)));
    const double first = norm(b);
    if (world_rank() != 0) continue;
    EXPECT_EQ(residuals.size(), 25U);
    EXPECT_DOUBLE_EQ(residuals.front(), first);
    EXPECT_TRUE(method == detail::cg || std::is_sorted(residuals.rbegin(), residuals.rend()));
  }
}

TEST(Krylov, EstimatesTheResidualWithoutThePreconditioner) {
  const auto b = random::normal<double, 2>(random::key(0), {13, 9}, partitioned(line()));
  const auto expect_estimate = [&](const auto& solve) {
    double estimate = 0;
    CgOptions options{1e-12, 0, 4, false};
    options.monitor = [&](Index /*iterations*/, double residual) { estimate = residual; };
    const CgResult result = solve(zeros<double, 2>(b.shape(), partitioned(plane()), Ghosts(1)), options);
    EXPECT_EQ(result.reason, StopReason::iteration_limit);
    EXPECT_NEAR(estimate, result.residual, 1e-9 * estimate);
  };
  expect_estimate(
      [&](const Field& x, const CgOptions& options) { return minres(apply_screened, b, x, apply_jacobi, options); });
  expect_estimate(
      [&](const Field& x, const CgOptions& options) { return gmres(apply_screened, b, x, apply_jacobi, options); });
}

TEST(Krylov, ASystemWithoutASolutionIsAnErrorAndLeavesNoHugeOne) {
  const Field a = laplacian(40, true);
  const auto noise = random::normal<double, 1>(random::key(0), {40}, partitioned(line()));
  for (Method method : methods) {
    const auto x = zeros_like(noise);
    try {
      solve_with(method, a, evaluate(noise + 1), x, {1e-8});
      ADD_FAILURE();
    } catch (const ConvergenceError& error) {
      EXPECT_EQ(error.code(), ErrorCode::not_converged);
      EXPECT_NE(error.result().reason, StopReason::iteration_limit) << error.what();
      EXPECT_NE(std::string(error.what()).find(to_string(error.result().reason)), std::string::npos);
      EXPECT_LT(norm(x), 1e6) << error.what();
    }
    EXPECT_TRUE(solve_with(method, a, evaluate(noise - mean(noise)), zeros_like(noise), {1e-8}).converged);
  }
}

TEST(Gmres, StagnatesOnAShiftUnlessItHasRoomForIt) {
  const auto shift = [](const Array<double, 1>& out, const Array<double, 1>& in) { roll_into(out, in, 1, 0); };
  const auto b = zeros<double, 1>({12}, partitioned(line()));
  set_element(b, {0}, 1);
  const auto x = zeros_like(b);
  CgOptions options{1e-10, 0, automatic, false};
  options.restart = 11;
  const CgResult result = gmres(shift, b, x, options);
  EXPECT_EQ(result.reason, StopReason::stagnated);
  EXPECT_EQ(result.iterations, 11);
  EXPECT_EQ(gmres(shift, b, x).iterations, 12);
  EXPECT_EQ(get_element(x, {11}), 1);
}

TEST(Gmres, GoesOnWhereRoundingPutsTheResidualJustAboveItsEstimate) {
  const Array<float, 2> a = astype<float>(laplacian(30, false));
  CgOptions options;
  options.restart = 4;
  for (int seed = 0; seed < (KSHARD_PROTECT_MEMORY != 0 ? 1 : 3); ++seed) {
    const auto b = random::normal<float, 1>(random::key(seed), {30}, partitioned(line()));
    EXPECT_TRUE(gmres(a, b, zeros_like(b), options).converged);
  }
}

TEST(Gmres, KeepsALongBasisOrthogonal) {
  Dice dice;
  const std::vector<Mesh> meshes{plane()};
  Trial trial(dice, meshes, element_type<double>());
  const AnyArray b = trial.spread(trial.uniform(60, 1), 1);
  CgOptions options{1e-8};
  options.restart = 60;
  EXPECT_LE(solve_with(detail::gmres, trial.spread(trial.positive_definite(60, 1e7)), b, trial.spread(Dense(60, 1), 1),
                       options)
                .iterations,
            60);
}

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
  const CgResult cut_short = cg(apply_screened, b, x, {1e-10, 0, 40, false});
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

TEST(Krylov, SaysWhyItCannotConverge) {
  const auto a = random::normal<float, 2>(random::key(0), {12, 12}, partitioned(plane()));
  const auto definite = matmul(a, a, a.sharding(), {1, 0, Form::transposed});
  const Array<float, 2> indefinite = a + reshard(transpose(a), a.sharding());
  const auto b = ones<float, 1>({12}, partitioned(line()));
  const auto reason_of = [&](Method method, const AnyArray& matrix, double relative,
                             const std::optional<AnyArray>& preconditioner = {}) {
    const CgResult result = solve_with(method, matrix, b, zeros_like(b), {relative, 0, 100000, false}, preconditioner);
    EXPECT_FALSE(result.converged);
    EXPECT_LT(result.iterations, 1000);
    return result.reason;
  };
  for (Method method : methods) {
    EXPECT_EQ(reason_of(method, evaluate(definite + identity<float>(12, a.sharding())), 1e-12), StopReason::stagnated);
    EXPECT_EQ(reason_of(method, full<float, 2>({12, 12}, a.sharding(), std::nanf("")), 1e-3), StopReason::not_finite);
    EXPECT_EQ(reason_of(method, zeros_like(a), 1e-3),
              method == detail::cg ? StopReason::indefinite_operator : StopReason::singular);
    if (method == detail::gmres) continue;
    EXPECT_EQ(reason_of(method, definite, 1e-4, indefinite), StopReason::indefinite_preconditioner);
  }
  EXPECT_EQ(reason_of(detail::cg, indefinite, 1e-3), StopReason::indefinite_operator);
  EXPECT_ERROR(cg(definite, b, zeros_like(b), {1e-4, 0, 2}), "cg: iteration_limit after 2 iterations", "must_converge");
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
    return mpi_calls_of([&] { cg(apply_jacobi, b, x, {1e-12, 0, iterations, false}); }).all_reduces;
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
