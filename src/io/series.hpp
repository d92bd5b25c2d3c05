#pragma once

// The lengths of an output's series, which a checkpoint records and a restart goes back to. It is for the root alone.

#include "io/serializer.hpp"

namespace kshard::detail {

struct SeriesLengths {
  void serialize(Serializer& archive) { archive(output, exists, names, steps); }

  std::string output;  ///< The file's name without its folder, so that a run can be moved.
  bool exists = false;
  std::vector<std::string> names;
  std::vector<Index> steps;
};

SeriesLengths measure_series(const std::string& path);

/// Throws unless each output has at least what `recorded` says, and has no steps that it says nothing of. `source`
/// tells where the record is from, or why there is none.
void expect_series(const std::vector<std::string>& paths, const std::vector<SeriesLengths>& recorded,
                   const std::string& source);

/// Drops the steps past the recorded ones. A series that is not recorded loses all.
void cut_series(const std::vector<std::string>& paths, const std::vector<SeriesLengths>& recorded);

}  // namespace kshard::detail
