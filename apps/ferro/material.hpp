#pragma once

#include <map>
#include <string>

namespace kshard::ferro {

/// The parameters of a model, in eV and angstrom, by the names of their options.
using Material = std::map<std::string, double>;

/// Reads one of OpenFerro's JSON records of a cubic perovskite. Throws an `Error` that names the key, or the line.
Material parse_material(const std::string& text);

}  // namespace kshard::ferro
