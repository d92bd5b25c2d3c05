#pragma once

#include <kshard/core/detail/noncopyable.hpp>

namespace kshard::detail {

/// Counts a signal while it lives. Those of one signal may die in any order, and the last puts the earlier handler
/// back.
class SignalCatcher : NonCopyable {
 public:
  /// Throws if the signal cannot be caught.
  explicit SignalCatcher(int signal);
  ~SignalCatcher();

  bool has_caught() const;

  /// Says that the job has had the signal and acts on it. Launchers reach some ranks late and others twice, so if the
  /// signal would kill, one that comes just after the last catcher's death is delayed to let the job end by itself.
  void mark_heard() const;

 private:
  int signal_;
  int count_before_ = 0;
};

}  // namespace kshard::detail
