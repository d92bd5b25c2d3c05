#include "linalg/dense.hpp"
#include "linalg/distribution/broadcast_tree.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

/// LAPACK's three conditions: good, the root of the worst, and a tenth of what the precision allows.
double any_condition(Dice& dice, const Trial& trial) {
  return dice.one_of<double>({2, std::sqrt(0.1 / trial.epsilon()), 0.1 / trial.epsilon()});
}

/// A vector, fewer columns than a block has, and more.
template <class T>
void expect_solutions(const Factor<T>& factor, const Dense& a, Trial& trial, Index block) {
  const Dense column = trial.uniform(a.rows, 1);
  EXPECT_TRUE(trial.solves(a, collect(factor.solve(Array<T, 1>(trial.spread(column, 1)))), column));
  for (const Index width : {block - 1, 2 * block + 1}) {
    const Dense sides = trial.uniform(a.rows, width);
    const Array<T, 2> b(trial.spread(sides));
    factor.solve_into(b, b);
    EXPECT_TRUE(trial.solves(a, collect(b), sides)) << width << " columns";
  }
}

struct SerialLu {
  std::vector<Index> permutation;
  Complex determinant = 1;
};

/// Textbook elimination. BLAS compares complex numbers by the sum of their parts' magnitudes.
SerialLu eliminate(Dense a) {
  SerialLu result;
  for (Index i = 0; i < a.rows; ++i) result.permutation.push_back(i);
  const auto size = [](Complex z) { return std::abs(z.real()) + std::abs(z.imag()); };
  for (Index k = 0; k < a.rows; ++k) {
    Index best = k;
    for (Index i = k; i < a.rows; ++i) best = size(a(i, k)) > size(a(best, k)) ? i : best;
    for (Index j = 0; j < a.rows; ++j) std::swap(a(k, j), a(best, j));
    std::swap(result.permutation[static_cast<std::size_t>(k)], result.permutation[static_cast<std::size_t>(best)]);
    result.determinant *= best == k ? a(k, k) : -a(k, k);
    for (Index i = k + 1; i < a.rows; ++i) {
      for (Index j = k + 1; j < a.rows; ++j) a(i, j) -= a(i, k) / a(k, k) * a(k, j);
    }
  }
  return result;
}

Array<double, 2> identity_but(Index order, const Point<2>& at, double value) {
  auto a = identity<double>(order, partitioned(plane()));
  set_element(a, at, value);
  return a;
}

}  // namespace

TEST(Cholesky, HasSmallResiduals) {
  Dice dice;
  for_solver_trials(dice, 4, [&](auto zero, Trial& trial) {
    const FactorOptions layout = any_layout(dice);
    const Index n = any_order(dice, layout.block);
    const Dense matrix = trial.positive_definite(n, any_condition(dice, trial) / 10 + 1);
    const Dense given = Dense::of(n, n, [&](Index i, Index j) { return j > i ? std::nan("") : matrix(i, j); });
    const Array<const decltype(zero), 2> a(trial.spread(given));
    SCOPED_TRACE(to_string(a) + " in blocks of " + std::to_string(layout.block));
    const auto factor = cholesky(a, layout);
    const Dense l = collect(factor.lower());
    EXPECT_TRUE(l == triangle_of(l, Triangle::lower));
    EXPECT_TRUE(trial.is_negligible(l * in_form(l, Form::adjoint) - matrix, one_norm(matrix)));
    expect_solutions(factor, matrix, trial, layout.block);
    const Form form = any_form(dice);
    const Dense sides = trial.uniform(n, dice.number(1, 12));
    const Array<decltype(zero), 2> b(trial.spread(sides));
    EXPECT_TRUE(trial.solves(l, collect(factor.half_solve(b)), sides));
    factor.half_solve_into(b, b, form);
    EXPECT_TRUE(trial.solves(in_form(l, form), collect(b), sides));
    EXPECT_TRUE(triangle_of(collect(a.erased()), Triangle::lower) == triangle_of(given, Triangle::lower));
  });
}

