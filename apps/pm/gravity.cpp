#include "pm/gravity.hpp"

namespace kshard::pm {
namespace {

template <class T>
struct Descend {
  GlobalView<T, 3> potential;
  GlobalView<T, 4> field;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j, Index k) const {
    // All loads come before the first store, which the compiler must assume to change them.
    const T slope[] = {difference([&](Index n) { return potential(i + n, j, k); }),
                       difference([&](Index n) { return potential(i, j + n, k); }),
                       difference([&](Index n) { return potential(i, j, k + n); })};
    for (int d = 0; d < 3; ++d) field(i, j, k, d) = -slope[d];
  }
};

/// As the Poisson solve does, so that the plan holds no workspace for any other way.
fft::Options overwriting_spectra() {
  fft::Options options;
  options.overwrite_spectrum = true;
  return options;
}

}  // namespace

template <class T>
Gravity<T>::Gravity(const Shape<3>& shape, const Sharding& sharding)
    : source_(zeros<T, 3>(shape, sharding, Ghosts(2))),
      field_(zeros<T, 4>({shape[0], shape[1], shape[2], 3}, sharding, Ghosts(2, 2, 2, 0))),
      plan_(source_, overwriting_spectra()) {}

template <class T>
const Array<T, 3>& Gravity<T>::paint(const particles::Set<T>& set) const {
  particles::migrate(set);
  particles::paint_into(source_, set);
  return source_;
}

// JaxPM multiplies the spectrum by this difference's symbol, and so needs three inverse transforms for the same result.
template <class T>
const Array<T, 4>& Gravity<T>::solve() const {
  fft::solve_poisson_into(source_, source_, plan_);
  fill_halo(source_, {{}, false, {}});
  for_each_simd("pm::descend", source_.mesh().execution_space(), source_.box(),
                Descend<T>{source_.global(), field_.global()});
  return field_;
}

template <class T>
void Gravity<T>::find_forces(const particles::Set<T>& set, app::Phases& phases) const {
  phases.time("move", [&] { particles::migrate(set); });
  find_forces_in_place(set, phases);
}

template <class T>
void Gravity<T>::find_forces_in_place(const particles::Set<T>& set, app::Phases& phases) const {
  phases.time("paint", [&] { particles::paint_into(source_, set); });
  phases.time("solve", [&] { solve(); });
  phases.time("read", [&] { particles::read_into(set, "force", field_); });
}

template class Gravity<float>;
template class Gravity<double>;

}  // namespace kshard::pm
