#pragma once

#include "common/program.hpp"

#include <functional>

namespace kshard::doctor {

inline constexpr bool on_host = std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

struct Setup {
  Mesh mesh;
  Index mebibytes;  ///< Of a large array, on each rank.
  std::string folder;

  /// A square matrix, and a cube, of doubles of that size.
  Index square_side() const { return std::llround(std::sqrt(cells())); }
  Index cube_side() const { return std::llround(std::cbrt(cells())); }
  double cells() const { return static_cast<double>(mebibytes) * mesh.size() * (1 << 20) / sizeof(double); }
};

/// Collective. It throws an `Error` on every rank if a result is wrong, and otherwise returns what it has measured.
struct Check {
  std::string name;
  std::function<std::string()> run;
};

std::vector<Check> array_checks(const Setup& setup);

/// Those of the optional parts. Each is defined only in a build that has its part.
std::string check_particles(const Setup& setup);
std::string check_products(const Setup& setup);
std::string check_solvers(const Setup& setup);
std::string check_transforms(const Setup& setup);

/// Throws unless each owned element is within `tolerance` of `reference(index)`, which runs on the host.
template <class T, int Rank, class Reference>
void expect(const char* what, const Array<T, Rank>& array, double tolerance, const Reference& reference) {
  const auto cells = to_host(array);
  const Box<Rank> box = array.box();
  double worst = 0;
  for (Index i = 0; i < box.size(); ++i) {
    Point<Rank> index = unravel_index(i, box.shape());
    for (int d = 0; d < Rank; ++d) index[d] += box.lo[d];
    const double error =
        Kokkos::abs(Kokkos::complex<double>(cells.data()[i]) - Kokkos::complex<double>(reference(index)));
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  worst = app::largest_of_ranks(worst);
  if (worst > tolerance) throw Error(fmt::format("{} is off by {:.3g}", what, worst));
}

/// The median rate of three runs after a first one, in units of 10^9 per second.
inline double rate_of(double amount, const std::function<void()>& work) {
  work();
  return amount / 1e9 / app::median({app::seconds_of(work), app::seconds_of(work), app::seconds_of(work)});
}

}  // namespace kshard::doctor
