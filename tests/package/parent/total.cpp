#include <kshard/kshard.hpp>

#include <iostream>

int main(int argc, char** argv) {
  return kshard::run(argc, argv, [] {
    const auto mesh = kshard::Mesh::xy(MPI_COMM_WORLD);
    const auto numbers = kshard::arange<double, 3>({10, 5, 2}, kshard::partitioned(mesh), kshard::Ghosts(1));
    const auto set = kshard::particles::lattice<double>(numbers.shape(), numbers.sharding());  // these need no HDF5
    set.add_field<double>("number");
    kshard::particles::read_into(set, "number", numbers);
    const auto total = kshard::sum(kshard::particles::to_tree(set).get<double, 1>("number"));
    if (mesh.rank() == 0) std::cout << "total " << total << '\n';
  });
}
