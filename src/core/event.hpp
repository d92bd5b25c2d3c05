#pragma once

#include "vendor/device.hpp"

#include <kshard/core/detail/queue.hpp>

namespace kshard::detail {

/// A mark among the work of a queue. One that was never recorded is reached. Recording it again does not change what
/// already waits for it.
class Event {
 public:
  Event() = default;
  Event(Event&&) = default;
  Event& operator=(Event&&) = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() = default;

  /// One that `seconds_since` can be asked of, which makes it slower.
  static Event timed();

  /// Marks the end of all that the queue has been given. Only the first call allocates.
  void record(Queue& queue);

  /// Does not wait. Calling it again and again makes it true in the end.
  bool is_reached() const;

  /// Makes the host wait. The queue on which it was recorded must still exist.
  void wait(WaitFor reason) const;

  /// Waits for this one.
  double seconds_since(const Event& earlier) const;

 private:
  friend class Queue;

  Context* context_ = nullptr;
  device::EventHandle handle_;
  std::shared_ptr<LateWork> late_work_;
  Index tasks_before_ = 0;
  mutable int polls_ = 0;
};

}  // namespace kshard::detail
