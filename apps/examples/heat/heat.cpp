// A heat equation in a code that has its own MPI, Kokkos, decomposition and Views. kshard fills the halos and writes
// the output, and copies nothing.

#include <kshard/array/halo.hpp>
#include <kshard/array/local.hpp>
#include <kshard/io/xdmf.hpp>

#include <cmath>
#include <cstdio>

using Field = Kokkos::View<double***, Kokkos::LayoutRight>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<3>>;

constexpr int side = 25;
constexpr int steps = 40;
constexpr double rate = 0.1;
constexpr double wave_number = 6.283185307179586 / side;

/// This rank's part of the periodic cube, with one ghost on every side.
struct Block {
  int first[3] = {0, 0, 0};
  int count[3] = {side, side, side};

  Field make_field(const std::string& label) const {
    const auto extent = [&](int d) { return static_cast<std::size_t>(count[d]) + 2; };
    return Field(label, extent(0), extent(1), extent(2));
  }
  Cells cells() const { return Cells({1, 1, 1}, {count[0] + 1, count[1] + 1, count[2] + 1}); }

  KOKKOS_FUNCTION double wave(int i, int j, int k) const {
    return std::sin(wave_number * (first[0] + i + first[1] + j + first[2] + k - 3));
  }
};

Block block_of(MPI_Comm cart) {
  int sizes[2];
  int periods[2];
  int place[2];
  MPI_Cart_get(cart, 2, sizes, periods, place);
  Block block;
  for (int d = 0; d < 2; ++d) {
    block.first[d] = place[d] * (side / sizes[d]);
    block.count[d] = place[d] + 1 < sizes[d] ? side / sizes[d] : side - block.first[d];
  }
  return block;
}

void diffuse(const Block& block, const Field& next, const Field& u) {
  Kokkos::parallel_for(
      "diffuse", block.cells(), KOKKOS_LAMBDA(int i, int j, int k) {
        next(i, j, k) = u(i, j, k) + rate * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                                             u(i, j, k - 1) + u(i, j, k + 1) - 6 * u(i, j, k));
      });
}

/// The wave only fades, at a rate that is known.
double squared_error(const Block& block, const Field& u) {
  const double height = std::pow(1 - 6 * rate * (1 - std::cos(wave_number)), steps);
  double total = 0;
  Kokkos::parallel_reduce(
      "error", block.cells(),
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) {
        const double error = u(i, j, k) - height * block.wave(i, j, k);
        sum += error * error;
      },
      total);
  return total;
}

double solve(MPI_Comm cart) {
  const Block block = block_of(cart);
  const Field fields[] = {block.make_field("u"), block.make_field("next")};
  const Field start = fields[0];
  Kokkos::parallel_for(
      "start", block.cells(), KOKKOS_LAMBDA(int i, int j, int k) { start(i, j, k) = block.wave(i, j, k); });

  // The global shape and the cuts follow from the Views.
  const auto mesh = kshard::Mesh::from_cart(cart, {"x", "y"});
  const auto adopt = [&](const Field& field) {
    return kshard::from_local(field, kshard::partitioned(mesh), kshard::Ghosts(1));
  };
  const kshard::Array<double, 3> arrays[] = {adopt(fields[0]), adopt(fields[1])};
  kshard::io::File file(mesh, "heat.h5", kshard::io::Access::replace);

  for (int step = 0; step < steps; ++step) {
    if (step % 10 == 0) file.append("u", arrays[step % 2]);
    kshard::fill_halo(arrays[step % 2]);
    diffuse(block, fields[1 - step % 2], fields[step % 2]);
  }
  file.close();
  kshard::io::write_xdmf(kshard::io::File(mesh, "heat.h5"), {"u"});  // heat.xdmf, for ParaView
  return squared_error(block, fields[steps % 2]);
}

/// The last of several ranks stands for those that a coupled code keeps for other work.
MPI_Comm solver_ranks(int rank, int size) {
  const int solvers = size > 1 ? size - 1 : 1;
  int sizes[2] = {0, 0};
  const int periods[2] = {1, 1};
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
      error = solve(cart);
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
