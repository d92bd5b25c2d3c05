#include "ferro/pair_force.hpp"

#include <algorithm>

namespace kshard::ferro {
namespace {

using Vector = Values<double, 3>;

KOKKOS_INLINE_FUNCTION double square(const Vector& v) { return v[0] * v[0] + v[1] * v[1] + v[2] * v[2]; }

/// Calls `f(n)` for each `n` from `lo` to `hi`, both included.
template <class F>
KOKKOS_INLINE_FUNCTION void for_points(const Point<3>& lo, const Point<3>& hi, const F& f) {
  for (Index i = lo[0]; i <= hi[0]; ++i) {
    for (Index j = lo[1]; j <= hi[1]; ++j) {
      for (Index k = lo[2]; k <= hi[2]; ++k) f(Point<3>{i, j, k});
    }
  }
}

/// Ewald's split of the dipole sum, with a conducting boundary.
///
/// The converged one has a broad Gaussian, which leaves terms below 1e-15 beyond the next reciprocal cells, and beyond
/// `reach` in real space. OpenFerro's has a narrow one and no real-space part (Wang et al., Comput. Mater. Sci. 162,
/// 314, 2019).
struct Ewald {
  Ewald(const Model& parameters, const Shape<3>& extents, const Vector& steps)
      : model(parameters), size(extents), spacings(steps) {
    const auto [shortest, longest] = std::minmax({spacings[0], spacings[1], spacings[2]});
    alpha = model.cuts_ewald_sum ? 5 / shortest : 0.8 / longest;
    reach = model.cuts_ewald_sum ? 0 : 6 / alpha;
    strength = model.born_charge * model.born_charge / (model.epsilon_infinity * units::permittivity);
    for (int d = 0; d < 3; ++d) replicas[d] = static_cast<Index>(5 * spacings[d] / shortest + 1e-9);
  }

  /// An entry of the matrix between two sites that are `offset` apart, over all periodic images.
  KOKKOS_FUNCTION double in_real_space(int a, int b, const Point<3>& offset) const {
    Point<3> lo{};
    Point<3> hi{};
    for (int d = 0; d < 3; ++d) {
      const Index sites = static_cast<Index>(reach / spacings[d]) + 1;
      lo[d] = -((sites + offset[d]) / size[d]);
      hi[d] = (sites + size[d] - offset[d]) / size[d] - 1;
    }
    double sum = 0;
    for_points(lo, hi, [&](const Point<3>& image) {
      Point<3> n{};
      Vector r{};
      bool is_near = true;
      for (int d = 0; d < 3; ++d) {
        n[d] = offset[d] + image[d] * size[d];
        r[d] = static_cast<double>(n[d]) * spacings[d];
        is_near = is_near && n[d] * n[d] <= 1;
      }
      if (is_near) sum += model.coupling(a, b, n);
      const double r2 = square(r);
      if (r2 == 0 || r2 > reach * reach) return;
      const double tail = std::erfc(alpha * std::sqrt(r2)) / std::sqrt(r2);
      const double bell = M_2_SQRTPI * alpha * std::exp(-alpha * alpha * r2);
      const double along = (3 * tail + (3 + 2 * alpha * alpha * r2) * bell) * r[a] * r[b] / r2;
      sum += strength / (4 * M_PI * r2) * ((a == b ? tail + bell : 0) - along);
    });
    return sum;
  }

  /// Adds the terms of the reciprocal cells around a bin.
  KOKKOS_FUNCTION void add_cells(Strain& sum, const Point<3>& bin, double scale) const {
    Point<3> lo{};
    Point<3> hi{};
    for (int d = 0; d < 3; ++d) {
      const Index nearest = 2 * bin[d] > size[d] ? -1 : 0;
      lo[d] = model.cuts_ewald_sum ? -replicas[d] : nearest - 1;
      hi[d] = model.cuts_ewald_sum ? replicas[d] - 1 : nearest + 1;
    }
    for_points(lo, hi, [&](const Point<3>& cell) {
      Vector g{};
      for (int d = 0; d < 3; ++d) {
        g[d] =
            2 * M_PI * static_cast<double>(bin[d] + cell[d] * size[d]) / (static_cast<double>(size[d]) * spacings[d]);
      }
      if (square(g) == 0) return;
      const double weight = scale * std::exp(-square(g) / (4 * alpha * alpha)) / square(g);
      for (int v = 0; v < 6; ++v) sum[v] += weight * g[first_axis(v)] * g[second_axis(v)];
    });
  }

