#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

/// Small whole numbers, so that every order of summation gives the same result.
template <class T>
std::vector<T> small_numbers(Dice& dice, Index count) {
  std::vector<T> values;
  for (Index i = 0; i < count; ++i) {
    values.push_back(detail::Convert<T>()(dice.number(-4, 4)));
    if constexpr (detail::is_complex<T>) values.back().imag() = static_cast<typename T::value_type>(dice.number(-4, 4));
  }
  return values;
}

template <class T>
std::vector<T> serial_product(const std::vector<T>& a, const Dims& shape, const std::vector<T>& x, int summed) {
  std::vector<T> y(static_cast<std::size_t>(shape[1 - summed]), T(0));
  for_each_index(whole_of(shape), [&](const Dims& at) {
    y[static_cast<std::size_t>(at[1 - summed])] +=
        a[static_cast<std::size_t>(flat(at, shape))] * x[static_cast<std::size_t>(at[summed])];
  });
  return y;
}

template <class T>
void expect_serial_product(Dice& dice, const std::vector<Mesh>& meshes) {
  const auto sharding = [&](const Dims& shape) {
    const Mesh mesh = dice.one_of(meshes);
    return Sharding(mesh, dice.partition(mesh.grid(), shape));
  };
  const Dims shape = dice.shape(2);
  const int summed = dice.number(0, 1);
  const std::vector<T> a_values = small_numbers<T>(dice, shape.size());
  const std::vector<T> x_values = small_numbers<T>(dice, shape[summed]);
  const Sharding of_a = sharding(shape);
  const Array<const T, 2> a = from_values(shape.as_shape<2>(), of_a, a_values, dice.ghosts(2, 1));
  const Sharding of_x = sharding({shape[summed]});
  const auto x = from_values<T, 1>({shape[summed]}, of_x, x_values, Ghosts(dice.number(0, 1)));
  const auto y = ones<T, 1>({shape[1 - summed]}, sharding({shape[1 - summed]}), Ghosts(1));
  summed == 1 ? matmul_into(y, a, x) : matmul_into(y, x, a);

  const std::vector<T> expected = serial_product(a_values, shape, x_values, summed);
  EXPECT_TRUE(values_of(y) == expected) << to_string(a) << ", " << to_string(x) << ", " << to_string(y);
  EXPECT_TRUE(values_of(summed == 1 ? matmul(a, x) : matmul(x, a)) == expected);
}

}  // namespace

TEST(MatVec, EqualsTheSerialProductOnAnyShardings) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    for (int i = 0; i < 6; ++i) {
      expect_serial_product<float>(dice, meshes);
      expect_serial_product<double>(dice, {meshes[1]});
      expect_serial_product<Kokkos::complex<float>>(dice, {meshes[0]});
      expect_serial_product<Kokkos::complex<double>>(dice, meshes);
    }
  }
}

TEST(MatVec, EqualsJaxs) {
  std::vector<float> y;
  int rows_checked = 0;
  for (const std::string& text : reference_lines("matvec.txt")) {
    std::istringstream in(text);
    if (read<std::string>(in) == "matvec") {
      const std::vector<random::Key> keys = random::split(random::key(read<Index>(in)), 2);
      const Shape<2> shape{read<Index>(in), read<Index>(in)};
      y = values_of(matmul(random::normal<float, 2>(keys[0], shape, {line(), P(none, "x")}),
                           random::normal<float, 1>(keys[1], {shape[1]}, partitioned(line()))));
      continue;
    }
    const auto row = read<std::size_t>(in);
    read<double>(in);
    EXPECT_NEAR(y.at(row), read<double>(in), 1e-4) << text;
    ++rows_checked;
  }
  EXPECT_EQ(rows_checked, 64);
}

TEST(MatVec, SendsOnlyVectorsAndAllocatesNothingOnceWarm) {
  const auto a = ones<double, 2>({500, 400}, partitioned(plane()));
  const auto x = ones<double, 1>({400}, partitioned(line()));
  const auto y = matmul(a, x, partitioned(line()));
  const Index sent = plane().bytes_sent() + line().bytes_sent();
  EXPECT_EQ(kokkos_events_of([&] { matmul_into(y, a, x); }).allocations, std::vector<std::string>());
  EXPECT_LE(plane().bytes_sent() + line().bytes_sent() - sent, (2 * 500 + 400) * 8);
  EXPECT_EQ(values_of(y), std::vector<double>(500, 400));
}

TEST(MatVec, ScattersTheSumsWhereTheResultIsCutFurther) {
  NEED_SEVERAL_RANKS();
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {Transport::fastest, 32});
  const auto a = arange<float, 2>({29, 3}, partitioned(mesh));
  const auto x = ones<float, 1>({3}, {mesh, P("y")});
  const auto y = zeros<float, 1>({29}, {mesh, P(axes("x", "y"))});
  const Index others = a.box().shape()[0] - y.box().shape()[0];
  EXPECT_EQ(mpi_calls_of([&] { matmul_into(y, a, x); }).bytes_sent, others * 4);
  EXPECT_TRUE(has_cells(y, [](const Dims& at) { return 9 * at[0] + 3; }));
}

TEST(MatVec, MayOverwriteItsVector) {
  const auto a = arange<double, 2>({3, 3}, {line(), P(none, "x")});
  const auto x = ones<double, 1>({3}, partitioned(line()));
  matmul_into(x, a, x);
  EXPECT_EQ(values_of(x), (std::vector<double>{3, 12, 21}));
}

TEST(Blas, IsTheVendors) {
  const auto expect_vendor = [](auto one) {
    using T = decltype(one);
    const auto a = full<T, 2>({16, 16}, partitioned(plane()), one, Ghosts(1));
    const auto x = full<T, 1>({16}, partitioned(line()), one);
    const auto calls = [](const std::string& routine, const std::function<void()>& f) {
      const std::vector<std::string> regions = kokkos_events_of(f).regions;
      const auto is_it = [&](const std::string& name) {
        return name.find("::" + routine + "[TPL_") != std::string::npos;
      };
      return std::count_if(regions.begin(), regions.end(), is_it);
    };
    SCOPED_TRACE(to_string(element_type<T>()));
    EXPECT_EQ(calls("gemv", [&] { matmul(a, x); }), 1);
    EXPECT_EQ(calls("gemm", [&] { matmul(a, a); }), 1);
    EXPECT_EQ(calls("trsm", [&] { solve_triangular(a, a, Triangle::lower); }), world_rank() == 0 ? 1 : 0);
  };
  expect_vendor(1.F);
  expect_vendor(1.0);
  expect_vendor(Kokkos::complex<float>(1));
  expect_vendor(Kokkos::complex<double>(1));
}

TEST(MatVec, NamesWhatIsWrong) {
  const auto a = zeros<float, 2>({4, 6}, partitioned(plane()));
  const auto x = zeros<float, 1>({6}, partitioned(line()));
  EXPECT_ERROR(matmul(x, a), "matmul: cannot multiply shapes (6) and (4, 6)");
  EXPECT_ERROR(matmul_into(x, a, x), "the result has shape (4), but the target has (6)");
  EXPECT_ERROR(matmul(a, x, a.sharding()), "matmul: spec P(x,y) has 2 entries");
}

}  // namespace kshard::test
