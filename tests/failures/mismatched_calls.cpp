#include "failures/programs.hpp"

#include <thread>

namespace {

void skip_a_collective() {
  const auto a = matrix(line());
  if (a.mesh().rank() == 0) ks::sum(a);
  std::this_thread::sleep_for(std::chrono::seconds(60));
}

void skip_the_last_sum() {
  const auto a = matrix(line());
  if (a.mesh().rank() == 0) ks::sum(a);
}

/// No rank has a ghost from another, so only the end of the program can tell.
void swap_the_last_halos() {
  const ks::Sharding rows = ks::partitioned(line());
  const auto a = ks::ones<double, 2>({9, 9}, rows, ks::Ghosts(0, 1));
  const auto b = ks::zeros_like(a);
  ks::fill_halo(rows.mesh().rank() == 0 ? a : b);
  ks::fill_halo(rows.mesh().rank() == 0 ? b : a);
}

void end_with_own_keys() {
  const auto a = matrix(line());
  ks::random::normal_into(a, ks::random::key(a.mesh().rank()));
}

template <int N>
struct Terms {
  KOKKOS_FUNCTION ks::Values<double, N> operator()(double value) const { return {{value}}; }
};

void add_vectors_of_two_lengths() {
  const ks::Mesh mesh = line();
  const auto a = matrix(mesh);
  const auto one = ks::empty<double, 1>({1}, ks::replicated(mesh));
  const auto nine = ks::empty<double, 1>({9}, ks::replicated(mesh));
  mesh.rank() == 0 ? ks::reduce_into(one, ks::Sum(), Terms<1>(), a) : ks::reduce_into(nine, ks::Sum(), Terms<9>(), a);
}

}  // namespace

Programs mismatched_calls() {
  return {{"skip_a_collective", skip_a_collective},
          {"skip_the_last_sum", skip_the_last_sum},
          {"swap_the_last_halos", swap_the_last_halos},
          {"end_with_own_keys", end_with_own_keys},
          {"add_vectors_of_two_lengths", add_vectors_of_two_lengths}};
}
