#pragma once

#include "core/block.hpp"

#include <kshard/core/detail/queue.hpp>
#include <kshard/core/element.hpp>

#include <cstddef>
#include <vector>

namespace kshard::detail {

inline constexpr Index cache_line = 64;
inline constexpr const char* copy_label = "kshard::copy";

/// What a copy does with each number.
enum class Action : std::uint8_t {
  copy,
  stream,  ///< A copy whose target is too large to be worth caching.
  zero,
  negate,
  add,
  subtract
};

/// A block with its memory. `scalar` matters only to the arithmetic actions.
struct Copy {
  const std::byte* source = nullptr;
  std::byte* target = nullptr;
  Action action = Action::copy;
  Scalar scalar = Scalar::opaque;
};

/// Gives the result of an arithmetic action on one number.
template <class T>
KSHARD_FUNCTION T act(Action action, T source, const T& target) {
  if (action == Action::negate) return static_cast<T>(-source);
  return static_cast<T>(action == Action::add ? target + source : target - source);
}

/// Calls `f` with a value of the type in which arithmetic actions work on a scalar. Signed integers wrap around as
/// unsigned ones, and complex numbers are pairs of reals.
template <class F>
void with_arithmetic_type(Scalar scalar, const F& f) {
  if (scalar == Scalar::f32 || scalar == Scalar::c64) return f(float{});
  if (scalar == Scalar::f64 || scalar == Scalar::c128) return f(double{});
  if (scalar == Scalar::i64 || scalar == Scalar::u64) return f(std::uint64_t{});
  if (scalar == Scalar::i32 || scalar == Scalar::u32) return f(std::uint32_t{});
  if (scalar == Scalar::i16 || scalar == Scalar::u16) return f(std::uint16_t{});
  f(std::uint8_t{});
}

/// Copies with loops on the host's threads, at once, whatever is queued.
void copy_on_host(Queue& queue, const Block& block, const Copy& copy);

/// Launches a copy on the device.
void copy_by_kernel(Queue& queue, const Block& block, const Copy& copy);

/// A copy whose pointers are those of the block's first byte.
struct BlockCopy {
  Block block;
  Copy copy;
};

/// Carries out copies, either at once on the host or in as few kernels as it can.
class Copier {
 public:
  Copier(Queue& queue, bool uses_kernels);

  /// Adds keep their order. Between flushes, no other copy may write what another reads or writes.
  void add(const Block& block, const Copy& copy);

  /// Launches what is waiting.
  void flush();

 private:
  Queue& queue_;
  bool uses_kernels_;
  std::vector<BlockCopy> waiting_;
};

}  // namespace kshard::detail
