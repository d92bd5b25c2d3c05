// A step of diffusion with its halo: by `stencil`, and as a user would write it out.

#include "bench/benchmark.hpp"

namespace kshard::bench {
namespace {

// Multiplying by a power of two is exact, so both give the same bits however a compiler fuses their steps.

struct Diffuse {
  KOKKOS_FUNCTION double operator()(Neighborhood<double, 3> u) const {
    return 0.25 * u(0, 0, 0) + 0.125 * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
  }
};

struct DiffuseAt {
  GlobalView<double, 3> out;
  GlobalView<double, 3> u;

  KOKKOS_FUNCTION void operator()(Index i, Index j, Index k) const {
    const double around =
        u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1);
    out(i, j, k) = 0.25 * u(i, j, k) + 0.125 * around;
  }
};

}  // namespace

Outcome stencil_case(const Options& options, Index n) {
  const auto u = random::normal<double, 3>(random::key(0), {n, n, n}, partitioned(Mesh::xy(MPI_COMM_WORLD)), Ghosts(1));
  const auto next = zeros_like(u);
  const DiffuseAt kernel{next.global(), u.global()};
  const ExecutionSpace& instance = u.mesh().execution_space();
  HaloPlan halo(u);
  const auto in_turn = [&] {
    halo.run(u);
    for_each("diffuse", instance, u.box(), kernel);
  };
  const auto overlapped = [&] {
    halo.start(u);
    for_each("inner", instance, inner_box(u), kernel);
    halo.finish();
    for (const Box<3>& rim : rim_boxes(u)) for_each("rim", instance, rim, kernel);
  };
  in_turn();
  const auto expected = next.clone();
  const auto is_right = [&] { return allclose(next, expected, {0, 0}); };
  const auto reset = [&] {
    fill(next, 0);
    fill(u, 0);
    random::normal_into(u, random::key(0));
  };

  Benchmark benchmark(options, fmt::format("f64 {}^3, 7 points, with the halo", n));
  benchmark.enter(
      "kshard", Role::kshard, [&] { stencil_into(next, Diffuse(), u); }, is_right, reset);
  benchmark.enter("halo, then for_each", Role::peer, in_turn, is_right, reset);
  benchmark.enter("for_each, inner and rim", Role::peer, overlapped, is_right, reset);
  return {benchmark.work(), benchmark.run()};
}

}  // namespace kshard::bench
