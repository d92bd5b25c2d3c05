#include "linalg/dense.hpp"
#include "linalg/local/blas.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

Dense stored_for(const Dense& a, Form form) { return in_form(a, form); }  // each form is its own inverse

Index bytes_sent_by(const std::vector<AnyArray>& arrays) {
  std::map<const void*, Index> of_mesh;
  for (const AnyArray& array : arrays) of_mesh[&array.mesh().state()] = array.mesh().bytes_sent();
  Index total = 0;
  for (const auto& entry : of_mesh) total += entry.second;
  return total;
}

MatmulOptions any_options(Dice& dice, Trial& trial) {
  MatmulOptions options{trial.whole_number(), dice.one_in(2) ? 0 : trial.whole_number(), any_form(dice),
                        any_form(dice)};
  if (!dice.one_in(3))
    options.schedule = dice.one_of<Schedule>({Schedule::all_gather, Schedule::summa, Schedule::reduce_scatter});
  if (!dice.one_in(3)) options.panel = dice.number(1, 9);
  return options;
}

MatmulCost plan_on(const Grid& grid, const std::array<const char*, 3>& specs, const Dims& mnk,
                   const MatmulOptions& options = {}) {
  const auto layout = [&](const char* spec, Index rows, Index columns) {
    return Layout(Partition(grid, parse_spec(spec)), {rows, columns});
  };
  const Layout a = options.a == Form::plain ? layout(specs[1], mnk[0], mnk[2]) : layout(specs[1], mnk[2], mnk[0]);
  return matmul_cost(layout(specs[0], mnk[0], mnk[1]), a, layout(specs[2], mnk[2], mnk[1]), element_type<double>(),
                     grid.size() / 3, options);
}

}  // namespace

TEST(Matmul, EqualsTheSerialProductAndSendsWhatItsPlanSays) {
  Dice dice;
  for_trials(dice, 24, [&](auto zero, Trial& trial) {
    using Typed = Array<decltype(zero), 2>;
    const Dims mnk{dice.shape(2)[0], dice.shape(2)[0], dice.shape(2)[0]};
    const MatmulOptions options = any_options(dice, trial);
    const Dense left = trial.whole_numbers(mnk[0], mnk[2]);
    const Dense right = trial.whole_numbers(mnk[2], mnk[1]);
    const Dense before = trial.whole_numbers(mnk[0], mnk[1]);
    const Typed a(trial.spread(stored_for(left, options.a)));
    const Typed b(trial.spread(stored_for(right, options.b)));
    const Typed c(trial.spread(options.beta == 0.0 ? std::nan("") * before : before));
    const MatmulCost plan = matmul_cost(c, a, b, options);
    SCOPED_TRACE(to_string(a) + " times " + to_string(b) + " into " + to_string(c) + ": " + to_string(plan));

    const Index sent = bytes_sent_by({a, b, c});
    matmul_into(c, a, b, options);
    EXPECT_EQ(bytes_sent_by({a, b, c}) - sent, plan.bytes_out);
    const Dense product = as_complex(options.alpha) * (left * right);
    EXPECT_TRUE(collect(c) == product + as_complex(options.beta) * before);
    EXPECT_TRUE(collect(matmul(a, b, options)) == product);
    EXPECT_TRUE(collect(a) == stored_for(left, options.a));
  });
}

TEST(Matmul, TakesTheSameOptionsWithAVector) {
  Dice dice;
  for_trials(dice, 12, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dims shape = dice.shape(2);
    const MatmulOptions options = any_options(dice, trial);
    const bool is_matrix_first = dice.one_in(2);
    const Dense matrix = trial.whole_numbers(shape[0], shape[1]);
    const Dense vector = trial.whole_numbers(shape[1], 1);
    const Dense before = trial.whole_numbers(shape[0], 1);
    const Array<T, 2> a(trial.spread(is_matrix_first ? stored_for(matrix, options.a)
                                                     : stored_for(in_form(matrix, Form::transposed), options.b)));
    const bool conjugates = detail::conjugates(is_matrix_first ? options.b : options.a);
    const Array<T, 1> x(trial.spread(in_form(vector, conjugates ? Form::conjugated : Form::plain), 1));
    const Array<T, 1> y(trial.spread(before, 1));
    is_matrix_first ? matmul_into(y, a, x, options) : matmul_into(y, x, a, options);
    EXPECT_TRUE(collect(y) == as_complex(options.alpha) * (matrix * vector) + as_complex(options.beta) * before);
  });
}

