#pragma once

#include "ferro/dynamics.hpp"

namespace kshard::ferro {

/// The temperatures of a run, each held for the same number of steps.
struct Schedule {
  std::vector<double> temperatures{300};
  Index steps = 1000;
  Index settling_steps = 0;  ///< The first ones at each temperature, which the table of phases leaves out.

  Index total_steps() const { return steps * static_cast<Index>(temperatures.size()); }

  /// Of step number 1, 2 and so on. The start counts as the first stage.
  Index stage(Index step) const { return step == 0 ? 0 : (step - 1) / steps; }
  double temperature(Index step) const { return temperatures[static_cast<std::size_t>(stage(step))]; }
  bool is_settled(Index step) const { return step - stage(step) * steps > settling_steps; }
};

/// Time means at one temperature. Within each sample, the sizes of the polarisation's components and the diagonal
/// strains are put in falling order first, since the axis that the crystal picks is chance.
struct Phase {
  double temperature = 0;
  Values<double, 3> polarization{};
  Values<double, 3> strain{};

  /// By how many components reach `threshold`.
  const char* name(double threshold) const;
};

/// The samples of a run, which every rank has.
class Record {
 public:
  static constexpr Index max_samples = Index{1} << 22;

  void add(Index step, const Sample& sample) { rows_.push_back({static_cast<double>(step), sample}); }
  bool empty() const { return rows_.empty(); }
  const Sample& last() const { return rows_.back().sample; }

  /// One for each temperature that has settled samples.
  std::vector<Phase> phases(const Schedule& schedule) const;

  /// These three are collective. The array is for checkpoints.
  Array<double, 2> to_array(const Mesh& mesh) const;
  static Record from_array(const Array<double, 2>& array);
  void write(io::File& file, const Mesh& mesh, const Schedule& schedule, double dt, double threshold) const;

 private:
  struct Row {
    double step;
    Sample sample;
  };
  static constexpr std::size_t columns = sizeof(Row) / sizeof(double);

  std::vector<Row> rows_;
};

}  // namespace kshard::ferro