TEST(Lu, HasSmallResiduals) {
  Dice dice;
  for_solver_trials(dice, 4, [&](auto zero, Trial& trial) {
    const FactorOptions layout = any_layout(dice);
    const Index n = any_order(dice, layout.block);
    Dense matrix = dice.one_in(2) ? trial.uniform(n, n) : trial.conditioned(n, n, any_condition(dice, trial));
    if (n > 2 && dice.one_in(2)) {
      for (Index i = 0; i < n; ++i) matrix(i, i) = 0;
    }
    const Array<decltype(zero), 2> a(trial.spread(matrix));
    SCOPED_TRACE(to_string(a) + " in blocks of " + std::to_string(layout.block));
    const auto factor = lu(a, layout);
    const Dense l = collect(factor.lower());
    const Dense u = collect(factor.upper(trial.sharding({n, n})));
    const std::vector<Index> rows = factor.permutation();
    const Dense permuted =
        Dense::of(n, n, [&](Index i, Index j) { return matrix(rows.at(static_cast<std::size_t>(i)), j); });
    EXPECT_TRUE(triangle_of(l, Triangle::upper) == Dense::identity(n) && u == triangle_of(u, Triangle::upper));
    EXPECT_TRUE(trial.is_negligible(l * u - permuted, one_norm(matrix)));
    expect_solutions(factor, matrix, trial, layout.block);
    EXPECT_TRUE(collect(a) == matrix);
  });
}

TEST(Lu, NoRankTakesInAWholePanelOrSendsOneToAll) {
  NEED_RANKS(7);
  const ScopedTuning tuning(detail::on_gpu, [](detail::Tuning& changed) { changed.max_gathered_rows = 0; });
  const Mesh mesh(MPI_COMM_WORLD, {{"x", 7}}, {Transport::staged});
  const auto a = random::normal<double, 2>(random::key(0), {56, 56}, partitioned(mesh));
  const std::vector<std::string> regions = kokkos_events_of([&] { lu(a, {8, 7}); }).regions;
  EXPECT_EQ(std::count(regions.begin(), regions.end(), "kshard::getrf"), 0);

  const Grid grid({{"x", 1}, {"y", 1000}});
  std::vector<int> has(1000);
  const detail::BroadcastTree tree(grid, 1, 998);
  for (const int rank : {998, 999, 0, 1}) has[static_cast<std::size_t>(rank)] = 1;
  for (std::size_t stage = 0; stage < 8; ++stage) {
    const std::vector<int> before = has;
    for (int rank = 0; rank < 1000; ++rank) {
      const std::vector<detail::Piece> sends = tree.stages(rank, 1000, 1).at(stage).sends;
      EXPECT_LE(static_cast<int>(sends.size()), before[static_cast<std::size_t>(rank)]);
      for (const detail::Piece& piece : sends) ++has[static_cast<std::size_t>(piece.peer)];
    }
  }
  EXPECT_EQ(has, std::vector<int>(1000, 1));
}

TEST(Lu, PivotsAsSerialEliminationDoes) {
  Dice dice;
  const std::vector<Mesh> meshes{plane(), line()};
  const auto expect_serial = [&](auto zero) {
    using T = decltype(zero);
    Trial trial(dice, meshes, element_type<T>());
    const Dense matrix = trial.uniform(41, 41);
    const SerialLu serial = eliminate(matrix);
    const Array<T, 2> a(trial.spread(matrix));
    const Lu<T> factor = lu(a, any_layout(dice));
    EXPECT_EQ(factor.permutation(), serial.permutation);
    EXPECT_NEAR(
        std::abs(as_complex(factor.determinant_sign()) * std::exp(factor.log_determinant()) / serial.determinant - 1.0),
        0, 1e-10);
    const Array<T, 2> gram(trial.spread(matrix * in_form(matrix, Form::adjoint)));
    EXPECT_NEAR(cholesky(gram, any_layout(dice)).log_determinant(), 2 * factor.log_determinant(), 1e-6);
  };
  for (int round = 0; round < 2; ++round) {
    expect_serial(double{});
    expect_serial(Kokkos::complex<double>());
  }
}

TEST(Factor, SolvesAndInvertsWithTheUsualBlocks) {
  Dice dice;
  const std::vector<Mesh> meshes{plane()};
  Trial trial(dice, meshes, element_type<Kokkos::complex<float>>());
  for (const Index n : {31, 32, 97}) {
    const FactorOptions layout{n == 97 ? 80 : automatic};
    const Dense matrix = trial.positive_definite(n, 100);
    const Dense column = trial.uniform(n, 1);
    const Array<Kokkos::complex<float>, 2> a(trial.spread(matrix));
    const Array<Kokkos::complex<float>, 1> b(trial.spread(column, 1));
    EXPECT_TRUE(trial.solves(matrix, collect(solve(a, b, layout)), column));
    EXPECT_TRUE(trial.solves(matrix, collect(inverse(a, layout)), Dense::identity(n)));
    EXPECT_TRUE(trial.solves(matrix, collect(cholesky(a, layout).inverse()), Dense::identity(n)));
  }
}

