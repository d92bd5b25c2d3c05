#include "common/together.hpp"
#include "pm/motion.hpp"
#include "pm/start.hpp"

namespace kshard::pm {
namespace {

/// A `Spectrum` on the device, in cells.
struct LookUp {
  View<double, 1> ks;
  View<double, 1> powers;
  double cell;

  KOKKOS_FUNCTION double operator()(double k_in_cells) const {
    const double k = k_in_cells / cell;
    std::size_t below = 0;
    std::size_t above = ks.size() - 1;
    while (above - below > 1) {
      const std::size_t middle = (below + above) / 2;
      (ks(middle) <= k ? below : above) = middle;
    }
    const double t = std::fmin(std::fmax((k - ks(below)) / (ks(above) - ks(below)), 0.0), 1.0);
    return ((1 - t) * powers(below) + t * powers(above)) / (cell * cell * cell);
  }
};

/// The sum of the principal minors of order two of the field's gradient.
template <class T>
struct SecondOrderSource {
  GlobalView<T, 4> field;
  GlobalView<T, 3> source;

  KOKKOS_FUNCTION void operator()(Index i, Index j, Index k) const {
    const auto along_x = [&](int c) { return difference([&](Index n) { return field(i + n, j, k, c); }); };
    const auto along_y = [&](int c) { return difference([&](Index n) { return field(i, j + n, k, c); }); };
    const T xx = along_x(0);
    const T xy = along_x(1);
    const T xz = along_x(2);
    const T yy = along_y(1);
    const T yz = along_y(2);
    const T zz = difference([&](Index n) { return field(i, j, k + n, 2); });
    source(i, j, k) = xx * yy + yy * zz + zz * xx - xy * xy - yz * yz - xz * xz;
  }
};

template <class T>
struct AddSquare {
  const T* values;

  KOKKOS_FUNCTION void operator()(Index i, double& total) const { total += static_cast<double>(values[i]) * values[i]; }
};

}  // namespace

template <class T>
Array<T, 3> linear_field(const Gravity<T>& gravity, const Spectrum& spectrum, double cell, const random::Key& key) {
  const Mesh& mesh = gravity.source().mesh();
  const LookUp power{app::array_of(mesh, spectrum.k).local(), app::array_of(mesh, spectrum.power).local(), cell};
  auto delta = zeros_like(gravity.source());
  fft::gaussian_field_into(delta, key, power, gravity.plan());
  return delta;
}

template <class T>
particles::Set<T> perturbed_lattice(const Gravity<T>& gravity, const Array<T, 3>& delta, const Growth& growth,
                                    Index order) {
  auto set = particles::lattice<T>(delta.shape(), delta.sharding());
  for (const char* name : {"displacement", "momentum", "force"}) set.template add_field<T>(name, 3);
  const auto add_order = [&](double size, double slope) -> const Array<T, 4>& {
    const Array<T, 4>& field = gravity.solve();
    particles::read_into(set, "force", field, particles::Window::nearest_point);
    add_scaled(set, "displacement", size, "force");
    add_scaled(set, "momentum", size * slope * growth.a * growth.a * growth.e, "force");
    return field;
  };

  reshard_into(gravity.source(), delta);
  const Array<T, 4>& field = add_order(growth.d1, growth.f1);
  if (order == 2) {
    fill_halo(field);
    for_each("pm::second_order", delta.mesh().execution_space(), delta.box(),
             SecondOrderSource<T>{field.global(), gravity.source().global()});
    add_order(3 * growth.d2 / 7, growth.f2);
  }
  add_scaled(set, "position", 1, "displacement");
  return set;
}

template <class T>
void expect_perturbative(const particles::Set<T>& set) {
  double squares = 0;
  Kokkos::parallel_reduce("pm::displacements",
                          Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Index>>(set.mesh().execution_space(), 0,
                                                                                        3 * set.local_size()),
                          AddSquare<T>{set.template field<T, 2>("displacement").data()}, squares);
  MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, set.mesh().comm());
  const Shape<3> shape = set.shape();
  const double distance = std::sqrt(squares / static_cast<double>(shape.size()));
  const Index side = std::max({shape[0], shape[1], shape[2]});
  if (distance <= static_cast<double>(side)) return;
  throw Error(
      fmt::format("the start is beyond perturbation theory: particles move by {:.3g} cells, in a box of {}; "
                  "check the size of the spectrum, or lower --sigma8 or --a-start",
                  std::fabs(distance), side));
}

template void expect_perturbative(const particles::Set<float>&);
template void expect_perturbative(const particles::Set<double>&);
template Array<float, 3> linear_field(const Gravity<float>&, const Spectrum&, double, const random::Key&);
template Array<double, 3> linear_field(const Gravity<double>&, const Spectrum&, double, const random::Key&);
template particles::Set<float> perturbed_lattice(const Gravity<float>&, const Array<float, 3>&, const Growth&, Index);
template particles::Set<double> perturbed_lattice(const Gravity<double>&, const Array<double, 3>&, const Growth&,
                                                  Index);

}  // namespace kshard::pm
