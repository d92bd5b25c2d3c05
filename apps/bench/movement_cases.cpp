#include "bench/benchmark.hpp"
#include "bench/limits.hpp"
#include "bench/peers.hpp"

namespace kshard::bench {
namespace {

/// The sources are normal draws of this key, so any cell can be checked without a second copy.
KOKKOS_FUNCTION random::Key source_key() { return random::key(0); }

struct IsMisplaced {
  GlobalView<double, 2> a;
  Index row_stride;
  Index column_stride;

  KOKKOS_FUNCTION bool operator()(Index i, Index j) const {
    return a(i, j) != random::normal_at<double>(source_key(), i * row_stride + j * column_stride);
  }
};

/// Counts the wrong cells among those that an owned cell is the nearest to.
struct CountWrongGhosts {
  GlobalView<double, 3> a;
  Box<3> box;
  Index n;
  Index width;

  KOKKOS_FUNCTION Index operator()(Index i, Index j, Index k) const {
    Box<3> near{{i, j, k}, {i + 1, j + 1, k + 1}};
    for (int d = 0; d < 3; ++d) {
      if (near.lo[d] == box.lo[d]) near.lo[d] -= width;
      if (near.hi[d] == box.hi[d]) near.hi[d] += width;
    }
    Index wrong = 0;
    for (Index cell = 0; near.size() > 1 && cell < near.size(); ++cell) {
      Point<3> at = unravel_index(cell, near.shape());
      Point<3> wrapped{};
      for (int d = 0; d < 3; ++d) wrapped[d] = ((at[d] += near.lo[d]) + width * n) % n;
      wrong += a[at] != random::normal_at<double>(source_key(), flat_index(wrapped, Shape<3>{n, n, n})) ? 1 : 0;
    }
    return wrong;
  }
};

/// Moves a square matrix from blocks of rows to blocks of columns, as it stands or as its transpose.
Outcome turn_matrix(const Options& options, Index n, bool transposes) {
  const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}});
  const auto source = random::normal<double, 2>(source_key(), {n, n}, partitioned(mesh));
  const auto target = empty<double, 2>({n, n}, {mesh, transposes ? P("x") : P(none, "x")});
  const IsMisplaced is_misplaced{target.global(), transposes ? 1 : n, transposes ? n : 1};
  const auto is_right = [&] { return reduce_indices(Sum(), is_misplaced, target) == 0; };
  const auto reset = [&] { fill(target, 0); };

  Benchmark benchmark(options,
                      fmt::format("f64 {}^2, {}", n, transposes ? "transposed, rows to rows" : "rows to columns"));
  benchmark.enter(
      "kshard", Role::kshard, [&] { transposes ? transpose_into(target, source) : reshard_into(target, source); },
      is_right, reset);
  if (!transposes && n % mesh.size() == 0 && mesh.size() > 1)
    benchmark.enter_jax("reshard", n, sum(source), 1e-12 * static_cast<double>(n * n));
  if (!benchmark.has_host_peers() || n % mesh.size() != 0) return {benchmark.work(), benchmark.run()};

  double* const to = target.local().data();
  const double* const from = source.local().data();
  if (!transposes) {
    benchmark.enter("MPI_Alltoallw", Role::peer, alltoallw_reshard(to, from, static_cast<int>(n)), is_right, reset);
#if KSHARD_BENCH_SCALAPACK
    if (source.box().size() < (Index{1} << 28)) {  // it counts bytes in `int`
      benchmark.enter("ScaLAPACK pdgemr2d", Role::peer, scalapack_reshard(to, from, static_cast<int>(n)), is_right,
                      reset);
    }
#endif
  }
  const Index count = source.box().size();
  benchmark.enter(
      "memcpy of the shard", Role::limit, [&] { copy_memory(to, from, count * Index{sizeof(double)}); },
      [&] { return std::equal(from, from + count, to); }, reset);
  return {benchmark.work(), benchmark.run()};
}

}  // namespace

Outcome reshard_case(const Options& options, Index n) { return turn_matrix(options, n, false); }
Outcome transpose_case(const Options& options, Index n) { return turn_matrix(options, n, true); }

Outcome halo_case(const Options& options, Index n) {
  constexpr int width = 2;
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD);
  const auto a = empty<double, 3>({n, n, n}, partitioned(mesh), Ghosts(width));
  const auto is_right = [&] { return reduce_indices(Sum(), CountWrongGhosts{a.global(), a.box(), n, width}, a) == 0; };
  const auto reset = [&] {
    fill(a, 0);
    random::normal_into(a, source_key());
  };

  Benchmark benchmark(options, fmt::format("f64 {}^3, width {}, periodic, corners", n, width));
  HaloPlan plan(a);
  const auto start_and_finish = [&] {
    plan.start(a);
    plan.finish();
  };
  benchmark.enter(
      "kshard", Role::kshard, [&] { fill_halo(a); }, is_right, reset);
  benchmark.enter("kshard start, finish", Role::kshard, start_and_finish, is_right, reset);
  const HaloProblem problem{a.local().data(), static_cast<int>(n), width, {mesh.size("x"), mesh.size("y")}};
  if (benchmark.has_host_peers() && n % problem.grid[0] == 0 && n % problem.grid[1] == 0 &&
      n / problem.grid[1] >= width) {
    benchmark.enter("hand-written MPI", Role::peer, hand_written_halo(problem), is_right, reset);
#if KSHARD_BENCH_PETSC
    benchmark.enter("PETSc DMGlobalToLocal", Role::peer, petsc_halo(problem, false), is_right, reset);
    benchmark.enter("PETSc DMLocalToLocal", Role::peer, petsc_halo(problem, true), is_right, reset);
#endif
  }
  return {benchmark.work(), benchmark.run()};
}

Outcome plan_case(const Options& options, Index n) {
  const Grid grid({{"x", 512}, {"y", 256}});
  Cost cost;
  const auto plan = [&] {
    const Layout from(Partition(grid, P("x", "y", none)), {n, n, n});
    const Layout to(Partition(grid, P("x", none, "y")), {n, n, n});
    cost = reshard_traffic(from, to, 8, grid.size() - 1);
  };
  const Index shard_bytes = 8 * (n - n * 511 / 512) * n * (n - n * 255 / 256);
  Benchmark benchmark(options, fmt::format("a pencil transpose of {}^3, for one rank of 512 x 256", n));
  benchmark.enter("kshard", Role::kshard, plan, [&] { return cost.bytes_in + cost.bytes_local == shard_bytes; });
  return {benchmark.work(), benchmark.run()};
}

}  // namespace kshard::bench
