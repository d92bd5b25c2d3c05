#pragma once

#include <kshard/io/file.hpp>

namespace kshard::io {

struct XdmfOptions {
  /// For each axis of the grid, in the datasets' order; by default 0 and 1. ParaView's x is the last axis.
  std::vector<double> origin = {};
  std::vector<double> spacing = {};

  std::vector<double> times = {};  ///< Of the steps; by default their numbers.
};

/// Describes some datasets to ParaView as values at the points of one grid, in a file beside the HDF5 file whose name
/// ends in ".xdmf" instead. Collective.
///
/// The datasets hold real numbers, and have the 2 or 3 axes of the grid, or 3 axes and a last one of components. Those
/// with steps make a time series.
void write_xdmf(const File& file, const std::vector<std::string>& datasets, const XdmfOptions& options = {});

}  // namespace kshard::io
