#pragma once

#include <kshard/io/file.hpp>

#include <functional>

namespace kshard::show {

/// A dataset of an open file, and whether to read it as it is stored.
struct Source {
  const io::File& file;
  const Mesh& mesh;
  io::DatasetInfo info;
  bool is_raw;
};

/// The number or text of a dataset that has one element. Collective.
std::string only_value(const Source& source);

/// Calls `f(index, row, length)` on rank 0 for the runs along the last axis that make up a box of a dataset, with the
/// index of each run's first element. A complex number counts as its magnitude. Collective, and in bounded memory.
void scan(const Source& source, const Region& box, const std::function<void(const Dims&, const double*, Index)>& f);

}  // namespace kshard::show
