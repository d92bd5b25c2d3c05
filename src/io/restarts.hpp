#pragma once

#include <kshard/io/dataset_info.hpp>

namespace kshard::detail {

/// What a `Checkpoints` has found out about the run, for as long as it lives. A program that finds no checkpoint,
/// because the folder's name is mistyped, takes itself to be at step 0, and would drop the output of all other steps.
class Restart {
 public:
  explicit Restart(std::string folder);
  Restart(const Restart&) = delete;
  Restart& operator=(const Restart&) = delete;
  ~Restart();

  /// Throws if dropping a series' steps from `count` on looks like that slip.
  static void expect_to_allow_dropping(const io::DatasetInfo& series, Index count);

  /// The step that was last restored, saved or rewound to.
  std::optional<Index> step() const { return step_; }

  /// These three record a restore or a rewind, a restore without a checkpoint, and a save.
  void go_to(Index step) {
    step_ = step;
    has_found_nothing_ = false;
  }
  void find_nothing() { has_found_nothing_ = true; }
  void save(Index step) {
    step_ = step;
    if (step > 0) has_found_nothing_ = false;  // a run that has lost its checkpoints saves step 0 too
  }

 private:
  std::string folder_;
  std::optional<Index> step_;
  bool has_found_nothing_ = false;
};

}  // namespace kshard::detail
