// NumPy's everyday calls, beside NumPy on one core and JAX on all.

#include "bench/benchmark.hpp"
#include "bench/limits.hpp"

namespace kshard::bench {
namespace {

using Field = Array<double, 3>;

Sharding slabs() { return partitioned(Mesh(MPI_COMM_WORLD, {{"x", automatic}})); }

Field normal_cube(int seed, Index n, const Sharding& sharding) {
  return random::normal<double, 3>(random::key(seed), {n, n, n}, sharding);
}

struct Decay {
  KOKKOS_FUNCTION double operator()(double a, double b, double c) const { return a + 2 * b * std::exp(-c); }
};

/// The sum of `cumsum`, in which each element counts once for each from itself on.
struct TermOfScan {
  GlobalView<double, 3> a;
  Index n;
  int axis;

  KOKKOS_FUNCTION double operator()(Index i, Index j, Index k) const {
    return a(i, j, k) * static_cast<double>(n - Point<3>{i, j, k}[axis]);
  }
};

void enter_python_peers(Benchmark& benchmark, const std::string& suffix, const std::string& name, Index n,
                        double expected, double tolerance) {
  benchmark.enter_python("JAX" + suffix, {name, n, ""}, expected, tolerance);
  benchmark.enter_python("NumPy" + suffix, {"numpy_" + name, n, ""}, expected, tolerance);
}

/// The fastest limit comes first, and the others are given as shares of its rate.
Outcome as_rates(const Benchmark& benchmark, double bytes) {
  std::vector<Result> results = benchmark.run();
  const auto is_faster_limit = [](const Result& a, const Result& b) {
    return a.role == Role::limit && (b.role != Role::limit || a.median < b.median);
  };
  const auto fastest = std::min_element(results.begin(), results.end(), is_faster_limit);
  std::rotate(results.begin(), fastest, fastest + 1);
  for (Result& result : results) result.bytes = bytes;
  return {benchmark.work(), results};
}

/// `reduce` works along an axis, and `is_right` checks its result.
Outcome along_each_axis(const Options& options, const std::string& name, Index n,
                        const std::function<Array<double, 3>(const Field&, int)>& reduce,
                        const std::function<bool(const Field&, const Field&, int)>& is_right) {
  const Field a = normal_cube(0, n, slabs());
  Benchmark benchmark(options, fmt::format("f64 {}^3, cut on axis 0", n));
  enter_read_limits(benchmark, {a.local().data()}, a.box().size() * Index{sizeof(double)});
  for (int axis = 0; axis < 3; ++axis) {
    const auto work = [&, axis] { return reduce(a, axis); };
    const std::string along = fmt::format(" along {}", axis);
    benchmark.enter("kshard" + along, Role::kshard, work, [&] { return is_right(a, work(), axis); });
    enter_python_peers(benchmark, along, fmt::format("{}_{}", name, axis), n, sum(work()),
                       1e-9 * static_cast<double>(n * n));
  }
  return as_rates(benchmark, static_cast<double>(a.size()) * sizeof(double));
}

}  // namespace

Outcome expression_case(const Options& options, Index n) {
  const Field a = normal_cube(0, n, slabs());
  const Field b = normal_cube(1, n, a.sharding());
  const Field c = normal_cube(2, n, a.sharding());
  const double expected = reduce(Sum(), Decay(), a, b, c);
  const double tolerance = 1e-12 * static_cast<double>(a.size());
  Field fresh;
  const Field out = empty_like(a);
  const auto is_right = [&](const Field& result) {
    return [&] { return std::abs(sum(result) - expected) <= tolerance; };
  };
  const auto reset = [&] { fill(out, 0); };

  Benchmark benchmark(options, fmt::format("a + 2 b exp(-c), f64 {}^3, into a new array", n));
  const auto lazily = [&] {
    fresh = Field();
    fresh = a + 2 * b * exp(-c);
  };
  const auto by_hand = [&] {
    fresh = Field();
    fresh = map(Decay(), a, b, c);
  };
  benchmark.enter("kshard", Role::kshard, lazily, is_right(fresh));
  benchmark.enter("map", Role::peer, by_hand, is_right(fresh));
  benchmark.enter(
      "kshard, existing array", Role::kshard, [&] { out = a + 2 * b * exp(-c); }, is_right(out), reset);
  benchmark.enter(
      "map_into", Role::peer, [&] { map_into(out, Decay(), a, b, c); }, is_right(out), reset);
  enter_python_peers(benchmark, "", "expression", n, expected, tolerance);
  return {benchmark.work(), benchmark.run()};
}

Outcome mean_case(const Options& options, Index n) {
  return along_each_axis(
      options, "mean", n, [](const Field& a, int axis) { return mean(a, axis, keepdims); },
      [](const Field& a, const Field& means, int axis) { return max(abs(sum(a - means, axis))) < 1e-9; });
}

Outcome max_case(const Options& options, Index n) {
  return along_each_axis(
      options, "max", n, [](const Field& a, int axis) { return max(a, axis, keepdims); },
      [](const Field& a, const Field& largest, int axis) { return all(a <= largest) && all(any(a == largest, axis)); });
}

Outcome cumsum_case(const Options& options, Index n) {
  const Field a = normal_cube(0, n, slabs());
  const Field out = empty_like(a);
  const auto reset = [&] { fill(out, 0); };
  const double tolerance = 1e-10 * static_cast<double>(a.size());
  Benchmark benchmark(options, fmt::format("f64 {}^3, cut on axis 0; kshard writes into an existing array", n));
  if (benchmark.has_host_peers()) {
    const auto copy = [&] {
      copy_memory(out.local().data(), a.local().data(), a.box().size() * Index{sizeof(double)});
    };
    benchmark.enter(
        "memcpy of the shard", Role::limit, copy, [&] { return all(out == a); }, reset);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double expected = reduce_indices(Sum(), TermOfScan{a.global(), n, axis}, a);
    const std::string along = fmt::format(" along {}", axis);
    benchmark.enter(
        "kshard" + along, Role::kshard, [&, axis] { cumsum_into(out, a, axis); },
        [&] { return std::abs(sum(out) - expected) <= tolerance; }, reset);
    enter_python_peers(benchmark, along, fmt::format("cumsum_{}", axis), n, expected, tolerance);
  }
  return as_rates(benchmark, 2 * static_cast<double>(a.size()) * sizeof(double));
}

Outcome reshape_case(const Options& options, Index n) {
  const Sharding rows = slabs();
  const auto source = random::normal<double, 2>(random::key(0), {n, 2 * n}, rows);
  const Sharding columns(rows.mesh(), P(none, "x"));
  const auto reshaped = empty<double, 2>({2 * n, n}, columns);
  const auto resharded = empty<double, 2>(source.shape(), columns);
  const auto holds_the_draws = [&](const Array<double, 2>& a) {
    return [&] { return all(a == random::normal<double, 2>(random::key(0), a.shape(), columns)); };
  };
  Benchmark benchmark(options, fmt::format("f64 {0} x {1} in rows, to {1} x {0} in columns", n, 2 * n));
  benchmark.enter(
      "kshard", Role::kshard, [&] { reshape_into(reshaped, source); }, holds_the_draws(reshaped));
  benchmark.enter(
      "kshard reshard", Role::limit, [&] { reshard_into(resharded, source); }, holds_the_draws(resharded));
  if (n % rows.mesh().size() == 0) {
    benchmark.enter_jax("reshape", n, sum(source), 1e-12 * static_cast<double>(source.size()));
  }
  return {benchmark.work(), benchmark.run()};
}

Outcome sort_case(const Options& options, Index n) {
  const auto a = random::normal<float, 1>(random::key(0), {n}, slabs());
  Array<float, 1> sorted;
  const auto work = [&] {
    sorted = {};
    sorted = sort(a);
  };
  Benchmark benchmark(options, fmt::format("{} f32, cut, into a new array", n));
  benchmark.enter("kshard", Role::kshard, work,
                  [&] { return all(diff(sorted) >= 0) && exact_sum(sorted) == exact_sum(a); });
  enter_python_peers(benchmark, "", "sort", n, sum(a), 1e-3 * std::sqrt(static_cast<double>(n)));
  return {benchmark.work(), benchmark.run()};
}

}  // namespace kshard::bench
