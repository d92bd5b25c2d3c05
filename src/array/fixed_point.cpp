#include "array/fixed_point.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kshard::detail {

void FixedPoint::normalize() {
  constexpr Index base = Index{1} << digit_bits;
  for (int d = 0; d + 1 < digits; ++d) {
    const Index digit = wrap(words[d], base);
    words[d + 1] += (words[d] - digit) / base;
    words[d] = digit;
  }
}

double FixedPoint::rounded(int precision, int lowest_exponent) const {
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

}  // namespace kshard::detail
