#pragma once

#include <kshard/io/file.hpp>

#include <functional>

namespace kshard::show {

/// Calls `f(index, row, length)` on rank 0 for the runs along the last axis that make up a box of a dataset, with the
/// index of each run's first element. A complex number counts as its magnitude. Collective, and in bounded memory.
void scan(const io::File& file, const Mesh& mesh, const io::DatasetInfo& info, const Region& box,
          const std::function<void(const Dims&, const double*, Index)>& f);

}  // namespace kshard::show
