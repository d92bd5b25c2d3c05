#include "doctor/checks.hpp"

namespace kshard::doctor {
namespace {

template <class T>
void expect_transforms(const Mesh& mesh, double tolerance) {
  const Shape<3> shape{12, 7, 9};
  const random::Key key = random::key(2);
  const auto value = [&](const Point<3>& index) { return random::normal_at<T>(key, flat_index(index, shape)); };
  const auto field = random::normal<T, 3>(key, shape, partitioned(mesh));
  const auto spectrum = fft::rfftn(field);
  expect("rfftn", spectrum, tolerance, [&](const Point<3>& bin) {
    Kokkos::complex<double> total = 0;
    for (Index flat = 0; flat < shape.size(); ++flat) {
      const Point<3> index = unravel_index(flat, shape);
      double turns = 0;
      for (int d = 0; d < 3; ++d) turns += static_cast<double>(index[d] * bin[d]) / static_cast<double>(shape[d]);
      total += Kokkos::polar(1.0, -2 * M_PI * turns) * static_cast<double>(value(index));
    }
    return total;
  });
  expect("irfftn", fft::irfftn(spectrum, shape, field.sharding()), tolerance, value);
}

}  // namespace

std::string check_transforms(const Setup& setup) {
  expect_transforms<float>(setup.mesh, 1e-4);
  expect_transforms<double>(setup.mesh, 1e-11);
  const Index n = Index{1} << std::ilogb(setup.cube_side());
  const auto field = random::normal<double, 3>(random::key(3), {n, n, n}, partitioned(setup.mesh));
  const fft::RealPlan<double, 3> plan(field);
  const auto spectrum = plan.make_spectrum();
  return fmt::format("{}^3 at {:.1f} GB/s per rank", n,
                     rate_of(8 * std::pow(n, 3) / setup.mesh.size(), [&] { plan.forward_into(spectrum, field); }));
}

}  // namespace kshard::doctor
