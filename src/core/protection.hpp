#pragma once

// The page-protected build keeps "device" memory unreadable except inside kernels, so that a CPU faults where a GPU
// would. In other builds nothing here has any effect.

#include <kshard/core/detail/queue.hpp>

#include <cstddef>
#include <optional>

namespace kshard::detail {

/// How many more bytes to allocate, so that whole pages inside the allocation hold the data.
Index protection_margin();

/// Protects the pages of a new Kokkos allocation until it is freed, and returns where its data is to begin.
std::byte* protect(std::byte* allocation, Index bytes);

/// Keeps the pages that `protect` gave closed even to kernels, while a pool holds them.
void set_idle(std::byte* data, bool is_idle);

/// Whether the host could touch these bytes unseen, although they are device memory: those of a user's own View.
bool is_unprotected(const void* data);

/// While one exists, the host may touch device memory, as a library does that would take device pointers on a GPU.
class DeviceAccess : NonCopyable {
 public:
  /// With a queue, the host stands in for its work, and comes after all that it was given. Without one, as for MPI,
  /// the caller must wait for an event.
  explicit DeviceAccess(Queue* queue) {
    if constexpr (KSHARD_PROTECT_MEMORY != 0) open(queue);
  }
  ~DeviceAccess() {
    if constexpr (KSHARD_PROTECT_MEMORY != 0) close();
  }

 private:
  void open(Queue* queue);
  static void close();

  std::optional<Queue::Immediate> immediate_;
};

}  // namespace kshard::detail
