#include "common/together.hpp"
#include "doctor/checks.hpp"

#include <filesystem>
#include <fstream>
#include <random>

namespace kshard::doctor {
namespace {

template <int Rank>
auto numbered(const Shape<Rank>& shape) {
  return [shape](const Point<Rank>& index) { return static_cast<double>(flat_index(index, shape)); };
}

struct Twice {
  KOKKOS_FUNCTION double operator()(double x) const { return 2 * x; }
};

/// Over the periodic 3 x 3 x 3 block around a cell, with another weight for each place.
struct Neighbourhood {
  GlobalView<double, 3> u;

  template <class At>
  static double on_host(const Point<3>& index, const At& at) {
    double total = 0;
    for (Index n = 0; n < 27; ++n) {
      total += static_cast<double>(n) * at(index[0] + n / 9 - 1, index[1] + n / 3 % 3 - 1, index[2] + n % 3 - 1);
    }
    return total;
  }

  KOKKOS_FUNCTION double operator()(Index i, Index j, Index k) const {
    double total = 0;
    for (Index n = 0; n < 27; ++n) total += static_cast<double>(n) * u(i + n / 9 - 1, j + n / 3 % 3 - 1, k + n % 3 - 1);
    return total;
  }
};

std::string check_creation(const Setup& setup) {
  const Shape<3> small{37, 29, 5};
  const random::Key key = random::key(1);
  expect("normal", random::normal<double, 3>(key, small, partitioned(setup.mesh)), 0,
         [&](const Point<3>& index) { return random::normal_at<double>(key, flat_index(index, small)); });
  const auto count = static_cast<double>(small.size());
  const auto numbers = arange<double, 3>(small, partitioned(setup.mesh));
  if (sum(numbers) != count * (count - 1) / 2 || exact_sum(numbers) != sum(numbers) || max(numbers) != count - 1) {
    throw Error("a reduction is wrong");
  }

  const Index n = setup.square_side();
  const auto a = arange<double, 2>({n, n}, partitioned(setup.mesh));
  const auto b = empty_like(a);
  const double rate = rate_of(16 * setup.cells() / setup.mesh.size(), [&] { map_into(b, Twice(), a); });
  expect("map", b, 0, [&](const Point<2>& index) { return 2 * numbered(a.shape())(index); });
  return fmt::format("memory at {:.1f} GB/s per rank", rate);
}

std::string check_transport(const Setup& setup, Transport transport) {
  std::optional<Mesh> mesh;
  try {
    mesh = Mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport});
  } catch (const Error& error) {
    return std::string("not available. ") + error.what();
  }
  if (transport == Transport::gpu_aware && setup.mesh.transport() != transport) {
    // To send device memory where MPI has not confirmed it might crash.
    return "not available. MPI was built for it, but it is not the default here; KSHARD_TRANSPORT=gpu_aware tries it";
  }
  if (mesh->transport() != transport)
    return "not available. The ranks cannot map shared memory, or /dev/shm is too small";
  const Index n = setup.square_side();
  const auto rows = arange<double, 2>({n, n}, partitioned(*mesh));
  const auto columns = zeros<double, 2>({n, n}, {*mesh, P(none, "x")});
  const double rate = rate_of(8 * setup.cells() / mesh->size(), [&] { reshard_into(columns, rows); });
  expect("reshard", columns, 0, numbered(rows.shape()));
  return fmt::format("rows to columns at {:.1f} GB/s per rank", rate);
}

std::string check_halos(const Setup& setup) {
  const Shape<3> shape{13, 11, 6};
  const auto u = arange<double, 3>(shape, partitioned(setup.mesh), Ghosts(1));
  fill_halo(u);
  const auto wrapped = [&](Index i, Index j, Index k) {
    return numbered(shape)({(i + shape[0]) % shape[0], (j + shape[1]) % shape[1], (k + shape[2]) % shape[2]});
  };
  expect("fill_halo", from_function<double, 3>(shape, u.sharding(), Neighbourhood{u.global()}), 0,
         [&](const Point<3>& index) { return Neighbourhood::on_host(index, wrapped); });
  fill(u, 1);
  const auto cells = static_cast<double>(u.local().size());  // an empty shard has ghosts too
  double expected = 0;
  MPI_Allreduce(&cells, &expected, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  accumulate_halo(u);
  if (sum(u) != expected) throw Error("accumulate_halo loses or repeats ghosts");

  const Index n = setup.cube_side();
  const auto large = zeros<double, 3>({n, n, n}, u.sharding(), Ghosts(2));
  const double bytes = 8 * (static_cast<double>(large.local().size()) - static_cast<double>(large.box().size()));
  return fmt::format("ghosts at {:.1f} GB/s per rank", rate_of(bytes, [&] { fill_halo(large); }));
}

/// The ranks that do not find a file that rank 0 has just made in the folder.
int count_ranks_apart(const Setup& setup) {
  const app::ScratchFile file(setup.mesh, setup.folder);
  app::on_first_rank([&] {
    if (!std::ofstream(file.path())) throw Error(fmt::format("cannot write to '{}'", setup.folder));
  });
  int apart = std::ifstream(file.path()) ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &apart, 1, MPI_INT, MPI_SUM, setup.mesh.comm());
  return apart;
}

std::string check_files(const Setup& setup, io::Mode mode) {
  const bool is_parallel = mode == io::Mode::parallel;
  if (const int apart = is_parallel ? count_ranks_apart(setup) : 0; apart > 0) {
    return fmt::format("not available: '{}' is not shared, as {} of {} ranks have another folder there than rank 0",
                       setup.folder, apart, setup.mesh.size());
  }
  const app::ScratchFile file(setup.mesh, setup.folder);
  const Index n = std::min<Index>(setup.square_side(), 16384);
  const auto a = arange<double, 2>({n, n}, partitioned(setup.mesh));
  io::SaveOptions saving;
  io::LoadOptions loading;
  saving.mode = loading.mode = mode;
  const double writing = app::seconds_of([&] { io::save(file.path(), "a", a, saving); });
  Array<double, 2> back;
  const double reading = app::seconds_of([&] {
    back = io::load<double, 2>(file.path(), "a", {setup.mesh, P("y", "x")}, {}, loading);
  });
  expect("load", back, 0, numbered(a.shape()));
  const double gigabytes = 8e-9 * static_cast<double>(a.size());
  return fmt::format("written at {:.2f} and read at {:.2f} GB/s in all{}", gigabytes / writing, gigabytes / reading,
                     is_parallel ? "; all ranks share the folder" : "");
}

}  // namespace

std::vector<Check> array_checks(const Setup& setup) {
  std::vector<Check> checks{{"creation", [&] { return check_creation(setup); }}};
  for (const Transport transport :
       {Transport::mpi, Transport::shared_memory, Transport::staged, Transport::gpu_aware}) {
    if (transport == Transport::gpu_aware && on_host) continue;  // it would pass, and prove nothing
    checks.push_back(
        {"transport " + to_string(transport), [&, transport] { return check_transport(setup, transport); }});
  }
  checks.push_back({"halos", [&] { return check_halos(setup); }});
  checks.push_back({"files, gathered", [&] { return check_files(setup, io::Mode::gather); }});
  checks.push_back({"files, parallel", [&] { return check_files(setup, io::Mode::parallel); }});
  return checks;
}

}  // namespace kshard::doctor
