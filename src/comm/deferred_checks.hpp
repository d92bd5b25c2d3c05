#pragma once

#include <kshard/core/error.hpp>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace kshard::detail {

class Queue;

/// Checks that kernels make after their call has returned. A failure rides on the first checked all-reduce that follows
/// the kernel's end, which throws it on every rank. One that is left when its queue dies ends the job.
class DeferredChecks {
 public:
  struct Check;

  /// Pinned memory that a kernel on the queue sets to 1 for this error. Only the first call for each allocates.
  int* flag(Queue& queue, std::string_view call, std::string_view cause, ErrorCode code);

  /// Does not wait.
  bool has_failed() const;

  /// Waits for the kernels, clears all flags, and returns the error of one that was set. `place` precedes its cause.
  std::optional<Error> take_error(std::string_view place);

 private:
  std::vector<std::weak_ptr<Check>> checks_;  // their queues own them, since these may outlive Kokkos
};

}  // namespace kshard::detail
