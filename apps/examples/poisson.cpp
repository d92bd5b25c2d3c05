// Solves -laplacian(u) = f in the unit cube, with u = 0 on its faces, by conjugate gradients on a seven-point stencil.
// Given the name of an HDF5 file, it saves u there.

#include <kshard/kshard.hpp>

#include <cmath>
#include <iostream>

namespace ks = kshard;
using ks::Index;
using Field = ks::Array<double, 3>;

constexpr Index n = 48;
constexpr double h = 1.0 / n;

/// The solution is `bump(i) * bump(j) * bump(k)`, at the centres of the cells.
KOKKOS_INLINE_FUNCTION double bump(Index i) {
  const double x = (static_cast<double>(i) + 0.5) * h;
  return x * (1 - x);
}

void minus_laplacian(const Field& result, const Field& u) {
  ks::HaloOptions walls;
  walls.corners = false;
  walls.boundaries = {ks::Boundary::odd()};
  ks::fill_halo(u, walls);

  auto in = u.global();
  auto out = result.global();
  ks::for_each(
      "laplacian", u.box(), KOKKOS_LAMBDA(Index i, Index j, Index k) {
        const double around =
            in(i - 1, j, k) + in(i + 1, j, k) + in(i, j - 1, k) + in(i, j + 1, k) + in(i, j, k - 1) + in(i, j, k + 1);
        out(i, j, k) = (6 * in(i, j, k) - around) / (h * h);
      });
}

int solve_poisson(int argc, char** argv) {
  const auto mesh = ks::Mesh::xy(MPI_COMM_WORLD);
  const ks::Sharding pencils(mesh, ks::P("x", "y"));
  const auto f = ks::from_function<double, 3>(
      {n, n, n}, pencils, KOKKOS_LAMBDA(Index i, Index j, Index k) {
        return 2 * (bump(j) * bump(k) + bump(i) * bump(k) + bump(i) * bump(j));
      });
  const auto u = ks::zeros<double, 3>(f.shape(), pencils, ks::Ghosts(1));

  ks::CgOptions options;
  options.relative = 1e-10;
  const ks::CgResult result = ks::cg(minus_laplacian, f, u, options);

  auto found = u.global();
  const double error = ks::reduce_indices(
      ks::Max(),
      KOKKOS_LAMBDA(Index i, Index j, Index k) { return std::fabs(found(i, j, k) - bump(i) * bump(j) * bump(k)); }, u);
  if (mesh.rank() == 0) {
    std::cout << result.iterations << " iterations, residual " << result.residual << ", largest error "
              << error / (h * h) << " h^2\n";
  }
  if (argc > 1) ks::io::save(argv[1], "u", u.with_names({"x", "y", "z"}));
  return 0;
}

int main(int argc, char** argv) { return ks::run(argc, argv, solve_poisson); }
