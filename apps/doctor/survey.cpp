#include "common/program.hpp"
#include "doctor/build.hpp"
#include "doctor/survey.hpp"

#include <hdf5.h>

namespace kshard::doctor {
namespace {

using app::say;

std::string mpi_version() {
  char text[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(text, &length);
  return {text, std::strcspn(text, ",\n")};
}

/// As in "0-3,8".
std::string as_ranges(const std::vector<int>& numbers) {
  std::vector<std::string> ranges;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = first;
    while (last + 1 != numbers.end() && last[1] == *last + 1) ++last;
    ranges.push_back(last == first ? std::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

std::string routes_of(const Mesh& mesh, const Placement& place) {
  const Transport far = mesh.transport() == Transport::shared_memory ? Transport::mpi : mesh.transport();
  return fmt::format("{} to {} on the node, {} to {} off the node", to_string(mesh.transport()),
                     place.ranks_on_node - 1, to_string(far), mesh.size() - place.ranks_on_node);
}

}  // namespace

void print_build() {
  unsigned hdf5[3] = {};
  H5get_libversion(hdf5, hdf5 + 1, hdf5 + 2);
  say("kshard {}, {}\n", KSHARD_VERSION, KSHARD_BUILD_OPTIONS);
  say("C++{} by {}, Kokkos {}.{}.{} on {}\n", __cplusplus / 100 % 100, KSHARD_COMPILER, KOKKOS_VERSION / 10000,
      KOKKOS_VERSION / 100 % 100, KOKKOS_VERSION % 100, ExecutionSpace::name());
  std::vector<std::string> libraries{mpi_version(), fmt::format("HDF5 {}", fmt::join(hdf5, "."))};
  if (const std::string gpu = gpu_runtime_version(); !gpu.empty()) libraries.push_back(gpu);
#if KSHARD_ENABLE_FFT
  libraries.push_back(fft::library_version());
#endif
  say("{}\n", fmt::join(libraries, ", "));
}

void print_ranks(const Mesh& mesh) {
  constexpr const char* columns = "{:>5} {:>5}  {:<16} {:<10} {:>7} {:>4}  {:<26} {}\n";
  constexpr int width = 400;
  const Placement place = placement(mesh.comm());
  char line[width] = {};
  fmt::format_to_n(line, width - 1, columns, mesh.rank(), place.node, place.host, as_ranges(place.cores), place.threads,
                   place.blas_threads > 0 ? std::to_string(place.blas_threads) : "?",
                   place.gpu < 0 ? "none" : fmt::format("{}: {}", place.gpu, place.gpu_name), routes_of(mesh, place));
  std::vector<char> lines(mesh.rank() == 0 ? static_cast<std::size_t>(mesh.size()) * width : 0);
  MPI_Gather(line, width, MPI_CHAR, lines.data(), width, MPI_CHAR, 0, mesh.comm());
  say(columns, "rank", "node", "host", "cores", "threads", "BLAS", "GPU", "transport");
  for (std::size_t first = 0; first < lines.size(); first += width) say("{}", &lines[first]);
}

}  // namespace kshard::doctor
