#pragma once

// The XML of a description, in a form that both generations of the Xdmf library read alike. ParaView has a reader
// for each.

#include <kshard/io/dataset_info.hpp>

namespace kshard::detail::xdmf {

/// The type that a reader has HDF5 convert the values to.
struct NumberType {
  std::string_view name;
  std::size_t bytes;
};

struct Field {
  io::DatasetInfo info;
  NumberType type;
  std::vector<Index> shape;  ///< Of one step: the axes of its grid, and perhaps one of components.
};

/// Evenly spaced points on 2 or 3 axes, and the fields that lie on them.
struct Grid {
  std::vector<Index> shape;
  std::vector<double> origin;
  std::vector<double> spacing;
  std::vector<Field> fields;
};

/// Throws if the name of a file or a dataset cannot be written so that the readers find it.
void expect_nameable(const std::string& name);

struct Description {
  /// The grids at one step, or else without the fields that have steps. `time` is an element for the outermost.
  std::string text(std::optional<Index> step, std::string_view time) const;

  std::string file_name;
  std::vector<Grid> grids;
};

/// Throws unless ParaView can show so many steps at these times.
void expect_series(Index steps, const std::vector<double>& times);

/// Makes the file at `path` describe so many steps, at `times` or else at their numbers. It keeps the steps that the
/// file has right already, and reads only the last of those.
void write_description(const std::string& path, const Description& description, Index steps,
                       const std::vector<double>& times);

}  // namespace kshard::detail::xdmf
