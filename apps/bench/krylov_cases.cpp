// A fixed number of iterations on the seven-point Laplacian between walls, from zero and without a preconditioner.

#include "bench/benchmark.hpp"
#include "bench/peers.hpp"

namespace kshard::bench {
namespace {

using Field = Array<double, 3>;

struct MinusLaplacian {
  KOKKOS_FUNCTION double operator()(Neighborhood<double, 3> u) const {
    return 6 * u(0, 0, 0) - (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
  }
};

Outcome race_krylov(const Options& options, Index n, bool is_gmres) {
  const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}});
  const Field b = random::normal<double, 3>(random::key(0), {n, n, n}, partitioned(mesh));
  const Field x = zeros<double, 3>(b.shape(), b.sharding(), Ghosts(1));
  HaloOptions walls;
  walls.corners = false;
  walls.boundaries = {Boundary::constant(0)};
  const auto apply = [&](const Field& out, const Field& in) { stencil_into(out, MinusLaplacian(), in, walls); };
  const CgOptions limit{0, 0, std::min<Index>(n, is_gmres ? 60 : 120), false};
  CgResult result;
  const auto solve = [&] {
    fill(x, 0);
    result = is_gmres ? gmres(apply, b, x, limit) : cg(apply, b, x, limit);
  };
  Benchmark benchmark(options, fmt::format("{} iterations, f64 {}^3, 7 points", limit.max_iterations, n));
  benchmark.enter("kshard", Role::kshard, solve, [&] { return result.residual < norm(b) / 2; });
#if KSHARD_BENCH_PETSC
  const Field found = zeros_like(b);
  if (benchmark.has_host_peers() && n % mesh.size() == 0) {
    const double expected = norm(x);
    for (const bool is_assembled : {true, false}) {
      const auto prepare = [&]() -> Runner {
        const PoissonProblem problem{found.local().data(), b.local().data(), static_cast<int>(n),
                                     static_cast<int>(limit.max_iterations)};
        return {[] {}, petsc_krylov(problem, is_gmres, is_assembled), [&] { return norm(found); }};
      };
      benchmark.enter_best({{is_assembled ? "PETSc, AIJ matrix" : "PETSc, shell matrix", prepare}}, expected,
                           1e-6 * expected);
    }
  }
#endif
  return {benchmark.work(), benchmark.run()};
}

}  // namespace

Outcome cg_case(const Options& options, Index n) { return race_krylov(options, n, false); }
Outcome gmres_case(const Options& options, Index n) { return race_krylov(options, n, true); }

}  // namespace kshard::bench