TEST(Matmul, HandsMpiTheBytesOfItsPlanAndAllocatesNothingOnceWarm) {
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transports().front()});
  const auto a = ones<double, 2>({84, 84}, partitioned(mesh));
  const auto c = zeros_like(a);
  MatmulOptions options;
  options.panel = 42;
  const MatmulCost plan = matmul_cost(c, a, a, options);
  const Index others = mesh.size("x") - 1 + mesh.size("y") - 1;
  EXPECT_EQ(plan.bytes_out, others * a.box().size() * 8) << plan;
  EXPECT_EQ(mpi_calls_of([&] { matmul_into(c, a, a, options); }).bytes_sent, plan.bytes_out);
  EXPECT_EQ(min(c), 84);

  const auto replica = ones<double, 2>({84, 84}, replicated(mesh));
  EXPECT_EQ(mpi_calls_of([&] { matmul_into(c, replica, replica); }).sends, 0);
  const auto rows = ones<double, 2>({84, 84}, {mesh, P(axes("x", "y"))});
  const auto result = matmul(rows, a);
  matmul_into(result, rows, a);
  EXPECT_EQ(kokkos_events_of([&] { matmul_into(result, rows, a); }).allocations, std::vector<std::string>());
}

TEST(Matmul, PacksNoCopyForEachPeerOfALoneOwner) {
  NEED_RANKS(7);
  const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {Transport::staged, 1 << 16});
  const Index n = 1400;
  const auto a = ones<double, 2>({7, n}, partitioned(mesh));
  const auto b = ones<double, 2>({n, n}, partitioned(mesh).with_cuts(0, {0, n, n, n, n, n, n, n}));
  const auto c = zeros<double, 2>({7, n}, partitioned(mesh));
  const MatmulOptions options{1, 0, Form::plain, Form::plain, Schedule::summa, n / 2};
  EXPECT_LT(kokkos_events_of([&] { matmul_into(c, a, b, options); }).allocated_bytes, 3 * n * n * 8);
  EXPECT_EQ(min(c), n);
}

TEST(Matmul, GivesEveryReplicaTheSameBits) {
  const auto a = random::normal<float, 2>(random::key(0), {500, 9}, partitioned(line()));
  MatmulOptions options;
  options.a = Form::transposed;
  const auto gram = matmul(a, a, options);
  EXPECT_EQ(gram.box().size(), 81);
  const auto mine = to_host(gram);
  std::vector<float> first(mine.data(), mine.data() + 81);
  MPI_Bcast(first.data(), 81, MPI_FLOAT, 0, MPI_COMM_WORLD);
  EXPECT_TRUE(std::equal(first.begin(), first.end(), mine.data()));
}

TEST(Matmul, MayOverwriteAnOperand) {
  const auto a = arange<double, 2>({3, 3}, partitioned(plane()));
  matmul_into(a, a, a, {1, 1});
  EXPECT_EQ(values_of(a), (std::vector<double>{15, 19, 23, 45, 58, 71, 75, 97, 119}));
}

TEST(Matmul, InheritsCutsAndNames) {
  const auto a = ones<float, 2>({6, 5}, {plane(), P("x", "y")}).with_names({"batch", "in"});
  const auto b = ones<float, 2>({5, 7}, {plane(), P(none, axes("x", "y"))}).with_names({"in", "out"});
  const auto c = matmul(a, b);
  EXPECT_EQ(c.sharding().spec(), P("x", "y"));
  EXPECT_EQ(c.names(), (AxisNames{"batch", "out"}));
  EXPECT_EQ(matmul(a, b, replicated(line())).box().size(), 42);
}

