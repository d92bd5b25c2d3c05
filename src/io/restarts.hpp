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
  std::optional<Index> step;

  /// From a restore that finds no checkpoint until one that does, a rewind, or a save after step 0.
  bool has_found_nothing = false;

 private:
  std::string folder_;
};

}  // namespace kshard::detail
