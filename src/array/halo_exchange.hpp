#pragma once

#include "array/plan_state.hpp"

#include <kshard/array/halo.hpp>

namespace kshard::detail {

enum class HaloDirection { fill, accumulate };

/// The options of a halo, as they apply to one array.
struct Halo {
  const AnyArray* array;
  HaloShape shape;
  std::vector<std::byte> constants;  ///< The table that `HaloPieces` describes, or nothing.

  bool has(Rule rule) const {
    return std::any_of(shape.rules, shape.rules + array->rank(),
                       [&](const auto& ends) { return ends[0] == rule || ends[1] == rule; });
  }
};

/// Throws if the options do not suit the array.
Halo apply_options(const AnyArray& array, const HaloOptions& options, HaloDirection direction);

/// The exchange of some halos, to be run on their arrays in that order.
PlanState exchange_of_halos(const char* call, const std::vector<Halo>& halos, HaloDirection direction, Reuse reuse);

}  // namespace kshard::detail
