#pragma once

#include "fft/pass.hpp"
#include "fft/schedule.hpp"

#include <kshard/fft/detail/transform.hpp>

namespace kshard::detail::fourier {

/// All that the passes of one direction depend on, apart from the schedule.
struct Errand {
  Direction direction;
  ElementType field_type;
  Ghosts source_ghosts;
  Ghosts target_ghosts;
  bool may_overwrite_source;
};

/// The passes of one direction, and where the array lies between them. Making one does not communicate.
class Pipeline {
 public:
  Pipeline(const Geometry& geometry, const std::vector<Stage>& stages, const Errand& errand, const Tuning& tuning);

  const Errand& errand() const { return errand_; }

  /// Without the workspace.
  const Cost& traffic() const { return traffic_; }

  void add_needs(Needs& needs) const {
    for (const Pass& pass : passes_) pass.add_needs(needs);
  }

  /// Collective. The input and the output are aligned for kernels, and apart. The sums are multiplied by `scale`.
  void run(const Addresses& at, double scale) const {
    for (const Pass& pass : passes_) pass.run(at, &pass == scaler_ ? scale : 1);
  }

 private:
  Errand errand_;
  std::list<Pass> passes_;
  const Pass* scaler_ = nullptr;
  Cost traffic_;
};

/// The type of the spectrum of a field.
ElementType complex_type(const ElementType& field);

}  // namespace kshard::detail::fourier
