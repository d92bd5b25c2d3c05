#include "linalg/dense.hpp"
#include "linalg/local/submatrix.hpp"
#include "vendor/linalg/routines.hpp"

namespace kshard::test {
namespace {

Complex trace_of(const Dense& a) {
  Complex sum = 0;
  for (Index i = 0; i < std::min(a.rows, a.columns); ++i) sum += a(i, i);
  return sum;
}

template <class T>
Array<T, 1> vector_of(const std::vector<T>& values) {
  return from_values<T, 1>({static_cast<Index>(values.size())}, partitioned(line()), values);
}

}  // namespace

TEST(Basics, PairNoAxisWithOneOfAnotherName) {
  const auto a = ones<double, 2>({3, 3}, partitioned(plane())).with_names({"x", "y"});
  const auto b = a.clone().with_names({"y", "x"});
  EXPECT_ERROR(dot(a, b), "dot: 'x' is axis 0 of one array and axis 1 of another");
  EXPECT_ERROR(axpy(2, a, b), "axpy: 'x'");
  EXPECT_EQ(dot(a, transpose(b)), 9);
}

TEST(Basics, EqualTheSerialResultsOnAnyShardings) {
  Dice dice;
  for_trials(dice, 8, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dims shape = dice.shape(2);
    const Dense first = trial.whole_numbers(shape[0], shape[1]);
    const Dense second = trial.whole_numbers(shape[0], shape[1]);
    const Array<const T, 2> a(trial.spread(first));
    const Array<T, 2> b(trial.spread(second));
    EXPECT_EQ(as_complex(dot(a, b)), trace_of(in_form(first, Form::transposed) * second));
    EXPECT_EQ(as_complex(vdot(a, b)), trace_of(in_form(first, Form::adjoint) * second));
    EXPECT_EQ(as_complex(trace(a)), trace_of(first));
    EXPECT_TRUE(collect(diagonal(a)) ==
                Dense::of(std::min(shape[0], shape[1]), 1, [&](Index i, Index) { return first(i, i); }));

    const Complex alpha = trial.whole_number();
    axpy(detail::narrow<T>(alpha), a, b);
    const Complex factor = trial.whole_number();
    scale(detail::narrow<T>(factor), b);
    EXPECT_TRUE(collect(b) == factor * (second + alpha * first));
    EXPECT_TRUE(collect(identity<T>(shape[0], trial.sharding({shape[0], shape[0]}), Ghosts(1))) ==
                Dense::identity(shape[0]));

    const Dense left = trial.whole_numbers(shape[0], 1);
    const Dense right = trial.whole_numbers(shape[1], 1);
    const Array<T, 1> x(trial.spread(left, 1));
    const Array<T, 1> y(trial.spread(right, 1));
    EXPECT_TRUE(collect(outer(x, y)) == left * in_form(right, Form::transposed));
  });
}

TEST(Basics, NameWhatIsWrong) {
  const auto x = zeros<double, 1>({4}, partitioned(line()));
  const auto y = zeros<double, 1>({5}, partitioned(line()));
  EXPECT_ERROR(vdot(x, y), "vdot: shapes (4) and (5) differ");
  EXPECT_ERROR(axpy(1, x, y), "axpy: shapes (4) and (5) differ");
  EXPECT_ERROR(identity<float>(-1, x.sharding()), "identity: shape (-1, -1) has a negative extent");
}

// The library makes these calls under CUDA, and where Kokkos Kernels has no BLAS. They take a row-major matrix for its
// column-major transpose.
TEST(Blas, IsRightWithoutKokkosKernels) {
  if (!detail::has_device_lapack) GTEST_SKIP();  // they are then the host's
  const detail::vendor::Blas direct = detail::vendor::direct_blas();
  Dice dice;
  const std::vector<Mesh> meshes{line()};
  for (const ElementType& type : {element_type<float>(), element_type<double>(), element_type<Kokkos::complex<float>>(),
                                  element_type<Kokkos::complex<double>>()}) {
    Trial trial(dice, meshes, type);
    const auto stored = [&](const Dense& d) {
      return trial.spread(in_form(d, Form::transposed), replicated(line()), {1, 1});
    };
    const auto cells = [](const AnyArray& array) { return detail::flipped(array.state().interior); };
    const auto value = [](const AnyArray& array) { return in_form(collect(array), Form::transposed); };
    const Dense a = trial.whole_numbers(5, 3);
    const Dense b = trial.whole_numbers(5, 4);
    const Dense c = trial.whole_numbers(3, 4);
    const AnyArray product = stored(c);
    direct.gemm(queue(), 'C', 'N', 2, cells(stored(a)), cells(stored(b)), -1, cells(product));
    EXPECT_TRUE(value(product) == 2.0 * (in_form(a, Form::adjoint) * b) - c);

    const Dense x = trial.whole_numbers(3, 1);
    const AnyArray y = stored(Dense(5, 1));
    direct.gemv(queue(), 'N', 3, cells(stored(a)), cells(stored(x)), 0, cells(y));
    EXPECT_TRUE(value(y) == 3.0 * (a * x));

    Dense t = triangle_of(trial.whole_numbers(4, 4), Triangle::upper);
    for (Index i = 0; i < 4; ++i) t(i, i) = 2;
    const AnyArray sides = stored(c * in_form(t, Form::transposed));
    direct.trsm(queue(), 'R', 'U', 'T', 'N', cells(stored(t)), cells(sides));
    EXPECT_TRUE(value(sides) == c);
  }
}

