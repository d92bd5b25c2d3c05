// The four lowest states of -laplacian / 2 + v, for the harmonic well v = (x^2 + 2.25 y^2 + 4 z^2) / 2. Without the
// grid's error their energies are 2.25, 3.25, 3.75 and 4.25. Given the name of an HDF5 file, it saves the states there.

#include <kshard/kshard.hpp>

#include <iostream>

namespace ks = kshard;
using ks::Index;
using Field = ks::Array<double, 3>;

constexpr Index n = 24;
constexpr double h = 8.0 / n;

KOKKOS_INLINE_FUNCTION double squared_position(Index i) {
  return std::pow((static_cast<double>(i) + 0.5 - 0.5 * n) * h, 2);
}

int find_states(int argc, char** argv) {
  const auto mesh = ks::Mesh::xy(MPI_COMM_WORLD);
  const ks::Sharding pencils(mesh, ks::P("x", "y"));

  const Field well = ks::from_function<double, 3>(
      {n, n, n}, pencils, KOKKOS_LAMBDA(Index i, Index j, Index k) {
        return (squared_position(i) + 2.25 * squared_position(j) + 4 * squared_position(k)) / 2;
      });
  const auto hamiltonian = KOKKOS_LAMBDA(ks::Neighborhood<double, 3> u, double v) {
    const double around = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1);
    return (3 * u(0, 0, 0) - around / 2) / (h * h) + v * u(0, 0, 0);
  };
  const auto apply = [&](const Field& out, const Field& in) { ks::stencil_into(out, hamiltonian, in, well); };
  ks::EigshOptions four;
  four.count = 4;
  const auto [energies, states] = ks::eigsh(apply, ks::zeros<double, 4>({n, n, n, 6}, pencils, ks::Ghosts(1)), four);

  const std::string text = ks::to_text(energies);
  if (mesh.rank() == 0) std::cout << "energies: " << text << '\n';
  if (argc > 1) ks::io::save(argv[1], "states", states.with_names({"x", "y", "z", "state"}));
  return 0;
}

int main(int argc, char** argv) { return ks::run(argc, argv, find_states); }
