#pragma once

#include "comm/transfer.hpp"
#include "core/context.hpp"
#include "linalg/local/submatrix.hpp"

#include <deque>

namespace kshard::detail {

/// Lets panels be made and travel while the main queue computes.
class LookAheadQueue {
 public:
  /// Panels are made on `queue`, and on its workspace.
  explicit LookAheadQueue(Queue& queue) : queue_(queue), main_(queue.context().queue()) {}

  /// For a factorisation, which makes its panels between `fork` and `join`.
  static LookAheadQueue for_factoring(const Mesh& mesh);

  Queue& queue() const { return queue_; }

  /// Packs and posts all that a few panels of workspace allow. Every rank must call. The source must not change until
  /// `finish`.
  Transfer post(const Mesh& mesh, Plan plan, const Field& field, bool adds = false);

  /// Carries out a transfer in the order of `queue`.
  void run(const Transfer& transfer) const;

  /// Moves messages on, and says whether any is still under way.
  bool progress();

  /// Calls `work` with spans that make up `all`. On a CPU they are short while something travels.
  void overlap(Span all, FunctionRef<void(Span)> work);

  /// Returns `factor()`, and has the main queue `update` other columns. One queue takes the panel first, so that it
  /// travels meanwhile. Two take them side by side, and the update is given first, since the panel makes the host wait.
  template <class Factor>
  auto fork(const Factor& factor, FunctionRef<void()> update) {
    queue_.wait_for(main_);
    if (has_two_queues()) update();
    auto panel = factor();
    if (!has_two_queues()) update();
    return panel;
  }

  /// Orders the later work of each queue after the other's. Only then may the panel that the update has read die.
  void join();

  void finish();

 private:
  bool has_two_queues() const { return &queue_ != &main_; }

  Queue& queue_;
  Queue& main_;
  std::deque<Transfer> posted_;
};

}  // namespace kshard::detail