TEST(Norm, EqualsTheSerialNorms) {
  Dice dice;
  for_trials(dice, 4, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dims shape = dice.shape(2);
    const Dense matrix = trial.uniform(shape[0], shape[1]);
    const Dense column = trial.uniform(shape[0], 1);
    const Array<T, 2> a(trial.spread(matrix));
    const Array<T, 1> x(trial.spread(column, 1));
    const auto expect_norm = [&](double value, double expected) {
      EXPECT_NEAR(value, expected, 30 * trial.epsilon() * expected);
    };
    const auto length = [](const Dense& d) { return std::sqrt(trace_of(in_form(d, Form::adjoint) * d).real()); };
    expect_norm(norm(a), length(matrix));
    expect_norm(norm(a, Norm::one), one_norm(matrix));
    expect_norm(norm(a, Norm::infinity), one_norm(in_form(matrix, Form::transposed)));
    expect_norm(norm(x, Norm::two), length(column));
    expect_norm(norm(x, Norm::one), one_norm(column));
    expect_norm(norm(x, Norm::infinity), one_norm(in_form(column, Form::transposed)));

    const Dense tall = trial.conditioned(shape[0] + shape[1], shape[1], dice.one_of<double>({1, 1.001, 10}));
    const Array<T, 2> known(trial.spread(in_form(tall, any_form(dice))));
    expect_norm(norm(known, Norm::two), shape[1] == 0 ? 0 : 1);
  });
}

TEST(Norm, SumsMoreRowsThanOneBandHolds) {
  const ScopedTuning bands(detail::on_gpu, [](detail::Tuning& tuning) { tuning.line_sum_terms = 300; });
  const auto a = arange<double, 2>({100, 70}, partitioned(plane()));
  EXPECT_EQ(norm(a, Norm::one), 100 * 69 + 70.0 * 99 * 50);
  EXPECT_EQ(norm(a, Norm::infinity), 70.0 * 99 * 70 + 69 * 35);
}

TEST(Norm, OverflowsOnlyIfTheResultDoes) {
  for (const double unit : {1e300, 1e-300, 0x1p-1070}) {
    EXPECT_DOUBLE_EQ(norm(vector_of<double>({3 * unit, 0, -4 * unit})), 5 * unit);
    EXPECT_DOUBLE_EQ(norm(vector_of<Kokkos::complex<double>>({{3 * unit, 4 * unit}}), Norm::one), 5 * unit);
  }
  for (const double unit : {1e300, 1e-300}) {
    EXPECT_NEAR(norm(full<double, 2>({4, 9}, partitioned(plane()), unit), Norm::two), 6 * unit, 1e-14 * unit);
  }
  EXPECT_FLOAT_EQ(norm(vector_of<float>({3e37F, 4e37F})), 5e37F);
  EXPECT_EQ(norm(vector_of<double>({1.5e308, 1.5e308})), HUGE_VAL);
}

TEST(Norm, PassesOnNanAndInfinity) {
  const auto a = zeros<double, 2>({5, 4}, partitioned(plane()));
  for (const Norm kind : {Norm::frobenius, Norm::one, Norm::two, Norm::infinity}) {
    set_element(a, {4, 1}, 0);
    EXPECT_EQ(norm(a, kind), 0);
    set_element(a, {4, 1}, -HUGE_VAL);
    EXPECT_EQ(norm(a, kind), HUGE_VAL);
    set_element(a, {4, 1}, std::nan(""));
    EXPECT_TRUE(std::isnan(norm(a, kind)));
  }
}

}  // namespace kshard::test
