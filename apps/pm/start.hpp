#pragma once

// Initial conditions. All of it is collective.

#include "pm/cosmology.hpp"
#include "pm/gravity.hpp"

namespace kshard::pm {

/// The linear density contrast at a = 1, for cells of `cell` Mpc/h.
template <class T>
Array<T, 3> linear_field(const Gravity<T>& gravity, const Spectrum& spectrum, double cell, const random::Key& key);

/// A particle from each node, moved by Lagrangian perturbation theory of order 1 or 2. It has the fields
/// "displacement", "momentum" and, still zero, "force".
template <class T>
particles::Set<T> perturbed_lattice(const Gravity<T>& gravity, const Array<T, 3>& delta, const Growth& growth,
                                    Index order);

/// Throws if the particles have moved further than the box is long, or by no finite distance. Perturbation theory has
/// then lost all meaning, though the box would wrap them into a plausible field.
template <class T>
void expect_perturbative(const particles::Set<T>& set);

}  // namespace kshard::pm
