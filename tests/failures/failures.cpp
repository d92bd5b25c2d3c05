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
  const auto rows = matrix(mesh);
  ks::ReshardPlan plan(columns, rows);
  plan.start(columns, rows);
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

/// Polls once, after a signal, or for 0 after `make`.
void stop_by(int signal) {
  ks::StopRequest stop(line());
  if (signal == 0) stop.make();
  if (signal != 0 && line().rank() == 0) std::raise(signal);
  if (!stop.poll()) throw ks::Error("the request is lost");
}

void expect_the_end(int seconds) {
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  std::cout << "it went on" << std::endl;
}

template <int First>
void terminate_after() {
  stop_by(First);
  std::cout << "waiting for the end" << std::endl;
  std::raise(SIGTERM);
  expect_the_end(First == SIGTERM ? 60 : 0);
}

void terminate_unheard() {
  std::cout << "waiting for the end" << std::endl;
  {
    const ks::StopRequest stop(line());
    std::raise(SIGTERM);
  }
  expect_the_end(60);
}

/// Rank 0 gets its second signal, and the others their first, after the request has died.
void repeat_a_signal_and_end() {
  stop_by(SIGTERM);
  std::raise(SIGTERM);
  if (line().rank() == 0) std::cout << "ended by itself" << std::endl;
}

/// Then it has MPI fill its own buffers in shared memory.
void make_five_meshes() {
  std::vector<ks::Mesh> meshes;
  while (meshes.size() < 5) meshes.push_back({MPI_COMM_WORLD, {{"x", ks::automatic}}, {ks::Transport::shared_memory}});
  for (const ks::Mesh& mesh : meshes) {
    if (ks::sum(ks::reshard(matrix(mesh), {mesh, ks::P(ks::none, "x")})) != 640000) throw ks::Error("a wrong sum");
  }
  const ks::Mesh plain(MPI_COMM_WORLD, {{"x", ks::automatic}}, {ks::Transport::mpi, 2048});
  ks::reshard(matrix(plain), {plain, ks::P(ks::none, "x")});
  if (plain.rank() != 0) return;
  std::cout << "the first mesh has " << to_string(meshes.front().transport()) << ", and the last "
            << to_string(meshes.back().transport()) << '\n';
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
  if (name == "terminate_after_a_request") return ks::run(argc, argv, terminate_after<0>);
  if (name == "terminate_after_another_signal") return ks::run(argc, argv, terminate_after<SIGUSR1>);
  if (name == "terminate_twice") return ks::run(argc, argv, terminate_after<SIGTERM>);
  if (name == "terminate_unheard") return ks::run(argc, argv, terminate_unheard);
  if (name == "repeat_a_signal_and_end") return ks::run(argc, argv, repeat_a_signal_and_end);
  if (name == "make_five_meshes") return ks::run(argc, argv, make_five_meshes);
  const std::map<std::string, void (*)()> programs{{"throw_everywhere", throw_everywhere},
                                                   {"throw_on_one_rank", throw_on_one_rank},
                                                   {"skip_a_collective", skip_a_collective},
                                                   {"keep_static_mesh", keep_static_mesh},
                                                   {"keep_static_array", keep_static_array},
                                                   {"drop_a_plan_and_end", drop_a_plan_and_end},
                                                   {"read_on_host", read_on_host},
                                                   {"hand_to_mpi", hand_to_mpi},
                                                   {"read_beyond_the_ghosts", read_beyond_the_ghosts},
                                                   {"read_an_unfilled_corner", read_an_unfilled_corner},
                                                   {"read_another_ranks_cell", read_another_ranks_cell},
                                                   {"skip_the_last_sum", skip_the_last_sum},
                                                   {"swap_the_last_halos", swap_the_last_halos},
                                                   {"end_with_own_keys", end_with_own_keys},
                                                   {"add_vectors_of_two_lengths", add_vectors_of_two_lengths},
                                                   {"wait_for_a_signal", wait_for_a_signal}};
  return ks::run(argc, argv, [&] { programs.at(name)(); });
}