TEST(Factor, IsOneCallOfTheVendorOnOneGpu) {
  const ScopedGpu gpu;
  Dice dice;
  const std::vector<Mesh> alone{Mesh::xy(MPI_COMM_SELF)};
  const auto expect_right = [&](auto zero) {
    using T = decltype(zero);
    Trial trial(dice, alone, element_type<T>());
    const Dense matrix = trial.uniform(110, 110);
    const Lu<T> factor = lu(Array<T, 2>(trial.spread(matrix)));
    EXPECT_EQ(factor.permutation(), eliminate(matrix).permutation);
    expect_solutions(factor, matrix, trial, 64);
    const Dense gram = trial.positive_definite(110, 10);
    expect_solutions(cholesky(Array<T, 2>(trial.spread(gram))), gram, trial, 64);
  };
  expect_right(double{});
  expect_right(Kokkos::complex<double>());

  const auto a = identity<double>(110, partitioned(alone.front()));
  const auto kernels_of = [&](const FactorOptions& options) {
    return kokkos_events_of([&] { lu(a, options); }).kernels.size();
  };
  EXPECT_LT(2 * kernels_of({}), kernels_of({32}));
  set_element(a, {100, 100}, 0);
  EXPECT_ERROR(lu(a), "pivot 100 is zero");
  EXPECT_ERROR(cholesky(a), "pivot 100 is not positive");
}

TEST(Factor, UpdatesInStripsWhilePanelsTravel) {
  const ScopedTuning strips(detail::on_gpu, [](detail::Tuning& tuning) { tuning.rows_between_polls = 9; });
  const Index n = 130;
  const auto a = random::normal<double, 2>(random::key(0), {n, n}, partitioned(plane()));
  const auto b = random::normal<double, 2>(random::key(1), {n, 30}, partitioned(line()));
  const auto gram = matmul(a, a, {1, 0, Form::plain, Form::transposed, std::nullopt, 50});
  const auto expect_solved = [&](const Array<double, 2>& matrix, const Array<double, 2>& x) {
    const auto residual = b.clone();
    matmul_into(residual, matrix, x, {1, -1});
    EXPECT_LT(norm(residual, Norm::one), 30 * 0x1p-52 * norm(matrix, Norm::one) * norm(x, Norm::one));
  };
  expect_solved(a, solve(a, b, {20}));
  expect_solved(gram, cholesky(gram, {20}).solve(b));

  // A CPU solves for 512 right-hand sides at a time on each thread.
  const auto many = random::normal<double, 2>(random::key(2), {3, 1100}, replicated(line()));
  const auto twice = identity<double>(3, a.sharding());
  scale(2, twice);
  EXPECT_EQ(
      2 * norm(solve_triangular(twice, many, Triangle::lower, {Form::plain, false, {3, world_size()}}), Norm::one),
      norm(many, Norm::one));
}

TEST(SolveTriangular, HasSmallResidualsInEveryForm) {
  Dice dice;
  for_solver_trials(dice, 8, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    TriangularOptions options{any_form(dice), dice.one_in(3), any_layout(dice)};
    const auto triangle = dice.one_of<Triangle>({Triangle::lower, Triangle::upper});
    if (dice.one_in(6)) options.layout.block = 40;
    const Index n = std::min<Index>(any_order(dice, options.layout.block), 81);
    Dense matrix = triangle_of(trial.rounded(0.3 * trial.uniform(n, n) + Dense::identity(n)), triangle);
    const Dense given = Dense::of(n, n, [&](Index i, Index j) {
      const bool is_read = i == j ? !options.unit_diagonal : (j < i) == (triangle == Triangle::lower);
      return is_read ? matrix(i, j) : std::nan("");
    });
    for (Index i = 0; i < n && options.unit_diagonal; ++i) matrix(i, i) = 1;
    const Dense sides = trial.uniform(n, dice.one_of<Index>({0, 1, options.layout.block, options.layout.block + 7}));
    const Array<T, 2> a(trial.spread(given));
    const Array<T, 2> b(trial.spread(sides));
    EXPECT_TRUE(trial.solves(in_form(matrix, options.form), collect(solve_triangular(a, b, triangle, options)), sides));
    EXPECT_TRUE(collect(b) == sides);
  });
}

