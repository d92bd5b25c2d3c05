#pragma once

// Which axis of an array goes with each axis of a dataset. The axis of steps goes with -1.

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

Dims axes_by_position(int array_rank, bool is_reversed, bool has_steps);

/// `by_position`, but an axis that both sides name goes by its name. Throws if that leaves the others in doubt.
Dims axes_by_name(const Dims& by_position, const AxisNames& of_dataset, const AxisNames& of_array);

}  // namespace kshard::detail
