#pragma once

#include <kshard/io/file.hpp>

#include <map>

namespace kshard::io {

/// Where the values lie in space and time.
struct XdmfOptions {
  /// For each axis of the grid, in the datasets' order; by default 0. ParaView's x is the last axis. The origin
  /// of a staggered grid is the lower corner of its first cell.
  std::vector<double> origin = {};
  std::vector<double> spacing = {};  ///< In the same order; by default 1.

  std::vector<double> times = {};  ///< Of the steps, and rising; by default their numbers.

  /// How many cells from the origin each dataset's first value lies, as in `{"u", {0, 0.5, 0.5}}`. For all datasets, or
  /// for none: their shapes then tell.
  std::map<std::string, std::vector<double>> offsets = {};
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const XdmfOptions& options);

/// Describes some datasets to ParaView, in a file beside the HDF5 file whose name ends in ".xdmf" instead. Collective.
///
/// The datasets hold real numbers, and have the 2 or 3 axes of the grid, and perhaps a last one of components. If their
/// shapes are equal, the values lie at the points of the grid. Shapes that differ by one are those of the cells, faces
/// and nodes of a staggered grid. Datasets with steps make a time series, of which only the new steps are written.
/// @param file The description of a replacement appears when that is closed.
/// @param datasets Their paths in the file.
/// @param options The grid and the times.
void write_xdmf(const File& file, const std::vector<std::string>& datasets, const XdmfOptions& options = {});

}  // namespace kshard::io
