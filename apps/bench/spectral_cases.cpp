// kshard's times include allocation and resharding. ScaLAPACK and ELPA start from their own layout, and work in place.

#include "bench/benchmark.hpp"
#include "bench/elpa_peer.hpp"
#include "bench/scalapack_algebra.hpp"

namespace kshard::bench {
namespace {

using Matrix = Array<double, 2>;
using Vector = Array<double, 1>;

Matrix normal_square(Index n, bool needs_elpa) {
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD);
  return random::normal<double, 2>(random::key(0), {n, n},
                                   needs_elpa && KSHARD_ELPA == 0 ? replicated(mesh) : partitioned(mesh));
}

Vector probe_for(const Matrix& a) {
  return random::normal<double, 1>(random::key(2), {a.shape()[1]}, replicated(a.mesh()));
}

bool are_close(const Vector& found, const Vector& expected) {
  const Vector difference = reshard(found, expected.sharding()) - expected;
  return norm(difference) <= 1e-11 * norm(expected);
}

bool has_orthonormal_columns(const Matrix& q) {
  const Vector x = probe_for(q);
  return are_close(matmul(matmul(q, x), q), x);
}

Vector times_diagonal(const Vector& diagonal, const Vector& x) { return diagonal * reshard(x, diagonal.sharding()); }

Outcome race_svd(const Options& options, const Matrix& a) {
  const bool is_square = a.shape()[0] == a.shape()[1];
  Benchmark benchmark(options, fmt::format("f64 {}, with both factors", to_string(a.shape())));
  Svd<double> found;
  const auto work = [&] {
    found = {};
    found = svd(a);
  };
  benchmark.enter("kshard", Role::kshard, work, [&] {
    const Vector x = probe_for(a);
    return has_orthonormal_columns(found.u) &&
           are_close(matmul(found.u, times_diagonal(found.s, matmul(found.vh, x))), matmul(a, x));
  });
  const double total = sum(found.s);
#if KSHARD_BENCH_SCALAPACK
  if (benchmark.has_host_peers() && is_square) benchmark.enter_best(scalapack_svd(a), total, 1e-11 * total);
#endif
  benchmark.enter_python("NumPy", {is_square ? "numpy_svd" : "numpy_svd_tall", a.shape()[0], ""}, total, 1e-11 * total);
  return {benchmark.work(), benchmark.run()};
}

}  // namespace

Outcome qr_r_case(const Options& options, Index n) {
  const Matrix a = normal_square(n, false);
  Benchmark benchmark(options, fmt::format("f64 {}^2, without q", n));
  Matrix r;
  const auto work = [&] {
    r = {};
    r = qr_r(a);
  };
  benchmark.enter("kshard", Role::kshard, work, [&] {
    const Vector x = probe_for(a);
    return are_close(matmul(matmul(r, x), r), matmul(matmul(a, x), a));
  });
#if KSHARD_BENCH_SCALAPACK
  if (benchmark.has_host_peers())
    benchmark.enter_best(scalapack_qr(a, false), sum(log(diagonal(r))), 1e-9 * static_cast<double>(n));
#endif
  return {benchmark.work(), benchmark.run()};
}

Outcome qr_case(const Options& options, Index n) {
  const Matrix a = normal_square(n, false);
  Benchmark benchmark(options, fmt::format("f64 {}^2, with q", n));
  Qr<double> found;
  const auto work = [&] {
    found = {};
    found = qr(a);
  };
  benchmark.enter("kshard", Role::kshard, work, [&] {
    const Vector x = probe_for(a);
    return has_orthonormal_columns(found.q) && are_close(matmul(found.q, matmul(found.r, x)), matmul(a, x));
  });
#if KSHARD_BENCH_SCALAPACK
  const double total = sum(abs(found.q));
  if (benchmark.has_host_peers()) benchmark.enter_best(scalapack_qr(a, true), total, 1e-9 * total);
#endif
  return {benchmark.work(), benchmark.run()};
}

Outcome eigh_case(const Options& options, Index n) {
  const Matrix a = normal_square(n, true);
  axpy(1, transpose(a), a);
  Benchmark benchmark(options, fmt::format("f64 {}^2 as {}, with all vectors", n, to_string(a.sharding())));
  Eigenpairs<double> found;
  const auto work = [&] {
    found = {};
    found = eigh(a);
  };
  benchmark.enter("kshard", Role::kshard, work, [&] {
    const Vector x = probe_for(a);
    const Matrix& v = found.vectors;
    return has_orthonormal_columns(v) && are_close(matmul(a, matmul(v, x)), matmul(v, times_diagonal(found.values, x)));
  });
  [[maybe_unused]] const double total = sum(abs(found.values));
#if KSHARD_BENCH_ELPA
  if (benchmark.has_host_peers()) benchmark.enter_best(elpa_eigh(a), total, 1e-11 * total);
#endif
#if KSHARD_BENCH_SCALAPACK
  if (benchmark.has_host_peers()) benchmark.enter_best(scalapack_eigh(a), total, 1e-11 * total);
#endif
  return {benchmark.work(), benchmark.run()};
}

Outcome svd_case(const Options& options, Index n) { return race_svd(options, normal_square(n, true)); }

Outcome svd_tall_case(const Options& options, Index n) {
  const Sharding rows = partitioned(Mesh(MPI_COMM_WORLD, {{"x", automatic}}));
  return race_svd(options, random::normal<double, 2>(random::key(0), {n, std::clamp<Index>(n / 1024, 1, 128)}, rows));
}

}  // namespace kshard::bench
