#pragma once

#include "core/block.hpp"

#include <kshard/core/detail/divisor.hpp>
#include <kshard/core/element.hpp>

#include <cstddef>

namespace kshard::detail {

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
KSHARD_FUNCTION void with_arithmetic_type(Scalar scalar, const F& f) {
  if (scalar == Scalar::f32 || scalar == Scalar::c64) return f(float{});
  if (scalar == Scalar::f64 || scalar == Scalar::c128) return f(double{});
  if (scalar == Scalar::i64 || scalar == Scalar::u64) return f(std::uint64_t{});
  if (scalar == Scalar::i32 || scalar == Scalar::u32) return f(std::uint32_t{});
  if (scalar == Scalar::i16 || scalar == Scalar::u16) return f(std::uint16_t{});
  f(std::uint8_t{});
}

/// Copies with loops on the host's threads.
void copy_on_host(const Block& block, const Copy& copy);

/// The argument of the kernel that copies several blocks. Each thread moves one word of up to 16 bytes.
struct CopyBatch {
  static constexpr int capacity = 14;  // a kernel's arguments hold 4 KiB

  struct Entry {
    Copy copy;
    int word = 1;
    int rank = 0;
    Divisor words_in_run;
    struct {
      Divisor extent;
      Index source = 0;
      Index target = 0;
    } axes[Block::most_axes];  // the fastest first
  };

  Entry entries[capacity];
  Index ends[capacity] = {};  ///< The number of words up to the end of each entry.
  int count = 0;

  KOKKOS_FUNCTION void operator()(Index word) const;
};

/// Carries out copies in the order given, either at once on the host or in as few kernels as it can.
class Copier {
 public:
  explicit Copier(bool uses_kernels) : uses_kernels_(uses_kernels) {}

  /// The targets of copies that are not adds must not overlap between flushes.
  void add(const Block& block, const Copy& copy);

  /// Launches what is waiting.
  void flush();

 private:
  bool uses_kernels_;
  CopyBatch batch_;
};

}  // namespace kshard::detail
