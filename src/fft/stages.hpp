#pragma once

// The order of transforms and transposes. It follows from global metadata alone, so every rank finds the same.

#include <kshard/comm/sharding.hpp>
#include <kshard/fft/detail/geometry.hpp>

#include <optional>

namespace kshard::detail::fourier {

/// A sharding, and the axes that are transformed while the array has it, in rising order with the halved one last.
struct Stage {
  Sharding sharding;
  std::vector<int> axes;
};

/// Which of several cut axes is made whole first.
enum class AxisPriority { last_axis_first, first_axis_first };

/// The stages from a field's sharding to its spectrum's, with a transpose between each two. Throws if the only axis is
/// cut.
std::vector<Stage> find_stages(const Geometry& geometry, const Sharding& field, const std::optional<Sharding>& spectrum,
                               AxisPriority order = AxisPriority::last_axis_first);

}  // namespace kshard::detail::fourier
