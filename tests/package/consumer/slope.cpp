#include <kshard/kshard.hpp>

#include <iostream>

namespace ks = kshard;
using ks::Index;

void simulate() {
  auto mesh = ks::Mesh::xy(MPI_COMM_WORLD);
  ks::Sharding pencils(mesh, ks::P("x", "y"));
  auto u = ks::from_function<double, 3>(
      {96, 96, 96}, pencils, KOKKOS_LAMBDA(Index i, Index j, Index k) { return i * j + k; }, ks::Ghosts(1));
  auto slope = ks::zeros<double, 3>(u.shape(), pencils);

  ks::fill_halo(u);
  auto in = u.global();
  auto out = slope.global();
  ks::for_each(
      "slope", u.box(), KOKKOS_LAMBDA(Index i, Index j, Index k) { out(i, j, k) = in(i + 1, j, k) - in(i - 1, j, k); });
  ks::io::save("out.h5", "slope", slope);

  const double largest = ks::max(slope);
  const double one = ks::trace(ks::inverse(ks::identity<double>(1, pencils)));  // links LAPACK or cuSOLVER
  if (mesh.rank() == 0) std::cout << "largest slope " << largest * one << '\n';
}

int main(int argc, char** argv) { return ks::run(argc, argv, simulate); }
