// Programs that end badly, or oddly, on purpose. The first argument chooses one, and CTest reads how it ends.

#include "comm/mesh_state.hpp"
#include "comm/team_sum.hpp"

#include <kshard/kshard.hpp>

#include <fstream>
#include <iostream>
#include <map>
#include <thread>

namespace {

namespace ks = kshard;

ks::Mesh line() { return {MPI_COMM_WORLD, {{"x", ks::automatic}}}; }

ks::Array<double, 2> matrix(const ks::Mesh& mesh) { return ks::ones<double, 2>({800, 800}, ks::partitioned(mesh)); }

void throw_everywhere() { ks::zeros<float, 1>({-1}, ks::partitioned(line())); }

void throw_on_one_rank() {
  const auto a = matrix(line());
  if (a.mesh().rank() == 1) throw std::runtime_error("the input is bad");
  ks::sum(a);
}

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

/// As two products of a matrix and a vector would.
void add_vectors_of_two_lengths() {
  const ks::Mesh mesh = line();
  const auto vector = ks::ones<double, 1>({9}, ks::replicated(mesh));
  ks::detail::Strided cells = vector.erased().state().interior;
  if (mesh.rank() == 0) cells.extents[0] = 5;
  ks::detail::all_reduce_sum(ks::detail::network_of(mesh), {0}, cells);
}

void keep_static_mesh() {
  static const ks::Mesh mesh = line();
  ks::reshard(matrix(mesh), {mesh, ks::P(ks::none, "x")});
}

void keep_static_array() { static const auto array = matrix(line()); }

/// Rank 0 needs the others to go on with a plan that they have dropped.
void drop_a_plan_and_end() {
  const ks::Mesh mesh(MPI_COMM_WORLD, {{"x", ks::automatic}}, {ks::Transport::fastest, 4096});
  const auto columns = ks::empty<double, 2>({800, 800}, {mesh, ks::P(ks::none, "x")});
  ks::ReshardPlan plan(columns, matrix(mesh));
  plan.start();
  if (mesh.rank() != 0) return;
  plan.finish();
  std::cout << "got " << ks::to_host(columns)(799, 0) << '\n';
}

/// Makes the file "ready", and steps until it is asked to stop.
void wait_for_a_signal() {
  const auto a = matrix(line());
  ks::StopRequest stop(a.mesh());
  ks::sum(a);
  if (a.mesh().rank() == 0) std::ofstream("ready").put('\n');
  while (!stop.poll()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const double total = ks::sum(a);
  if (a.mesh().rank() == 0) std::cout << "stopped with " << total << std::endl;
}

void read_on_host() { std::cout << matrix(line()).local()(0, 0) << '\n'; }

void hand_to_mpi() {
  const auto a = matrix(line());
  double copy[8] = {};
  MPI_Sendrecv(a.local().data(), 8, MPI_DOUBLE, 0, 0, copy, 8, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/// A host code that owns MPI and Kokkos, and stops them in either order.
int own_the_runtime(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const int code = ks::run(argc, argv, keep_static_mesh);
  const double total = ks::sum(matrix(line()));
  MPI_Finalize();
  Kokkos::finalize();
  std::cout << "sum " << total << '\n';
  return code;
}

int start_nothing() {
  try {
    line();
  } catch (const ks::Error& error) {
    std::cout << error.what() << '\n';
  }
  return 0;
}

int print_arguments(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) std::cout << '[' << argv[i] << ']';
  std::cout << '\n';
  return 3;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "own_the_runtime") return own_the_runtime(argc, argv);
  if (name == "start_nothing") return start_nothing();
  if (name == "print_arguments") return ks::run(argc, argv, print_arguments);
  const std::map<std::string, void (*)()> programs{
      {"throw_everywhere", throw_everywhere},   {"throw_on_one_rank", throw_on_one_rank},
      {"skip_a_collective", skip_a_collective}, {"keep_static_mesh", keep_static_mesh},
      {"keep_static_array", keep_static_array}, {"drop_a_plan_and_end", drop_a_plan_and_end},
      {"read_on_host", read_on_host},           {"hand_to_mpi", hand_to_mpi},
      {"skip_the_last_sum", skip_the_last_sum}, {"swap_the_last_halos", swap_the_last_halos},
      {"end_with_own_keys", end_with_own_keys}, {"add_vectors_of_two_lengths", add_vectors_of_two_lengths},
      {"wait_for_a_signal", wait_for_a_signal}};
  return ks::run(argc, argv, [&] { programs.at(name)(); });
}
