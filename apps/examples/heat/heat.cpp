// A heat equation in a code that has its own MPI, Kokkos, decomposition and Views. They are LayoutLeft, and staggered:
// temperatures lie in the cells, and fluxes on their faces. kshard fills the halos and writes the output, and copies
// nothing.

#include <kshard/array/halo.hpp>
#include <kshard/array/local.hpp>
#include <kshard/io/xdmf.hpp>

#include <cmath>
#include <cstdio>

using Field = Kokkos::View<double**, Kokkos::LayoutLeft>;
using Instance = Kokkos::DefaultExecutionSpace;
using Places = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

constexpr int nx = 25;  // between two walls, whose ghosts stay at 0
constexpr int ny = 20;  // periodic
constexpr int steps = 40;
constexpr double rate = 0.1;
constexpr double kx = 3.141592653589793 / (nx + 1);
constexpr double ky = 6.283185307179586 / ny;

/// This rank's cells. A field on faces has one more along its axis, so neighbours both hold the face between them.
struct Block {
  int first[2];
  int count[2];

  /// With one ghost on every side.
  Field make_field(const std::string& label, std::size_t more_x = 0, std::size_t more_y = 0) const {
    const auto extent = [&](int d) { return static_cast<std::size_t>(count[d]) + 2; };
    return Field(label, extent(0) + more_x, extent(1) + more_y);
  }

  KOKKOS_FUNCTION double wave(int i, int j) const {
    return std::sin(kx * (first[0] + i)) * std::cos(ky * (first[1] + j - 1));
  }
};

Block block_of(MPI_Comm cart) {
  int sizes[2];
  int periods[2];
  int place[2];
  MPI_Cart_get(cart, 2, sizes, periods, place);
  const int cells[] = {nx, ny};
  Block block{};
  for (int d = 0; d < 2; ++d) {
    block.first[d] = place[d] * (cells[d] / sizes[d]);
    block.count[d] = place[d] + 1 < sizes[d] ? cells[d] / sizes[d] : cells[d] - block.first[d];
  }
  return block;
}

Places without_ghosts(const Instance& instance, const Field& field) {
  return Places(instance, {1, 1}, {field.extent_int(0) - 1, field.extent_int(1) - 1});
}

void find_fluxes(const Instance& instance, const Field& qx, const Field& qy, const Field& u) {
  Kokkos::parallel_for(
      "qx", without_ghosts(instance, qx), KOKKOS_LAMBDA(int i, int j) { qx(i, j) = rate * (u(i - 1, j) - u(i, j)); });
  Kokkos::parallel_for(
      "qy", without_ghosts(instance, qy), KOKKOS_LAMBDA(int i, int j) { qy(i, j) = rate * (u(i, j - 1) - u(i, j)); });
}

void apply_fluxes(const Instance& instance, const Field& u, const Field& qx, const Field& qy) {
  Kokkos::parallel_for(
      "step", without_ghosts(instance, u),
      KOKKOS_LAMBDA(int i, int j) { u(i, j) += qx(i, j) - qx(i + 1, j) + qy(i, j) - qy(i, j + 1); });
}

/// The wave only fades, at a rate that is known.
double squared_error(const Instance& instance, const Block& block, const Field& u) {
  const double height = std::pow(1 - 2 * rate * (2 - std::cos(kx) - std::cos(ky)), steps);
  double total = 0;
  Kokkos::parallel_reduce(
      "error", without_ghosts(instance, u),
      KOKKOS_LAMBDA(int i, int j, double& sum) {
        const double error = u(i, j) - height * block.wave(i, j);
        sum += error * error;
      },
      total);
  return total;
}

double solve(const Instance& instance, MPI_Comm cart) {
  const Block block = block_of(cart);
  const Field u = block.make_field("u");
  const Field qx = block.make_field("qx", 1, 0);
  const Field qy = block.make_field("qy", 0, 1);
  Kokkos::parallel_for(
      "start", without_ghosts(instance, u), KOKKOS_LAMBDA(int i, int j) { u(i, j) = block.wave(i, j); });

  // kshard queues its work on the code's own instance, so neither needs a fence.
  kshard::MeshOptions options;
  options.execution_space = instance;
  const auto mesh = kshard::Mesh::from_cart(cart, {"x", "y"}, options);

  // All is said in the Views' order of axes. A face that two ranks hold is one more ghost of the lower one.
  using kshard::Ghosts;
  const auto adopt = [&](const Field& field, const kshard::Shape<2>& shape, const Ghosts& ghosts) {
    return kshard::from_local_transposed(field, shape, kshard::partitioned(mesh), ghosts, {"x", "y"});
  };
  const auto temperature = adopt(u, {nx, ny}, Ghosts(1));
  const auto flux_x = adopt(qx, {nx + 1, ny}, Ghosts::low_high(1, {2, 1}));
  const auto flux_y = adopt(qy, {nx, ny}, Ghosts::low_high(1, {1, 2}));  // the last face is the first again

  kshard::io::File file(mesh, "heat.h5", kshard::io::Access::replace);
  for (int step = 0; step < steps; ++step) {
    kshard::fill_halo(temperature);
    find_fluxes(instance, qx, qy, u);
    if (step % 10 == 0) {
      file.append("u", temperature);
      file.append("qx", flux_x);
      file.append("qy", flux_y);
    }
    apply_fluxes(instance, u, qx, qy);
  }
  file.close();

  kshard::io::XdmfOptions grid;  // in the file's order of axes, which is (y, x)
  grid.offsets = {{"u", {0.5, 0.5}}, {"qx", {0.5, 0}}, {"qy", {0, 0.5}}};
  kshard::io::write_xdmf(kshard::io::File(mesh, "heat.h5"), {"u", "qx", "qy"}, grid);  // heat.xdmf, for ParaView
  return squared_error(instance, block, u);
}

/// The last of several ranks stands for those that a coupled code keeps for other work.
MPI_Comm solver_ranks(int rank, int size) {
  const int solvers = size > 1 ? size - 1 : 1;
  int sizes[2] = {0, 0};
  const int periods[2] = {0, 1};  // walls across x
  MPI_Dims_create(solvers, 2, sizes);
  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank < solvers ? 0 : MPI_UNDEFINED, rank, &some);
  if (some == MPI_COMM_NULL) return some;
  MPI_Comm cart = MPI_COMM_NULL;
  MPI_Cart_create(some, 2, sizes, periods, 0, &cart);
  MPI_Comm_free(&some);
  return cart;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  double error = 0;
  if (MPI_Comm cart = solver_ranks(rank, size); cart != MPI_COMM_NULL) {
    try {
      error = solve(Instance(), cart);
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "heat: %s\n", failure.what());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Comm_free(&cart);
  }
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) std::printf("error after %d steps: %.1e\n", steps, std::sqrt(error));

  Kokkos::finalize();
  MPI_Finalize();
  return std::sqrt(error) < 1e-10 ? 0 : 1;
}
