#pragma once

#include <kshard/layout/dims.hpp>
#include <kshard/layout/grid.hpp>
#include <kshard/layout/spec.hpp>

#include <string_view>
#include <vector>

namespace kshard {

/// Reads "x,None,(y,z)", or JAX's "P('x', None, ('y', 'z'))".
/// @param text At most 4096 bytes; white space is ignored. An `Error` points at its first fault.
PartitionSpec parse_spec(std::string_view text);

/// Reads "x=2,y=3". A size that is left out or given as "auto" is `automatic`.
/// @param text At most 4096 bytes; white space is ignored. An `Error` points at its first fault.
std::vector<MeshAxis> parse_mesh_axes(std::string_view text);

/// Reads "12x8x9" or "(12, 8, 9)".
/// @param text At most 4096 bytes; white space is ignored. An `Error` points at its first fault.
Dims parse_shape(std::string_view text);

}  // namespace kshard
