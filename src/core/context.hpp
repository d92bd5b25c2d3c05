#pragma once

#include "core/pools.hpp"

#include <kshard/core/detail/queue.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

namespace kshard::detail {

class Operation;

/// All that kshard keeps for one execution instance. The meshes on that instance share it. It gives up its queues and
/// its memory when Kokkos stops, so a mesh may outlive Kokkos.
class Context : NonCopyable {
 public:
  /// The one that exists for the instance, or else a new one. Both throw unless Kokkos is running.
  static std::shared_ptr<Context> on(const ExecutionSpace& instance);
  static const std::shared_ptr<Context>& on_default_instance();

  /// A new one in any case, since the host backends of Kokkos 3 have no second instance to test with.
  static std::shared_ptr<Context> make(const ExecutionSpace& instance);

  /// Calls `f` with each context of the process.
  static void for_each(FunctionRef<void(Context&)> f);

  /// The user's instance. Arrays are read and written in its order.
  Queue& queue();

  /// An instance of kshard's own, for the copies of messages and whatever else is to run beside `queue`. Before a
  /// call returns or a plan finishes, `queue` has waited for all that it did there to an array.
  Queue& second_queue();

  const Tuning& tuning() const { return tuning_; }

  /// For tests. It waits for both queues.
  void set_tuning(const Tuning& tuning);

  /// Device memory for an array, in the order of `queue`. On a GPU it comes from a pool where it can, and the last
  /// copy returns it there. Throws if there is none.
  Memory allocate(Index bytes, const std::string& label);

  void release_idle_arrays();
  void release_unused_memory();

  /// While one exists, new workspace has room to spare. It is for calls whose sizes vary from step to step.
  class Overallocation : NonCopyable {
   public:
    explicit Overallocation(Context& context) : context_(context) { ++context_.overallocations_; }
    ~Overallocation() { --context_.overallocations_; }

   private:
    Context& context_;
  };

  /// Small sizes vary most: up to 4 MiB a block is doubled, and a large one gets an eighth.
  Index spare_bytes(Index bytes) const {
    return overallocations_ == 0 ? 0 : std::max(bytes / 8, std::min(bytes, Index{4} << 20));
  }

  /// How often the host has waited for the device.
  Index waits(WaitFor reason) const { return waits_[static_cast<std::size_t>(reason)]; }
  void count_wait(WaitFor reason) { ++waits_[static_cast<std::size_t>(reason)]; }

  std::vector<std::shared_ptr<Operation>> started;  ///< The communication that is under way.

 private:
  explicit Context(const ExecutionSpace& instance);

  void stop();

  Tuning tuning_;
  std::array<Index, 4> waits_{};
  int overallocations_ = 0;
  std::optional<Queue> queue_;
  std::shared_ptr<const ExecutionSpace> second_instance_;
  std::optional<Queue> second_queue_;
  std::shared_ptr<ArrayPool> arrays_;
};

}  // namespace kshard::detail
