#include "bench/benchmark.hpp"
#include "bench/scalapack.hpp"
#include "bench/scalapack_algebra.hpp"

#include <cmath>

namespace kshard::bench {
namespace {

using Matrix = Array<double, 2>;

Sharding blocks() { return partitioned(Mesh::xy(MPI_COMM_WORLD)); }

/// Enters one product on each rank, with as many multiply-adds as its share of the work and nothing to send.
template <class T>
void enter_gemm_limit(Benchmark& benchmark, const Options& options, const Shape<2>& a_shape, const Shape<2>& b_shape,
                      Form form) {
  if (options.no_peers) return;
  const Sharding alone = replicated(Mesh(MPI_COMM_SELF, {{"x", 1}}));
  const auto a = random::normal<T, 2>(random::key(0), a_shape, alone);
  const auto b = random::normal<T, 2>(random::key(1), b_shape, alone);
  const MatmulOptions how{1, 0, form};
  const auto c = matmul(a, b, how);
  benchmark.enter(
      "local gemm", Role::limit, [=] { matmul_into(c, a, b, how); }, [=] { return c.size() == 0 || norm(c) > 0; },
      [=] { fill(c, 0); });
}

/// Freivalds's test: `c v` against `a (b v)`.
template <class T>
bool is_product(const Array<T, 2>& c, const Array<T, 2>& a, const Array<T, 2>& b, const MatmulOptions& how) {
  const auto v = random::normal<T, 1>(random::key(2), {c.shape()[1]}, replicated(c.mesh()));
  const auto difference = matmul(c, v);
  const T size = norm(difference);
  matmul_into(difference, a, matmul(b, v), {1, -1, how.a});
  return norm(difference) < 1000 * std::numeric_limits<T>::epsilon() * size;
}

template <class T>
Outcome race_product(const Options& options, const char* name, Index size, const Shape<2>& a_shape, Index columns,
                     Form form, const Sharding& of_a, const Sharding& of_b) {
  const bool is_plain = form == Form::plain;
  const auto a = random::normal<T, 2>(random::key(0), a_shape, of_a);
  const auto b = random::normal<T, 2>(random::key(1), {a_shape[is_plain ? 1 : 0], columns}, of_b);
  const MatmulOptions how{1, 0, form};
  const auto c = matmul(a, b, how);
  Benchmark benchmark(
      options, fmt::format("{} {}{} times {}, by {}", to_string(element_type<T>()), to_string(a.shape()),
                           is_plain ? "" : "^T", to_string(b.shape()), to_string(matmul_cost(c, a, b, how).schedule)));
  benchmark.enter(
      "kshard", Role::kshard, [&] { matmul_into(c, a, b, how); }, [&] { return is_product(c, a, b, how); },
      [&] { fill(c, 0); });
  const double total = exact_sum(c);
  const double tolerance = 1000 * std::numeric_limits<T>::epsilon() * norm(c);
#if KSHARD_BENCH_SCALAPACK
  if (benchmark.has_host_peers()) benchmark.enter_best(scalapack_products(a, b, !is_plain), total, tolerance);
#endif
  benchmark.enter_jax(name, size, total, tolerance);
  const Shape<2> a_share{a.box().extent(0), is_plain ? a_shape[1] : a.box().extent(1)};
  enter_gemm_limit<T>(benchmark, options, a_share, {a_share[is_plain ? 1 : 0], c.box().extent(1)}, form);
  return {benchmark.work(), benchmark.run()};
}

template <class T>
Outcome race_square_product(const Options& options, const char* name, Index n) {
  const Sharding sharding = blocks();
  return race_product<T>(options, name, n, {n, n}, n, Form::plain, sharding, sharding);
}

Outcome race_narrow_product(const Options& options, const char* name, Index n, Form form) {
  const Sharding rows = partitioned(Mesh(MPI_COMM_WORLD, {{"x", automatic}}));
  return race_product<double>(options, name, n, {n, 128}, 128, form, rows, rows);
}

/// LAPACK's test of a solution.
bool solves(const Factor<double>& factor, const Matrix& a) {
  const auto b = random::normal<double, 1>(random::key(2), {a.shape()[0]}, replicated(a.mesh()));
  const auto x = factor.solve(b);
  matmul_into(b, a, x, {1, -1});
  return norm(b, Norm::one) < 30 * std::numeric_limits<double>::epsilon() * norm(a, Norm::one) * norm(x, Norm::one);
}

/// kshard's time includes allocation and resharding. ScaLAPACK starts from its own layout, and works in place.
template <class F>
Outcome race_factorization(const Options& options, const char* name, const Matrix& a) {
  const Index n = a.shape()[0];
  Benchmark benchmark(options, fmt::format("f64 {}^2, with resharding", n));
  std::optional<F> factor;
  benchmark.enter(
      "kshard", Role::kshard, [&] { factor.emplace(a); }, [&] { return solves(*factor, a); });
  const double expected = factor->log_determinant();
  const double tolerance = 1e-9 * static_cast<double>(n);
#if KSHARD_BENCH_SCALAPACK
  if (benchmark.has_host_peers())
    benchmark.enter_best(std::is_same_v<F, Lu<double>> ? scalapack_lu(a) : scalapack_cholesky(a), expected, tolerance);
#endif
  benchmark.enter_jax(name, n, expected, tolerance);
  return {benchmark.work(), benchmark.run()};
}

}  // namespace

Outcome matmul_case(const Options& options, Index n) { return race_square_product<double>(options, "matmul", n); }
Outcome matmul_f32_case(const Options& options, Index n) {
  return race_square_product<float>(options, "matmul_f32", n);
}
Outcome tall_case(const Options& options, Index n) { return race_narrow_product(options, "tall", n, Form::plain); }
Outcome inner_case(const Options& options, Index n) {
  return race_narrow_product(options, "inner", n, Form::transposed);
}

Outcome batched_case(const Options& options, Index n) {
  const Index count = std::min(2 * n * n, 2 * ((Index{1} << 23) / (n * n) + 1));
  const Sharding batches = partitioned(Mesh(MPI_COMM_WORLD, {{"x", automatic}}));
  const auto a = random::normal<double, 3>(random::key(0), {count, n, n}, batches);
  const auto b = random::normal<double, 3>(random::key(1), a.shape(), batches);
  const auto c = empty_like(a);
  const auto is_right = [&] { return is_product(slice(c, -1), slice(a, -1), slice(b, -1), {}); };
  Benchmark benchmark(options, fmt::format("{} products of f64 {}^2, cut by batch", count, n));
  benchmark.enter(
      "kshard", Role::kshard, [&] { matmul_into(c, a, b); }, is_right, [&] { fill(c, 0); });
#if KSHARD_BENCH_SCALAPACK
  const auto by_blas = [&, side = static_cast<int>(n)] {
    const double one = 1;
    const double zero = 0;
    const double* const left = a.local().data();
    const double* const right = b.local().data();
    double* const result = c.local().data();
    for (Index at = 0; at < c.box().size(); at += n * n) {
      dgemm_("N", "N", &side, &side, &side, &one, right + at, &side, left + at, &side, &zero, result + at, &side, 1, 1);
    }
  };
  if (benchmark.has_host_peers())
    benchmark.enter("local gemm of each", Role::limit, by_blas, is_right, [&] { fill(c, 0); });
#endif
  benchmark.enter_jax("batched", n, sum(c), 1e-9 * norm(c));
  const Index rows = a.box().extent(0) * n;
  enter_gemm_limit<double>(benchmark, options, {rows, n}, {n, n}, Form::plain);
  return {benchmark.work(), benchmark.run()};
}

Outcome cholesky_case(const Options& options, Index n) {
  const auto a = random::normal<double, 2>(random::key(0), {n, n}, blocks());
  axpy(1, transpose(a), a);
  axpy(static_cast<double>(n + 10), identity<double>(n, a.sharding()), a);
  return race_factorization<Cholesky<double>>(options, "cholesky", a);
}

Outcome lu_case(const Options& options, Index n) {
  return race_factorization<Lu<double>>(options, "lu", random::normal<double, 2>(random::key(0), {n, n}, blocks()));
}

}  // namespace kshard::bench
