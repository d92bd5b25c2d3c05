#pragma once

// The model is an expansion about the cubic lattice, to second order in the strain. Far from that lattice it still
// gives numbers, which mean nothing. These two say what is out of range, if anything, in the same words on every rank.

#include "ferro/dynamics.hpp"

#include <optional>
#include <string>

namespace kshard::ferro {

/// Of the strain of the whole. It costs nothing.
std::optional<std::string> excess_of(const Strain& strain, double strain_limit);

/// Of single sites, and of a sample, at the positions of the last `find_forces`. Collective.
template <class T>
std::optional<std::string> excess_of(const Crystal<T>& crystal, const Sample& sample, double strain_limit);

}  // namespace kshard::ferro