TEST(Factor, TellsEveryRankTheGlobalPivot) {
  const FactorOptions layout{8};
  const auto b = ones<double, 1>({37}, partitioned(line()));
  EXPECT_ERROR(cholesky(identity_but(37, {20, 20}, -1), layout),
               "cholesky: the matrix is not positive definite: pivot 20 ");
  for (const Index pivot : {0, 7, 8, 20, 36}) {
    const auto a = identity_but(37, {pivot, pivot}, 0);
    set_element(a, {36, 36}, 0);
    EXPECT_EQ(failing_pivot([&] { cholesky(a, layout); }), pivot);
    EXPECT_EQ(failing_pivot([&] { lu(a, layout); }), pivot);
    EXPECT_EQ(failing_pivot([&] { solve_triangular(a, b, Triangle::upper); }), pivot);
  }
  EXPECT_EQ(failing_pivot([&] { cholesky(identity_but(37, {30, 2}, 2), layout); }), 30);
  EXPECT_ERROR(inverse(ones<float, 2>({9, 9}, partitioned(plane()))),
               "inverse: the matrix is singular: pivot 1 is zero");
}

TEST(Factor, RefusesWhatIsNotFinite) {
  for (const double bad : {HUGE_VAL, std::nan("")}) {
    EXPECT_ERROR(cholesky(identity_but(37, {20, 3}, bad)), "cholesky: the matrix is not finite at (20, 3)", "pivot 20");
    EXPECT_ERROR(lu(identity_but(37, {3, 20}, bad)), "lu: the matrix is not finite at (3, 20)", "pivot 20");
    EXPECT_EQ(failing_pivot([&] { qr(identity_but(37, {5, 5}, bad)); }), 5);
  }
}

TEST(Factor, GivesEachFailureItsCode) {
  const auto b = ones<double, 1>({5}, partitioned(line()));
  const auto singular = identity_but(5, {3, 3}, 0);
  EXPECT_EQ(code_of([&] { cholesky(singular); }), ErrorCode::singular);
  EXPECT_EQ(code_of([&] { lu(singular); }), ErrorCode::singular);
  EXPECT_EQ(code_of([&] { solve(singular, b); }), ErrorCode::singular);
  EXPECT_EQ(code_of([&] { lstsq(singular, b, LstsqOptions{std::nullopt, true}); }), ErrorCode::singular);
  EXPECT_EQ(code_of([&] { solve_triangular(singular, b, Triangle::lower); }), ErrorCode::singular);

  const auto infinite = identity_but(5, {3, 3}, HUGE_VAL);
  EXPECT_EQ(code_of([&] { lu(infinite); }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([&] { solve_triangular(infinite, b, Triangle::lower); }), ErrorCode::invalid_argument);

  auto factor = lu(identity_but(5, {3, 3}, 2));
  const auto taken = std::move(factor);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_EQ(code_of([&] { factor.solve(b); }), ErrorCode::invalid_state);
  EXPECT_EQ(min(taken.solve(b)), 0.5);
}

TEST(Factor, NamesWhatIsWrong) {
  const auto a = identity<float>(4, partitioned(plane()));
  const auto wide = zeros<float, 2>({4, 6}, partitioned(plane()));
  const auto b = zeros<float, 1>({6}, partitioned(line()));
  EXPECT_ERROR(cholesky(wide), "cholesky: the matrix must be square, not (4, 6)");
  EXPECT_ERROR(solve(wide, a), "solve: the matrix must be square");
  EXPECT_ERROR(lu(a).solve(b),
               "solve: a matrix of shape (4, 4) takes a right-hand side of 4 rows, not one of shape (6)");
  EXPECT_ERROR(solve_triangular(a, b, Triangle::lower), "solve_triangular: a matrix of shape (4, 4)");
  EXPECT_ERROR(cholesky(a).solve_into(wide, a), "the result has shape (4, 4), but the target has (4, 6)");
  EXPECT_ERROR(lu(a, {0}), "lu: a block cannot be 0 wide");
  EXPECT_ERROR(lu(a, {2, 5}), "grid_rows must divide");
}

}  // namespace kshard::test
