// The operator of cg throws on one rank, before a halo exchange that the others wait in. The program catches it.

#include <kshard/kshard.hpp>

namespace ks = kshard;

int main(int argc, char** argv) {
  return ks::run(argc, argv, [] {
    const ks::Mesh mesh(MPI_COMM_WORLD, {{"x", ks::automatic}});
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
  });
}
