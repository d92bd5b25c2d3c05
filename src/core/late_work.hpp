#pragma once

// The page-protected build runs a queue's work as late as its events allow: when the host waits for it, or for other
// work that does. What nothing waits for has then not happened, as may be so on a GPU.

#include "core/protection.hpp"

#include <deque>
#include <functional>

namespace kshard::detail {

/// The tasks of one queue that have not run.
class LateWork {
 public:
  /// Null outside the page-protected build.
  static std::shared_ptr<LateWork> make();

  /// Runs the tasks of every queue, or of those that users' kernels share, as a free or a user's kernel requires.
  static void run_all_queues();
  static void run_shared_queues();

  /// While the result lives, nothing is put off. It is for memory that the host may read unseen.
  static std::shared_ptr<const void> suspend();

  /// Tells a kernel of kshard's from a user's, while it runs.
  struct OwnKernel : NonCopyable {
    OwnKernel() { ++own_kernels; }
    ~OwnKernel() { --own_kernels; }
  };

  void add(std::function<void()> task);
  void run_until(Index count);
  void run_all() { run_until(added()); }

  /// These count from the queue's first task.
  Index added() const { return finished_ + static_cast<Index>(tasks_.size()); }
  Index finished() const { return finished_; }

  bool puts_off() const;
  void count_immediate(int change);

  bool is_shared = true;  ///< Whether users launch their kernels on the same instance.

 private:
  static inline int own_kernels = 0;

  std::deque<std::function<void()>> tasks_;
  Index finished_ = 0;
  int immediate_scopes_ = 0;
  bool is_running_ = false;
};

inline bool runs_late(const Queue& queue) {
  return KSHARD_PROTECT_MEMORY != 0 && queue.tuning().gpu_kernels && queue.late_work()->puts_off();
}

/// Gives a queue a call that takes device pointers: of a vendor's library on the queue's instance, or of the host
/// library that stands in for it. It may run late, so it captures by value, neither owns nor borrows a `Memory`, and
/// leaves its results in device or pinned memory.
template <class Task>
void submit(Queue& queue, Task&& task) {
  if constexpr (KSHARD_PROTECT_MEMORY != 0) {
    if (runs_late(queue)) return queue.late_work()->add(std::forward<Task>(task));
  }
  const DeviceAccess access(&queue);
  task();
}

}  // namespace kshard::detail