  /// The rest of the matrix at a bin of the spectrum, in Voigt's order.
  KOKKOS_FUNCTION Strain in_reciprocal_space(const Point<3>& bin) const {
    Strain sum{};
    const double scale = strength / (spacings[0] * spacings[1] * spacings[2]);
    if (model.cuts_ewald_sum) {
      // The cut sum is lopsided, and a real field feels the mean of a bin and its mirror image.
      Point<3> mirror{};
      for (int d = 0; d < 3; ++d) mirror[d] = (size[d] - bin[d]) % size[d];
      add_cells(sum, bin, scale / 2);
      add_cells(sum, mirror, scale / 2);
    } else {
      add_cells(sum, bin, scale);
    }
    for (int v = 0; v < 3; ++v) sum[v] -= strength * alpha * alpha * alpha / (3 * M_PI * std::sqrt(M_PI));
    return sum;
  }

  Model model;
  Shape<3> size;
  Vector spacings;
  Point<3> replicas{};
  double alpha = 0;
  double reach = 0;
  double strength = 0;
};

fft::Options over_sites() {
  fft::Options options{{1, 2, 3}};
  options.norm = fft::Norm::none;
  options.overwrite_spectrum = true;
  return options;
}

/// Minus the matrices, which are real since the interaction is even. They include the 1 / N of the transforms.
Array<double, 4> matrices_of(const Ewald& ewald, const Sharding& of_field, const Sharding& of_spectrum) {
  const auto near = from_function<double, 4>(
      {6, ewald.size[0], ewald.size[1], ewald.size[2]}, of_field, KOKKOS_LAMBDA(Index v, Index i, Index j, Index k) {
        return ewald.in_real_space(first_axis(static_cast<int>(v)), second_axis(static_cast<int>(v)), {i, j, k});
      });
  fft::Options options = over_sites();
  options.spectrum = of_spectrum;
  const auto spectrum = fft::rfftn(near, options);
  auto matrices = empty<double, 4>(spectrum.shape(), of_spectrum);
  const auto in = spectrum.global();
  const auto out = matrices.global();
  const auto sites = static_cast<double>(ewald.size.size());
  for_each(
      "ferro::ewald", of_field.mesh().execution_space(), sites_of(matrices.box()),
      KOKKOS_LAMBDA(Index i, Index j, Index k) {
        const Strain far = ewald.in_reciprocal_space({i, j, k});
        for (int v = 0; v < 6; ++v) out(v, i, j, k) = (-far[v] - in(v, i, j, k).real()) / sites;
      });
  return matrices;
}

template <class T>
struct MultiplyBin {
  GlobalView<T, 4> matrices;
  GlobalView<Kokkos::complex<T>, 4> spectrum;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j, Index k) const {
    T* const x = &spectrum(0, i, j, k).real();
    T* const y = &spectrum(1, i, j, k).real();
    T* const z = &spectrum(2, i, j, k).real();
    const auto m = [&](int v) { return matrices(v, i, j, k); };
    const T product[3][2] = {{m(0) * x[0] + m(5) * y[0] + m(4) * z[0], m(0) * x[1] + m(5) * y[1] + m(4) * z[1]},
                             {m(5) * x[0] + m(1) * y[0] + m(3) * z[0], m(5) * x[1] + m(1) * y[1] + m(3) * z[1]},
                             {m(4) * x[0] + m(3) * y[0] + m(2) * z[0], m(4) * x[1] + m(3) * y[1] + m(2) * z[1]}};
    for (int part = 0; part < 2; ++part) {
      x[part] = product[0][part];
      y[part] = product[1][part];
      z[part] = product[2][part];
    }
  }
};

}  // namespace

template <class T>
PairForce<T>::PairForce(const Field<T>& u, const Model& model, const Vector& spacings)
    : plan_(u, over_sites()),
      spectrum_(plan_.make_spectrum()),
      matrices_(astype<T>(matrices_of(Ewald(model, {u.shape()[1], u.shape()[2], u.shape()[3]}, spacings), u.sharding(),
                                      plan_.spectrum_sharding()))) {}

template <class T>
void PairForce<T>::apply(const Field<T>& force, const Field<T>& u) const {
  plan_.forward_into(spectrum_, u);
  for_each_simd("ferro::multiply", u.mesh().execution_space(), sites_of(spectrum_.box()),
                MultiplyBin<T>{matrices_.global(), spectrum_.global()});
  plan_.inverse_into(force, spectrum_);
}

template class PairForce<float>;
template class PairForce<double>;

}  // namespace kshard::ferro
