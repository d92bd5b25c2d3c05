#include "programs.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace {

/// The limit leaves no room for the keys that the median sorts.
void run_out_of_workspace() {
  const auto values = ks::zeros<double, 1>({1 << 24}, ks::partitioned(line()));
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * static_cast<rlim_t>(getpagesize()) + (rlim_t{32} << 20U);
  const rlimit limit{bytes, bytes};
  if (setrlimit(RLIMIT_AS, &limit) == 0) ks::median(values);
}

#if KSHARD_ENABLE_LINALG
/// The operator of cg throws on one rank, before a halo exchange that the others wait in. The program catches it.
void throw_in_operator() {
  const ks::Mesh mesh = line();
  const auto b = ks::ones<double, 1>({8}, ks::partitioned(mesh), ks::Ghosts(1));
  const auto apply = [&](const ks::Array<double, 1>& out, const ks::Array<double, 1>& in) {
    if (mesh.rank() == 1) throw std::runtime_error("the table is too short");
    ks::fill_halo(in);
    ks::reshard_into(out, in);
  };
  try {
    ks::cg(apply, b, ks::zeros_like(b));
  } catch (const std::runtime_error&) {
    MPI_Barrier(MPI_COMM_WORLD);
  }
}
#endif

#if KSHARD_ENABLE_IO
/// A file goes out of scope and cannot be given its name, because a folder has taken it.
void fail_to_close() {
  const ks::Mesh mesh = line();
  if (mesh.rank() == 0) std::filesystem::remove("taken.h5");
  const ks::io::File file(mesh, "taken.h5", ks::io::Access::replace);
  if (mesh.rank() == 0) std::filesystem::create_directory("taken.h5");
}
#endif

}  // namespace

Programs failed_calls() {
  Programs programs{{"run_out_of_workspace", run_out_of_workspace}};
#if KSHARD_ENABLE_LINALG
  programs["throw_in_operator"] = throw_in_operator;
#endif
#if KSHARD_ENABLE_IO
  programs["fail_to_close"] = fail_to_close;
#endif
  return programs;
}
