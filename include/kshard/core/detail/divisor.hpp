#pragma once

#include <kshard/core/index.hpp>
#include <kshard/vendor/intrinsics.hpp>

namespace kshard::detail {

/// Divides by a fixed number with one multiplication. A GPU has no instruction for 64-bit division.
class Divisor {
 public:
  Divisor() = default;

  /// Will divide numbers from 0 to `max`.
  Divisor(Index value, Index max) : value_(value) {
    // The reciprocal, rounded up, is exact while the product of both operands fits 64 bits.
    Index product = 0;
    if (value > 1 && !__builtin_mul_overflow(value, max, &product)) {
      reciprocal_ = ~std::uint64_t{0} / static_cast<std::uint64_t>(value) + 1;
    }
  }

  KSHARD_FUNCTION Index value() const { return value_; }

  /// Replaces `n` by the quotient, and returns the remainder.
  KSHARD_FUNCTION Index divide(Index& n) const {
    const Index quotient = reciprocal_ != 0 ? high_product(static_cast<std::uint64_t>(n)) : value_ > 1 ? n / value_ : n;
    const Index remainder = n - quotient * value_;
    n = quotient;
    return remainder;
  }

 private:
  KSHARD_FUNCTION Index high_product(std::uint64_t n) const {
    return static_cast<Index>(multiply_high(n, reciprocal_));
  }

  Index value_ = 1;
  std::uint64_t reciprocal_ = 0;
};

/// The same for numbers below 2^31, in three instructions of a GPU (Granlund and Montgomery, PLDI 1994).
class Divisor32 {
 public:
  Divisor32() = default;

  /// From 1 to 2^31.
  explicit Divisor32(Index value)
      : value_(static_cast<unsigned>(value)),
        shift_(static_cast<unsigned>(ceil_log2(value))),
        multiplier_(static_cast<unsigned>((((std::uint64_t{1} << shift_) - value_) << 32U) / value_ + 1)) {}

  KSHARD_FUNCTION unsigned value() const { return value_; }

  /// Replaces `n` by the quotient, and returns the remainder.
  KSHARD_FUNCTION unsigned divide(unsigned& n) const {
    const unsigned quotient = (static_cast<unsigned>(std::uint64_t{n} * multiplier_ >> 32U) + n) >> shift_;
    const unsigned remainder = n - quotient * value_;
    n = quotient;
    return remainder;
  }

 private:
  unsigned value_ = 1;
  unsigned shift_ = 0;
  unsigned multiplier_ = 1;
};

}  // namespace kshard::detail
