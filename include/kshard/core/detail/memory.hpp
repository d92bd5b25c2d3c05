#pragma once

#include <kshard/core/compat.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

namespace kshard::detail {

class ArrayPool;

/// Kernels reach `device` and `pinned` memory, and the host reaches `host` and `pinned`. The three are told apart on a
/// CPU too, so that its tests take the paths of a GPU.
enum class Space { host, device, pinned };

/// Bytes that live as long as this or any View with the same owner.
class Memory {
 public:
  Memory() = default;

  /// Allocates without initialising. Throws an `Error` that gives the size if it cannot.
  Memory(Space space, Index bytes, const std::string& label);

  /// Shares what a View holds.
  Memory(void* data, Index bytes, Owner owner)
      : data_(static_cast<std::byte*>(data)), bytes_(bytes), owner_(std::move(owner)) {}

  Memory(const Memory&) = default;
  Memory(Memory&&) noexcept = default;

  /// By a swap, so that the old block reaches the destructor whole, and can return to its pool.
  Memory& operator=(Memory other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(pooled_bytes_, other.pooled_bytes_);
    std::swap(pool_, other.pool_);
    std::swap(owner_, other.owner_);
    return *this;
  }

  /// After `Kokkos::finalize` it can only warn, and leave the bytes to the operating system.
  ~Memory();

  std::byte* data() const { return data_; }
  Index bytes() const { return bytes_; }
  const Owner& owner() const { return owner_; }

  template <class T>
  T* as() const {
    return static_cast<T*>(static_cast<void*>(data_));
  }

  bool overlaps(const Memory& other) const;

 private:
  friend class ArrayPool;

  std::byte* data_ = nullptr;
  Index bytes_ = 0;
  Index pooled_bytes_ = 0;  // the size of the block, if it is to return to the pool
  std::weak_ptr<ArrayPool> pool_;
  Owner owner_;
};

/// Memory for a hot call, in which the ranks do not stop to agree. Failure aborts the job.
Memory workspace(Space space, Index bytes);

/// Throws unless Kokkos is running.
void expect_kokkos();

}  // namespace kshard::detail
