#pragma once

#include <kshard/layout/dims.hpp>
#include <kshard/layout/grid.hpp>
#include <kshard/layout/spec.hpp>

#include <string_view>
#include <vector>

// Each parser ignores white space, takes up to 4096 bytes, and throws an `Error` that points at the first fault.

namespace kshard {

/// Reads "x,None,(y,z)", or JAX's "P('x', None, ('y', 'z'))".
PartitionSpec parse_spec(std::string_view text);

/// Reads "x=2,y=3". A size that is left out or given as "auto" is `automatic`.
std::vector<MeshAxis> parse_mesh_axes(std::string_view text);

/// Reads "12x8x9" or "(12, 8, 9)".
Dims parse_shape(std::string_view text);

}  // namespace kshard
