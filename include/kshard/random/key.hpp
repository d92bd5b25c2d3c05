#pragma once

// JAX's default generator: Threefry-2x32, as with `jax_threefry_partitionable` and 64-bit types on.

#include <kshard/core/index.hpp>
#include <kshard/layout/print.hpp>
#include <kshard/vendor/threefry.hpp>

#include <vector>

namespace kshard::random {

using kshard::operator<<;  // NOLINT(misc-unused-using-decls): arguments look it up here

/// Names a stream of random numbers, and never changes. An aggregate, usable in kernels.
struct Key {
  std::uint32_t words[2];  ///< What `jax.random.key_data` gives.

  /// Whether they give the same numbers.
  /// @param a,b The two to compare.
  KSHARD_FUNCTION friend constexpr bool operator==(const Key& a, const Key& b) {
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
  }

  /// Whether a word differs.
  /// @param a,b The two to compare.
  KSHARD_FUNCTION friend constexpr bool operator!=(const Key& a, const Key& b) { return !(a == b); }
};

/// Its two words, as in "Key(0, 42)".
/// @param key What to describe.
inline std::string to_string(const Key& key) {
  return "Key(" + std::to_string(key.words[0]) + ", " + std::to_string(key.words[1]) + ")";
}

/// JAX's `random.key`.
/// @param seed Any number. Its high and low halves are the key's two words.
KSHARD_FUNCTION constexpr Key key(std::int64_t seed) {
  const auto bits = static_cast<std::uint64_t>(seed);
  return {{static_cast<std::uint32_t>(bits >> 32U), static_cast<std::uint32_t>(bits)}};
}

}  // namespace kshard::random

namespace kshard::detail {

KSHARD_FUNCTION inline random::Key threefry(const random::Key& key, Index counter) {
  const random::Key halves = random::key(counter);
  const threefry2x32_ctr_t result =
      threefry2x32_R(20, {{halves.words[0], halves.words[1]}}, {{key.words[0], key.words[1]}});
  return {{result.v[0], result.v[1]}};
}

}  // namespace kshard::detail

namespace kshard::random {

/// A new key for each value of `data`, such as a time step. It is key number `data` of a split. JAX takes 32 bits, and
/// a negative number is read as JAX reads it.
/// @param key The parent.
/// @param data What tells the new keys apart.
KSHARD_FUNCTION inline Key fold_in(const Key& key, Index data) {
  return detail::threefry(key, data < 0 ? Index{static_cast<std::uint32_t>(data)} : data);
}

/// JAX's `random.split`: independent keys. Not collective.
/// @param key The parent.
/// @param count From 0 to 2^24, or it throws.
std::vector<Key> split(const Key& key, Index count = 2);

}  // namespace kshard::random
