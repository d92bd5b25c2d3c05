#pragma once

#include <kshard/array/any_array.hpp>

#include <optional>

namespace kshard::io {

struct DatasetInfo {
  std::string name;                  ///< Its path in the file, without a leading '/'.
  std::optional<ElementType> type;   ///< None for text and records.
  std::vector<Index> shape;          ///< Other programs may write none, or more than 5 axes.
  AxisNames names;                   ///< One for each axis.
  std::vector<Index> chunks;         ///< Empty without chunks.
  std::vector<std::string> filters;  ///< As in "deflate".
  Index stored_bytes = 0;
  bool has_steps = false;  ///< Whether its first axis is unlimited.
};

/// As in "'step/u' float32 (x=7, y=5)".
std::string to_string(const DatasetInfo& info);

}  // namespace kshard::io
