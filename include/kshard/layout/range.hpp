#pragma once

#include <kshard/core/index.hpp>
#include <kshard/layout/spec.hpp>

#include <optional>
#include <variant>

namespace kshard {

/// Python's `begin:end:step`. A negative bound counts from the end, one past the ends is clipped, and `none` is open.
struct Range {
  struct Bound {
    constexpr Bound(Index index) : value(index) {}
    constexpr Bound(None /*open*/) {}

    std::optional<Index> value;
  };

  constexpr Range(Bound first, Bound stop, Index stride = 1) : begin(first.value), end(stop.value), step(stride) {}

  std::optional<Index> begin;
  std::optional<Index> end;
  Index step;
};

/// Python's `:`.
inline constexpr Range whole(none, none);

/// What a slice takes of one axis: a range, or a single index, which drops the axis.
using Subscript = std::variant<Index, Range>;

}  // namespace kshard
