#pragma once

#include <kshard/array/array.hpp>
#include <kshard/layout/cost.hpp>
#include <kshard/layout/detail/index_map.hpp>

#include <optional>

namespace kshard::detail {

/// A rearrangement of an array's elements, checked against its shape.
struct Movement {
  const char* call;
  AnyArray source;
  IndexMap map;
  Dims target_shape;
  bool keeps_indices = false;
};

Movement resharding(const AnyArray& source);

/// No axes stand for all of them in reverse.
Movement transposing(const AnyArray& source, const std::vector<Axis>& axes);

Movement rolling(const AnyArray& source, const Dims& shifts);
Movement rolling(const AnyArray& source, Index shift, const Axis& axis);
Movement slicing(const AnyArray& source, const std::vector<Subscript>& subscripts);
Movement assigning(const AnyArray& target, const std::vector<Subscript>& subscripts, const AnyArray& source);

void move_into(const AnyArray& target, const Movement& movement);

/// Without a sharding, each axis of the result is cut over the mesh axes that cut it in the source.
AnyArray move_to_new(const Movement& movement, const std::optional<Sharding>& sharding = {}, const Ghosts& ghosts = {});

Cost reshard_cost(const AnyArray& source, const Sharding& sharding, const Ghosts& ghosts);

}  // namespace kshard::detail
