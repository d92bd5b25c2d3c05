#include "doctor/checks.hpp"

namespace kshard::doctor {

/// Each particle moves half the box and half a cell along an axis that is cut, and paints the number of its node.
std::string check_particles(const Setup& setup) {
  const Index n = 2 * (setup.cube_side() / 4);
  const auto set = particles::lattice<double>({n, n, n}, partitioned(setup.mesh));
  const auto numbers = arange<double, 3>(set.shape(), set.sharding(), Ghosts(1));
  set.add_field<double>("number");
  particles::read_into(set, "number", numbers);
  const auto positions = set.positions();
  const double shift = static_cast<double>(n + 1) / 2;
  for_each(
      "doctor::move", setup.mesh.execution_space(), set.indices(),
      KOKKOS_LAMBDA(Index row) { positions(row, 1) += shift; });
  particles::migrate(set);
  particles::sort_by_cell(set);
  const double rate =
      rate_of(std::pow(n, 3) / setup.mesh.size(), [&] { particles::paint_into(numbers, set, "number"); });
  expect("paint_into", numbers, 0, [n](const Point<3>& node) {
    const auto from = [&](Index back) {
      return flat_index<3>({node[0], (node[1] + n - back) % n, node[2]}, {n, n, n});
    };
    return static_cast<double>(from(n / 2) + from(n / 2 + 1)) / 2;
  });
  return fmt::format("{:.0f} million painted per second and rank", 1e3 * rate);
}

}  // namespace kshard::doctor