TEST(Matmul, GoesInTilesPastTheRangeOfInt) {
  Dice dice;
  const std::vector<Mesh> meshes{line()};
  Trial trial(dice, meshes, element_type<Kokkos::complex<double>>());
  for (int round = 0; round < 20; ++round) {
    const Dims mnk{dice.number(1, 9), dice.one_of<Index>({1, 2, 7}), dice.number(1, 9)};
    const Form forms[] = {any_form(dice), any_form(dice)};
    const Dense left = trial.whole_numbers(mnk[0], mnk[2]);
    const Dense right = trial.whole_numbers(mnk[2], mnk[1]);
    const auto whole = [&](const Dense& x) { return trial.spread(x, replicated(line()), dice.widths(2, 1)); };
    const AnyArray arrays[] = {whole(stored_for(left, forms[0])), whole(stored_for(right, forms[1])),
                               whole(left * right)};
    detail::gemm(queue(), arrays[2].state().interior, {arrays[0].state().interior, forms[0]},
                 {arrays[1].state().interior, forms[1]}, 1, 2, 4);
    EXPECT_TRUE(collect(arrays[2]) == 3.0 * (left * right));
  }
}

TEST(MatmulCost, FitsTheScheduleToTheShapes) {
  const Grid grid({{"x", 16}, {"y", 16}});
  const Index n = 1 << 17;
  const Index shard = n * n * 8 / 256;
  const MatmulCost square = plan_on(grid, {"x,y", "x,y", "x,y"}, {n, n, n});
  EXPECT_EQ(to_string(square),
            "summa in 256 steps, c stays; this rank sends 15.0 GiB and receives 15.0 GiB, with panels of 64.0 MiB");
  EXPECT_EQ(square.bytes_in, 30 * shard);

  const MatmulCost tall = plan_on(grid, {"(x,y)", "(x,y)", "x,y"}, {n * n, 64, 64});
  EXPECT_EQ(tall.schedule, Schedule::all_gather);
  EXPECT_LT(tall.bytes_in, 64 * 64 * 8);
  EXPECT_EQ(plan_on(grid, {"(x,y)", "(x,y)", "None"}, {n * n, 64, 64}).schedule, Schedule::local);

  MatmulOptions transposed;
  transposed.a = Form::transposed;
  const MatmulCost inner = plan_on(grid, {"None", "(x,y)", "(x,y)"}, {256, 256, n * n}, transposed);
  EXPECT_EQ(inner.schedule, Schedule::reduce_scatter);
  EXPECT_LT(inner.bytes_out, 2 * 256 * 256 * 8);

  const MatmulCost few_columns = plan_on(grid, {"x", "x,y", "y"}, {n, 8, n});
  EXPECT_EQ(few_columns.stationary, 'a');
  EXPECT_EQ(plan_on(grid, {"None,y", "None,y", "x,y"}, {8, n, n}).stationary, 'b');
}

TEST(MatmulCost, NeverHoldsALargeOperandWhole) {
  const Grid grid({{"x", 4}, {"y", 8}});
  const Index n = 1 << 16;
  const std::vector<const char*> specs{"x,y", "y,x", "(x,y)", "None,(y,x)"};
  for_each_index(whole_of({4, 4, 4}), [&](const Dims& at) {
    const auto spec = [&](int i) { return specs[static_cast<std::size_t>(at[i])]; };
    EXPECT_LE(plan_on(grid, {spec(0), spec(1), spec(2)}, {n, n, n}).panel_bytes, n * n * 8 / 32 / 4) << at;
  });
}

TEST(Matmul, NamesWhatIsWrong) {
  const auto a = zeros<float, 2>({4, 6}, partitioned(plane()));
  const auto c = zeros<float, 2>({4, 4}, partitioned(plane()));
  MatmulOptions options;
  EXPECT_ERROR(matmul(a, a), "matmul: cannot multiply shapes (4, 6) and (4, 6);");
  options.b = Form::adjoint;
  EXPECT_ERROR(matmul(c, a, options), "(4, 4) and (6, 4), as transposed");
  EXPECT_ERROR(matmul_into(a, a, a, options), "the result has shape (4, 4), but the target has (4, 6)");
  options.schedule = Schedule::local;
  if (world_size() > 1) {
    EXPECT_ERROR(matmul_into(c, a, a, options), "the local schedule cannot make");
  }
  options.panel = 0;
  EXPECT_ERROR(matmul(a, a, options), "a panel cannot be 0 wide");
  EXPECT_ERROR(matmul_into(c, c, c, {{0, 1}}), "must be real for arrays of float32");
}

}  // namespace kshard::test
