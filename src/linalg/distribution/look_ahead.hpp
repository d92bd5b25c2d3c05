#pragma once

#include "comm/transfer.hpp"
#include "core/context.hpp"
#include "linalg/local/blas.hpp"

#include <deque>

namespace kshard::detail {

/// Lets panels be made and travel while the main queue computes.
class LookAheadQueue {
 public:
  /// Panels are made on `queue`, and on its workspace.
  explicit LookAheadQueue(Queue& queue) : queue_(queue), main_(queue.context().queue()) {}

  /// For a factorisation, which makes its panels between `fork` and `join`.
  static LookAheadQueue for_factoring(const Mesh& mesh) {
    Queue& queue = queue_of(mesh);
    return LookAheadQueue(queue.tuning().factors_beside_update ? queue.context().second_queue() : queue);
  }

  Queue& queue() const { return queue_; }

  /// Packs and posts all that a few panels of workspace allow. Every rank must call. The source must not change until
  /// `finish`.
  Transfer post(const Mesh& mesh, CommSchedule schedule, const Field& field, bool adds = false) {
    constexpr std::size_t max_posted = 4;  // bounds the workspace of a rank that runs ahead of those that it sends to
    while (progress() && posted_.size() >= max_posted) posted_.front().finish();
    posted_.push_back(Transfer::of(mesh, std::move(schedule), {field}, {Space::device, Space::device, adds}));
    // Each peer gets a packed copy of its own, so a rank that alone serves many must take them in turn.
    posted_.back().start({true, 3 * std::min(field.source.bytes(), field.target.bytes()), &queue_});
    return posted_.back();
  }

  /// Carries out a transfer in the order of `queue`.
  void run(const Transfer& transfer) const {
    StartOptions options;
    options.after = &queue_;
    transfer.start(options);
    transfer.finish();
  }

  /// Moves messages on, and says whether any is still under way.
  bool progress() {
    posted_.erase(std::remove_if(posted_.begin(), posted_.end(), std::mem_fn(&Transfer::progress)), posted_.end());
    return !posted_.empty();
  }

  /// Has `work` take all of `count` rows or columns. A CPU takes them in strips while something travels.
  void in_strips(Index count, FunctionRef<void(Span)> work) {
    const Index width = main_.tuning().rows_between_polls;
    for (Span strip; strip.end < count;) {
      strip = {strip.end, count - strip.end >= 2 * width && progress() ? strip.end + width : count};
      work(strip);
    }
  }

  /// `gemm` on the main queue, in such strips.
  void multiply(const Strided& c, const MatrixOperand& a, const MatrixOperand& b, const Number& alpha,
                const Number& beta) {
    in_strips(c.extents[0], [&](Span rows) {
      gemm(main_, row_range(c, rows), a.part(rows, {0, a.columns()}), b, alpha, beta);
    });
  }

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
  void join() {
    if (!has_two_queues()) return;
    // The second queue makes the messages' copies too, which must not come to stand behind the update.
    for (const Transfer& transfer : posted_) {
      transfer.wait_until_posted();
      transfer.wait_for_arrival();
    }
    main_.wait_for(queue_);
    queue_.wait_for(main_);
  }

  void finish() {
    while (progress()) posted_.front().finish();
  }

 private:
  bool has_two_queues() const { return &queue_ != &main_; }

  Queue& queue_;
  Queue& main_;
  std::deque<Transfer> posted_;
};

}  // namespace kshard::detail
