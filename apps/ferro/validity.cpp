#include "ferro/stencils.hpp"
#include "ferro/validity.hpp"

namespace kshard::ferro {
namespace {

/// Heat strains single cells several times as much as the whole.
constexpr double local_allowance = 3;

KOKKOS_FORCEINLINE_FUNCTION double size_or_infinity(double value) {
  return std::isfinite(value) ? std::fabs(value) : HUGE_VAL;
}

/// The length of u, and the largest component of the strain that w adds.
template <class T>
struct SiteSizes {
  Sites<T> us;
  Sites<T> ws;

  KOKKOS_FUNCTION Values<double, 2> operator()(Index i, Index j, Index k) const {
    const auto u = us.around(i, j, k);
    const Values<T, 6> strain = local_strain(ws.around(i, j, k));
    double largest = 0;
    for (int v = 0; v < 6; ++v) largest = std::fmax(largest, size_or_infinity(strain[v]));
    return {size_or_infinity(std::sqrt(u(0) * u(0) + u(1) * u(1) + u(2) * u(2))), largest};
  }
};

}  // namespace

std::optional<std::string> excess_of(const Strain& strain, double strain_limit) {
  constexpr const char* components[] = {"xx", "yy", "zz", "2 yz", "2 xz", "2 xy"};
  for (int v = 0; v < 6; ++v) {
    if (size_or_infinity(strain[v]) <= strain_limit) continue;
    return fmt::format("the strain {} is {:.4g}, and --strain-limit is {}", components[v], strain[v], strain_limit);
  }
  return std::nullopt;
}

template <class T>
std::optional<std::string> excess_of(const Crystal<T>& crystal, const Sample& sample, double strain_limit) {
  const Coordinates<T>& x = crystal.positions;
  const auto largest = reduce_indices(Max(), OncePerSite<SiteSizes<T>>{{Sites<T>(x.u), Sites<T>(x.w)}}, x.u);
  const auto [mode, strain] = largest.values;
  if (mode >= crystal.model().lattice_constant / 2) {
    return fmt::format("u is {:.4g} angstrom at a site, and must be under half a cell", mode);
  }
  if (strain > local_allowance * strain_limit) {
    return fmt::format("w strains a cell by {:.4g}, which is over {} times --strain-limit", strain, local_allowance);
  }
  if (!std::isfinite(sample.total_energy)) return "the energy is not finite";
  return std::nullopt;
}

template std::optional<std::string> excess_of(const Crystal<float>&, const Sample&, double);
template std::optional<std::string> excess_of(const Crystal<double>&, const Sample&, double);

}  // namespace kshard::ferro
