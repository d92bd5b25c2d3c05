#pragma once

#include "bench/benchmark.hpp"

namespace kshard::bench {

/// All pairs by ELPA in its own layout, with both solvers, on every grid and with three block sizes. The checksum is
/// the sum of the values' magnitudes.
std::vector<Setting> elpa_eigh(const Array<double, 2>& matrix);

}  // namespace kshard::bench
