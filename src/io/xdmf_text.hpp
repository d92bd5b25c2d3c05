#pragma once

// The XML of a description, in a form that both generations of the Xdmf library read alike. ParaView has a reader
// for each.

#include <kshard/core/index.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail::xdmf {

/// The type that a reader has HDF5 convert the values to.
struct NumberType {
  std::string_view name;
  std::size_t bytes;
};

struct Field {
  std::string name;
  NumberType type;
  std::vector<Index> shape;  ///< Of one step: the axes of its grid, and perhaps one of components.
  bool has_steps;
};

/// Evenly spaced points on 2 or 3 axes, and the fields that lie on them.
struct Grid {
  std::vector<Index> shape;
  std::vector<double> origin;
  std::vector<double> spacing;
  std::vector<Field> fields;
};

class Description {
 public:
  /// Throws if a name cannot be written so that the readers find it.
  Description(std::string file_name, std::vector<Grid> grids);

  /// The whole document, without the fields that have steps.
  std::string without_steps() const;

  /// The document of a time series is `before_steps`, each step, and `after_steps`.
  std::string step(Index number, double time) const;

 private:
  std::string file_name_;
  std::vector<Grid> grids_;
};

inline constexpr std::string_view before_steps = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
<Domain>
<Grid Name="steps" GridType="Collection" CollectionType="Temporal">
)";
inline constexpr std::string_view after_steps = "</Grid>\n</Domain>\n</Xdmf>\n";

}  // namespace kshard::detail::xdmf
