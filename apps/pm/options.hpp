#pragma once

#include "common/run.hpp"
#include "pm/spectrum_file.hpp"

namespace kshard::pm {

struct Options {
  void add_to(app::CommandLine& command_line);

  /// Reads the config file and the spectrum, and throws unless the options suit each other. Collective.
  void complete(app::CommandLine& command_line);

  /// Collective.
  io::Attributes settings(const Mesh& mesh) const;

  Shape<3> shape() const { return {size[0], size[1], size[2]}; }
  double cell() const { return box[0] / static_cast<double>(size[0]); }

  /// The scale factor after some steps.
  double time_after(Index step) const;

  app::RunOptions run{"pm.h5"};
  Cosmology cosmology;
  std::vector<Index> size{128, 128, 128};
  std::vector<double> box;
  Index seed = 0;
  Index lpt_order = 2;
  Index steps = 20;
  double a_start = 0.1;
  double a_end = 1;
  std::vector<double> snapshots;
  std::optional<std::string> spectrum_file;
  Columns columns;
  std::optional<std::string> png;
  Spectrum spectrum;
};

}  // namespace kshard::pm
