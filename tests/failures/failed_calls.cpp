#include "programs.hpp"

#include <filesystem>

namespace {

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
  Programs programs;
#if KSHARD_ENABLE_LINALG
  programs["throw_in_operator"] = throw_in_operator;
#endif
#if KSHARD_ENABLE_IO
  programs["fail_to_close"] = fail_to_close;
#endif
  return programs;
}
