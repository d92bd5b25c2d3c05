#pragma once

// Each pool belongs to one queue, whose work runs in order. So it hands a block out again as soon as the host drops it.

#include <kshard/core/detail/queue.hpp>

#include <list>
#include <vector>

namespace kshard::detail {

/// False if this rank alone could not touch so much host memory without being killed.
bool has_headroom(Space space, Index bytes);

/// The device memory of arrays that have died, kept for new ones because a GPU takes longer to allocate and free a
/// block than to fill it.
class ArrayPool : public std::enable_shared_from_this<ArrayPool> {
 public:
  explicit ArrayPool(Queue& queue) : queue_(queue) {}

  /// A kept block of at most an eighth more than `bytes`, or a new one.
  Memory take(Index bytes, const std::string& label);

  /// Frees the oldest blocks, or this one, to stay within `Tuning::array_pool_bytes`.
  void keep(Memory block);

  void clear() { idle_.clear(); }

 private:
  void mark(const Memory& block, bool is_idle);

  Queue& queue_;
  std::list<Memory> idle_;  // the newest first
};

/// The workspace of one queue in one space.
class WorkspacePool {
 public:
  /// A block that has to be allocated gets `spare_bytes` more.
  Memory borrow(Space space, Index bytes, Index spare_bytes = 0);
  void release_idle();

  /// The smallest block that would serve, or null.
  const Memory* find_idle(Index bytes) const;

 private:
  std::vector<Memory> blocks_;  // in order of size
};

}  // namespace kshard::detail
