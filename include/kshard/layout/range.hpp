#pragma once

#include <kshard/core/index.hpp>
#include <kshard/layout/spec.hpp>

#include <optional>
#include <variant>

namespace kshard {

/// Python's `begin:end:step`. A negative bound counts from the end, one past the ends is clipped, and `none` is open.
struct Range {
  /// One end of a range: an index, or `none`.
  struct Bound {
    /// A closed end.
    /// @param index From the end of the axis if it is negative.
    constexpr Bound(Index index) : value(index) {}

    /// An open end, which reaches as far as the axis.
    constexpr Bound(None /*open*/) {}

    std::optional<Index> value;  ///< Empty for an open end.
  };

  /// As in `Range(0, none, 2)`.
  /// @param first The first index taken.
  /// @param stop The first that is not.
  /// @param stride Negative to go backwards. A slice throws if it is 0.
  constexpr Range(Bound first, Bound stop, Index stride = 1) : begin(first.value), end(stop.value), step(stride) {}

  std::optional<Index> begin;  ///< Empty if it is open.
  std::optional<Index> end;    ///< Excluded, and empty if it is open.
  Index step;                  ///< Between two indices that are taken.
};

/// As Python writes it, such as "2:" or "::-1".
/// @param range What to describe.
std::string to_string(const Range& range);

/// Python's `:`.
inline constexpr Range whole(none, none);

/// What a slice takes of one axis: a range, or a single index, which drops the axis.
using Subscript = std::variant<Index, Range>;

}  // namespace kshard
