#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

struct Weighted {
  KOKKOS_FUNCTION double operator()(int a, float b) const { return 1000.0 * a + b; }
};

Array<double, 2> twice_plus(const Array<double, 2>& x, const Array<const int, 2>& y) {
  return map(
      KOKKOS_LAMBDA(double a, int b) { return 2 * a + b; }, x, y);
}

struct Moments {
  KOKKOS_FUNCTION Values<float, 3> operator()(float x) const { return {1, x, x * x}; }
};

struct Span {
  int min;
  int max;
  bool has_odd;
};

struct SpanOf {
  KOKKOS_FUNCTION Span operator()(int x) const { return {x, x, x % 2 != 0}; }
  KOKKOS_FUNCTION Span operator()(const Span& a, const Span& b) const {
    return {a.min < b.min ? a.min : b.min, a.max > b.max ? a.max : b.max, a.has_odd || b.has_odd};
  }
};

Index sum_of_steps_down(const Array<int, 2>& a) {
  const auto u = a.global();
  return reduce_indices(
      Sum(), KOKKOS_LAMBDA(Index i, Index j) { return (u(i + 1, j) - u(i, j)) * (i + 1); }, a);
}

}  // namespace

TEST(Map, CombinesArraysWhoseGhostsDiffer) {
  in_both_styles([] {
    const auto x = arange<double, 2>({7, 5}, partitioned(plane()), Ghosts(1));
    const auto z = twice_plus(x, arange<int, 2>({7, 5}, partitioned(plane()), Ghosts(0, 2)));
    EXPECT_TRUE(has_cells(z, [](const Dims& at) { return 3 * (at[0] * 5 + at[1]); }));

    const auto y = arange<float, 2>({7, 5}, x.sharding(), Ghosts(1));
    map_into(y, Weighted(), ones<int, 2>({7, 5}, x.sharding()), y);
    EXPECT_TRUE(has_cells(y, owned(
                                 y, [](const Dims& at) { return 1000 + at[0] * 5 + at[1]; }, 0)));
  });
}

TEST(Map, BroadcastsOverUncutAxesWithoutSending) {
  in_both_styles([] {
    const Sharding s = partitioned(plane());
    const auto scalar = arange<int, 2>({5, 4}, s);
    const auto vector = arange<float, 3>({5, 4, 3}, s);
    const Index sent = plane().bytes_sent();
    EXPECT_TRUE(has_cells(map(Weighted(), expand_dims(scalar, -1), vector), [](const Dims& at) {
      return 1000 * (at[0] * 4 + at[1]) + flat(at, {5, 4, 3});
    }));
    EXPECT_TRUE(has_cells(map(Weighted(), arange<int, 3>({1, 1, 3}, replicated(plane())), vector), [](const Dims& at) {
      return 1000 * at[2] + flat(at, {5, 4, 3});
    }));

    const auto column = arange<int, 2>({5, 1}, {plane(), P("x")});
    const auto row = arange<float, 2>({1, 4}, {plane(), P(none, "y")});
    const auto table = map(Weighted(), column, row);
    EXPECT_EQ(table.box(), scalar.box());
    EXPECT_TRUE(has_cells(table, [](const Dims& at) { return 1000 * at[0] + at[1]; }));
    EXPECT_EQ(reduce(Sum(), Weighted(), column, row), 4 * 10000 + 5 * 6);
    EXPECT_EQ(plane().bytes_sent(), sent);
  });
}

TEST(Map, ConvertsElementTypes) {
  const auto a = from_values<double, 1>({3}, partitioned(line()), {-1.75, 0, 2.5});
  EXPECT_EQ(values_of(astype<int>(a)), (std::vector{-1, 0, 2}));
  EXPECT_EQ(values_of(astype<bool>(a)), (std::vector{true, false, true}));
  const auto z = zeros<Kokkos::complex<double>, 1>({3}, a.sharding());
  astype_into(z, astype<Kokkos::complex<float>>(a));
  EXPECT_EQ(get_element(z, {0}), Kokkos::complex<double>(-1.75, 0));
}

TEST(Map, RefusesLayoutsThatDifferAndNamesBoth) {
  const auto rows = zeros<int, 2>({8, 8}, partitioned(line()));
  EXPECT_ERROR(map(Weighted(), rows, zeros<float, 2>({8, 7}, rows.sharding())),
               "map: shapes (8, 8) and (8, 7) differ on axis 1");
  EXPECT_NO_THROW(map(Weighted(), rows, zeros<float, 2>({8, 8}, {plane(), P(axes("x", "y"))})));
  NEED_SEVERAL_RANKS();
  const auto columns = zeros<float, 2>({8, 8}, {line(), P(none, "x")});
  EXPECT_ERROR(map(Weighted(), rows, columns), "(8, 8) as P(x) on", "(8, 8) as P(None,x) on", "reshard");
  EXPECT_ERROR(reduce(Max(), Weighted(), rows, columns), "reduce:", "reshard");
  EXPECT_ERROR(map(Weighted(), rows, zeros<float, 2>({1, 8}, rows.sharding())), "cut differently on axis 0");
}

TEST(Reduce, GivesSeveralValuesInOneAllReduce) {
  const ScopedVariable unchecked("KSHARD_CHECK", "0");
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD);
  in_both_styles([&] {
    const auto a = arange<float, 2>({10, 10}, {mesh, P("y")}, Ghosts(1));
    Values<float, 3> sums{};
    EXPECT_EQ(mpi_calls_of([&] { sums = reduce(Sum(), Moments(), a); }).all_reduces, world_size() > 1 ? 1 : 0);
    EXPECT_EQ(std::tuple(sums[0], sums[1], sums[2]), std::tuple(100, 4950, 328350));
    EXPECT_EQ(reduce(Max(), Moments(), a)[2], 99 * 99);
    EXPECT_EQ(reduce(Min(), Moments(), a)[0], 1);
  });
}

TEST(Reduce, TakesTheUsersOwnOperationAndIndices) {
  in_both_styles([] {
    const auto a = arange<int, 2>({301, 211}, partitioned(plane()), Ghosts(1));
    const Span span = reduce(Reducer{Span{1 << 30, -1, false}, SpanOf()}, SpanOf(), a);
    EXPECT_EQ(std::tuple(span.min, span.max, span.has_odd), std::tuple(0, 301 * 211 - 1, true));
    fill_halo(a, {{}, true, {Boundary::nearest()}});
    EXPECT_EQ(sum_of_steps_down(a), Index{211} * 211 * 300 * 301 / 2);
  });
}

}  // namespace kshard::test
