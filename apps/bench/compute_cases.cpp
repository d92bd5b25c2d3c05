#include "bench/benchmark.hpp"
#include "bench/limits.hpp"
#include "bench/peers.hpp"

namespace kshard::bench {
namespace {

Mesh line_of_ranks() { return {MPI_COMM_WORLD, {{"x", automatic}}}; }

bool is_near(double value, double expected, double tolerance) { return std::abs(value - expected) <= tolerance; }

struct Product {
  GlobalView<float, 2> a;
  GlobalView<float, 1> v;

  KOKKOS_FUNCTION double operator()(Index i, Index j) const { return static_cast<double>(a(i, j)) * v(j); }
};

struct Formula {
  KOKKOS_FUNCTION double operator()(double x, double y) const { return 2 * x + y * y; }
};

struct DiffersFromSingleDraw {
  GlobalView<float, 2> a;
  Index n;

  KOKKOS_FUNCTION bool operator()(Index i, Index j) const {
    return (i + j) % 16 == 0 && a(i, j) != random::normal_at<float>(random::key(0), i * n + j);
  }
};

}  // namespace

Outcome matvec_case(const Options& options, Index n) {
  const Mesh mesh = line_of_ranks();
  const auto a = random::normal<float, 2>(random::key(0), {n, 2 * n}, {mesh, P(none, "x")});
  const auto v = random::normal<float, 1>(random::key(1), {2 * n}, partitioned(mesh));
  const auto y = zeros<float, 1>({n}, replicated(mesh));
  const double total = reduce_indices(Sum(), Product{a.global(), v.global()}, a);
  const double tolerance = 1e-5 * static_cast<double>(n);

  Benchmark benchmark(options, fmt::format("f32 {} x {}, columns cut", n, 2 * n));
  const auto is_right = [&] { return is_near(sum(y), total, tolerance); };  // the sum is that of rank 0's copy
  const auto reset = [&] { fill(y, 0); };
  benchmark.enter(
      "kshard", Role::kshard, [&] { matmul_into(y, a, v); }, is_right, reset);
#if KSHARD_BENCH_SCALAPACK
  Array<float, 2> column_major;
  if (benchmark.has_host_peers() && 2 * n % mesh.size() == 0) {
    column_major = transpose(a);
    for (const bool is_row_major : {true, false}) {
      const Work work = scalapack_matvec(y.local().data(), (is_row_major ? a : column_major).local().data(),
                                         v.local().data(), static_cast<int>(n), static_cast<int>(2 * n), is_row_major);
      benchmark.enter(is_row_major ? "ScaLAPACK psgemv T" : "ScaLAPACK psgemv N", Role::peer, work, is_right, reset);
    }
  }
#endif
  benchmark.enter_jax("matvec", n, total, tolerance);
  enter_read_limits(benchmark, {a.local().data()}, a.box().size() * Index{sizeof(float)});
  return {benchmark.work(), benchmark.run()};
}

Outcome normal_case(const Options& options, Index n) {
  const Sharding rows = partitioned(line_of_ranks());
  Array<float, 2> a;
  Benchmark benchmark(options, fmt::format("f32 {}^2, with allocation", n));
  const auto draw = [&] {
    a = {};
    a = random::normal<float, 2>(random::key(0), {n, n}, rows);
  };
  benchmark.enter("kshard", Role::kshard, draw, [&] {
    return reduce_indices(Sum(), DiffersFromSingleDraw{a.global(), n}, a) == 0;
  });
  benchmark.enter(
      "kshard normal_into", Role::kshard, [&] { random::normal_into(a, random::key(0)); },
      [&] {
        return reduce_indices(Sum(), DiffersFromSingleDraw{a.global(), n}, a) == 0;
      },
      [&] { fill(a, 0); });
  benchmark.enter_jax("normal", n, sum(a), 1e-5 * static_cast<double>(n));
  return {benchmark.work(), benchmark.run()};
}

Outcome sum_case(const Options& options, Index n) {
  const Sharding slabs = partitioned(line_of_ranks());
  const auto x = random::normal<double, 3>(random::key(0), {n, n, n}, slabs);
  const auto y = random::normal<double, 3>(random::key(1), {n, n, n}, slabs);
  const double expected = exact_sum(map(Formula(), x, y));
  const double tolerance = 1e-12 * static_cast<double>(x.size());

  Benchmark benchmark(options, fmt::format("sum of 2x + y^2, f64 {}^3, fused", n));
  double total = 0;
  benchmark.enter(
      "kshard", Role::kshard, [&] { total = reduce(Sum(), Formula(), x, y); },
      [&] { return is_near(total, expected, tolerance); });
  benchmark.enter_jax("sum", n, expected, tolerance);
  enter_read_limits(benchmark, {x.local().data(), y.local().data()}, x.box().size() * Index{sizeof(double)});
  return {benchmark.work(), benchmark.run()};
}

Outcome exact_sum_case(const Options& options, Index n) {
  const Mesh mesh = line_of_ranks();
  const auto x = random::normal<double, 3>(random::key(0), {n, n, n}, partitioned(mesh));
  const double in_another_order = exact_sum(transpose(x));

  Benchmark benchmark(options, fmt::format("f64 {}^3", n));
  double total = 0;
  benchmark.enter(
      "kshard", Role::kshard, [&] { total = exact_sum(x); }, [&] { return total == in_another_order; });
  benchmark.enter(
      "kshard sum", Role::limit, [&] { total = sum(x); },
      [&] { return is_near(total, in_another_order, 1e-14 * static_cast<double>(x.size())); });
  return {benchmark.work(), benchmark.run()};
}

}  // namespace kshard::bench
