#pragma once

#include <kshard/core/detail/convert.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kshard::detail {

/// A number with room for every bit of any sum of doubles. Adding to it is exact, so the order makes no difference.
///
/// Each word is a signed digit of 24 bits, and its spare bits take the carries of 2^39 adds. The last three words count
/// the values that are not finite.
struct FixedPoint {
  static constexpr int digit_bits = 24;
  static constexpr int digits = 92;  // 2098 bits for a double, and 63 for the number of terms
  static constexpr int nans = digits;
  static constexpr int plus_infinities = digits + 1;
  static constexpr int minus_infinities = digits + 2;
  static constexpr int size = digits + 3;

  Index words[size];

  template <bool Atomically>
  KOKKOS_FUNCTION void add(double value) {
    const auto bits = bit_cast<std::uint64_t>(value);
    const bool is_negative = (bits >> 63U) != 0;
    const auto exponent = static_cast<unsigned>(bits >> 52U) & 0x7FFU;
    std::uint64_t mantissa = bits & ((std::uint64_t{1} << 52U) - 1);
    if (exponent == 0x7FFU) {
      return add_to<Atomically>(mantissa != 0 ? nans : is_negative ? minus_infinities : plus_infinities, 1);
    }
    if (exponent > 0) mantissa |= std::uint64_t{1} << 52U;
    const unsigned lowest_bit = exponent > 0 ? exponent - 1 : 0;  // counted from 2^-1074
    unsigned shift = lowest_bit % digit_bits;
    for (auto word = static_cast<int>(lowest_bit / digit_bits); mantissa != 0; ++word, shift = 0) {
      const auto digit = static_cast<Index>((mantissa << shift) & ((1U << digit_bits) - 1));
      if (digit != 0) add_to<Atomically>(word, is_negative ? -digit : digit);
      mantissa >>= digit_bits - shift;
    }
  }

  /// Carries, so that every digit but the highest lies in [0, 2^24).
  void normalize() {
    constexpr Index base = Index{1} << digit_bits;
    for (int d = 0; d + 1 < digits; ++d) {
      const Index digit = wrap(words[d], base);
      words[d + 1] += (words[d] - digit) / base;
      words[d] = digit;
    }
  }

  /// The nearest number with `precision` bits, none of them below 2^`lowest_exponent`. Ties go to even.
  double rounded(int precision, int lowest_exponent) const {
    if (words[nans] > 0 || (words[plus_infinities] > 0 && words[minus_infinities] > 0)) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    if (words[plus_infinities] > 0) return HUGE_VAL;
    if (words[minus_infinities] > 0) return -HUGE_VAL;

    FixedPoint magnitude = *this;
    magnitude.normalize();
    const bool is_negative = magnitude.words[digits - 1] < 0;
    if (is_negative) {
      for (int d = 0; d < digits; ++d) magnitude.words[d] = -magnitude.words[d];
      magnitude.normalize();
    }
    const auto bit = [&](int place) {
      return place >= 0 && (magnitude.words[place / digit_bits] >> (place % digit_bits) & 1) != 0;
    };

    constexpr int first_exponent = -1074;
    int end = digits * digit_bits;
    while (end > 0 && !bit(end - 1)) --end;
    const int begin = std::max(end - precision, lowest_exponent - first_exponent);
    Index mantissa = 0;
    for (int place = end - 1; place >= begin; --place) mantissa = 2 * mantissa + (bit(place) ? 1 : 0);
    bool is_past_half = false;
    for (int place = begin - 2; place >= 0 && !is_past_half; --place) is_past_half = bit(place);
    if (bit(begin - 1) && (is_past_half || mantissa % 2 != 0)) ++mantissa;
    return std::ldexp(static_cast<double>(is_negative ? -mantissa : mantissa), begin + first_exponent);
  }

 private:
  template <bool Atomically>
  KOKKOS_FUNCTION void add_to(int word, Index amount) {
    if constexpr (Atomically) {
      Kokkos::atomic_add(reinterpret_cast<AtomicWord*>(words + word), static_cast<AtomicWord>(amount));
    } else {
      words[word] += amount;
    }
  }
};

}  // namespace kshard::detail
