#pragma once

#include "io/types.hpp"

namespace kshard::detail {

/// Reads one dataset from one process, as elements of a given type.
class DatasetReader {
 public:
  /// Throws unless the dataset is there, has this rank, and converts to the type.
  DatasetReader(const std::string& path, const std::string& name, const ElementType& type, int rank,
                bool allow_narrowing);

  Dims shape() const { return h5::shape_of(dataset_); }

  void read(const Region& region, void* data) const;

 private:
  std::string subject_;
  h5::Id file_;
  h5::Id dataset_;
  h5::Id type_;
};

}  // namespace kshard::detail
