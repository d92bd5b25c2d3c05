#include "failures/programs.hpp"

#include <iostream>

namespace {

void read_beyond_the_ghosts() {
  const auto u = ks::zeros<double, 2>({8, 8}, ks::partitioned(line()), ks::Ghosts(1));
  ks::stencil(
      KOKKOS_LAMBDA(ks::Neighborhood<double, 2> v) { return v(0, 1) + v(-2, 0); }, u);
  Kokkos::fence();
}

void read_an_unfilled_corner() {
  const auto u = ks::zeros<double, 2>({8, 8}, ks::partitioned(line()), ks::Ghosts(1));
  ks::stencil(
      KOKKOS_LAMBDA(ks::Neighborhood<double, 2> v) { return v(0, 1) + v(1, 1); }, u, ks::HaloOptions{{}, false, {}});
  Kokkos::fence();
}

void read_another_ranks_cell() {
  const auto x = ks::ones<double, 1>({8}, ks::partitioned(line()));
  const auto cells = x.global();
  ks::reduce_indices(
      ks::Sum(), KOKKOS_LAMBDA(ks::Index) { return cells(6); }, x);
}

void read_on_host() { std::cout << matrix(line()).local()(0, 0) << '\n'; }

void hand_to_mpi() {
  const auto a = matrix(line());
  double copy[8] = {};
  MPI_Sendrecv(a.local().data(), 8, MPI_DOUBLE, 0, 0, copy, 8, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

}  // namespace

Programs bad_accesses() {
  return {{"read_beyond_the_ghosts", read_beyond_the_ghosts},
          {"read_an_unfilled_corner", read_an_unfilled_corner},
          {"read_another_ranks_cell", read_another_ranks_cell},
          {"read_on_host", read_on_host},
          {"hand_to_mpi", hand_to_mpi}};
}
