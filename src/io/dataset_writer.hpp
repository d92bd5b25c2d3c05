#pragma once

#include "io/files.hpp"
#include "io/types.hpp"

#include <optional>

namespace kshard::detail {

/// Writes one dataset from one process, in the safest way that the file allows.
///
/// - A new file is written under a temporary name.
/// - A new dataset in an old file has no name until it is whole.
/// - A dataset of the same shape and type is overwritten in place, because unlinking it would free no space.
/// - Any other dataset is replaced in a temporary copy of the file.
class DatasetWriter {
 public:
  DatasetWriter(const std::string& path, std::string name, const ElementType& type, const Dims& shape);

  void write(const Region& region, const void* data) const;

  /// Makes the dataset and the file appear. Without it, neither does.
  void commit();

 private:
  bool is_overwritable(const h5::Id& dataset, const Dims& shape) const;

  // In the order in which they are acquired.
  std::string cannot_write_;
  std::string name_;
  h5::Id type_;
  std::optional<Replacement> replacement_;
  std::optional<Reservation> reservation_;
  h5::Id file_;
  h5::Id dataset_;
  bool needs_link_ = true;
};

}  // namespace kshard::detail
