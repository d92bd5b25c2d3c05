#pragma once

// Every sort is one of *words*: unsigned keys of 32 or 64 bits, or entries that add a position to those.

#include "core/dispatch.hpp"

#include <limits>

namespace kshard::detail {

/// Read as one integer it is ordered by key and then by position, so that an unstable sort will do.
template <class Key>
struct alignas(2 * sizeof(Key)) Entry {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

  Key position;
  Key key;
};

template <class Key>
KOKKOS_FORCEINLINE_FUNCTION Key key_in(Key word) {
  return word;
}

template <class Key>
KOKKOS_FORCEINLINE_FUNCTION Key key_in(const Entry<Key>& word) {
  return word.key;
}

template <class Word>
using KeyIn = decltype(key_in(Word()));

template <class Word>
inline constexpr bool is_entry = !std::is_integral_v<Word>;

/// Maps the bits of real numbers one to one to unsigned integers that have their order, with NaN of either sign last.
template <class Bits>
class KeyCode {
 public:
  static constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);

  explicit KeyCode(const ElementType& type) : flip_(is_unsigned(type) ? 0 : sign) {
    if (holds_integers(type)) return;
    magnitude_ = static_cast<Bits>(~sign);
    fraction_ = static_cast<Bits>((std::uint64_t{1} << (type.bytes == 4 ? 23U : 52U)) - 1);
  }

  /// The negative NaNs would come first, and are rotated to the end.
  KOKKOS_FORCEINLINE_FUNCTION Bits key_of(Bits bits) const {
    return static_cast<Bits>((reversed_if_negative(bits) ^ flip_) - fraction_);
  }

  KOKKOS_FORCEINLINE_FUNCTION Bits bits_of(Bits key) const {
    return reversed_if_negative(static_cast<Bits>((key + fraction_) ^ flip_));
  }

  /// The same bits for both zeros, and for all NaNs, which count as equal.
  KOKKOS_FORCEINLINE_FUNCTION Bits canonical(Bits bits) const {
    const auto size = static_cast<Bits>(bits & magnitude_);
    if (magnitude_ != 0 && size == 0) return 0;
    return size > magnitude_ - fraction_ ? magnitude_ : bits;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Bits reversed_if_negative(Bits bits) const {
    return static_cast<Bits>(bits ^ ((bits & sign) != 0 ? magnitude_ : 0));
  }

  Bits flip_;
  Bits magnitude_ = 0;  // these two are masks, and 0 for integers
  Bits fraction_ = 0;
};

/// An entry's position is doubled, and holds the sign that its key may have lost.
template <class Bits, class Word>
struct Encode {
  KeyCode<Bits> code;

  KOKKOS_FORCEINLINE_FUNCTION Word operator()(Bits bits, [[maybe_unused]] Index position) const {
    if constexpr (is_entry<Word>) {
      return {static_cast<KeyIn<Word>>(2 * position + ((bits & KeyCode<Bits>::sign) != 0 ? 1 : 0)),
              code.key_of(code.canonical(bits))};
    } else {
      return code.key_of(bits);
    }
  }
};

template <class Bits>
struct Decode {
  KeyCode<Bits> code;

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Bits operator()(const Word& word) const {
    const Bits bits = code.bits_of(static_cast<Bits>(key_in(word)));
    if constexpr (is_entry<Word>) {
      return static_cast<Bits>(word.position % 2 == 1 ? bits | KeyCode<Bits>::sign : bits);
    } else {
      return bits;
    }
  }
};

struct PositionIn {
  template <class Key>
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const Entry<Key>& word) const {
    return static_cast<Index>(word.position / 2);
  }
};

/// Calls `f(Bits(), Key())` with the unsigned type of an element's size, and the narrowest key that holds it.
template <class F>
void with_bits(const ElementType& type, const F& f) {
  if (type.bytes == 1) return f(std::uint8_t{}, std::uint32_t{});
  if (type.bytes == 2) return f(std::uint16_t{}, std::uint32_t{});
  if (type.bytes == 4) return f(std::uint32_t{}, std::uint32_t{});
  f(std::uint64_t{}, std::uint64_t{});
}

}  // namespace kshard::detail
