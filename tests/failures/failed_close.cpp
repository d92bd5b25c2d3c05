// A file goes out of scope and cannot be given its name, because a folder has taken it.

#include <kshard/core/runtime.hpp>
#include <kshard/io/file.hpp>

#include <filesystem>

int main(int argc, char** argv) {
  return kshard::run(argc, argv, [] {
    const kshard::Mesh mesh(MPI_COMM_WORLD, {{"x", kshard::automatic}});
    if (mesh.rank() == 0) std::filesystem::remove("taken.h5");
    const kshard::io::File file(mesh, "taken.h5", kshard::io::Access::replace);
    if (mesh.rank() == 0) std::filesystem::create_directory("taken.h5");
  });
}
