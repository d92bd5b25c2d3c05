#pragma once

#include <kshard/random/key.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace kshard::io {

using kshard::operator<<;  // NOLINT(misc-unused-using-decls): arguments look it up here

/// A number, UTF-8 text, a random key, or a short vector. Integers are kept in 64 bits and reals as double. A vector of
/// integers is unsigned only if it has a value of 2^63 or more.
class Attribute {
 public:
  /// The forms in which a value is kept.
  using Value = std::variant<Index, std::uint64_t, double, std::string, random::Key, std::vector<Index>,
                             std::vector<double>, std::vector<std::string>, std::vector<std::uint64_t>>;

  /// The integer 0.
  Attribute() = default;

  /// One number.
  /// @param number Of any arithmetic type. A `bool` becomes 0 or 1.
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Attribute(T number) : value_(static_cast<Kept<T>>(number)) {}

  /// A vector of numbers.
  /// @param numbers A file takes up to 4096.
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Attribute(const std::vector<T>& numbers)
      : value_(std::vector<std::conditional_t<std::is_integral_v<T>, Index, double>>(numbers.begin(), numbers.end())) {
    if constexpr (std::is_same_v<Kept<T>, std::uint64_t>) {
      const auto is_large = [](T number) { return number > static_cast<T>(std::numeric_limits<Index>::max()); };
      if (std::any_of(numbers.begin(), numbers.end(), is_large)) {
        value_ = std::vector<std::uint64_t>(numbers.begin(), numbers.end());
      }
    }
  }

  /// One text.
  /// @param text In UTF-8.
  Attribute(const char* text) : value_(std::string(text)) {}

  /// One text.
  /// @param text In UTF-8. A file refuses one with a null character.
  Attribute(std::string text) : value_(std::move(text)) {}

  /// A vector of texts.
  /// @param texts In UTF-8, without null characters.
  Attribute(std::vector<std::string> texts) : value_(std::move(texts)) {}

  /// A random key, from which a restarted run draws the same numbers.
  /// @param key Any key.
  Attribute(const random::Key& key) : value_(key) {}

  /// What it holds, for `std::visit`. The other accessors throw, naming what is there, if it is not of their kind.
  const Value& value() const { return value_; }

  /// One integer. Throws for a real, and from 2^63 on.
  Index integer() const;

  /// One real, or an integer as the nearest.
  double real() const;

  /// One text, which lives as long as this attribute.
  const std::string& text() const;

  /// One random key.
  random::Key key() const;

  /// A vector of integers below 2^63, or one as a vector.
  std::vector<Index> integers() const;

  /// A vector of reals or integers, or one as a vector.
  std::vector<double> reals() const;

  /// A vector of texts, or one as a vector.
  std::vector<std::string> texts() const;

  /// Whether both have the same form and value. So 1 differs from 1.0.
  /// @param a,b The attributes to compare.
  friend bool operator==(const Attribute& a, const Attribute& b) { return a.value_ == b.value_; }

  /// Whether they differ in form or value.
  /// @param a,b The attributes to compare.
  friend bool operator!=(const Attribute& a, const Attribute& b) { return !(a == b); }

 private:
  template <class T>
  using Kept = std::conditional_t<std::is_floating_point_v<T>, double,
                                  std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == 8, std::uint64_t, Index>>;

  Value value_;
};

/// A `std::map` whose `at` throws an `Error` that names what is missing.
class Attributes : public std::map<std::string, Attribute> {
 public:
  using std::map<std::string, Attribute>::map;

  /// Throws `ErrorCode::not_found`, with the names that there are, if it is missing.
  /// @param name The attribute's name.
  const Attribute& at(const std::string& name) const;
};

/// Each name with its value, in braces.
/// @param attributes What to describe.
std::string to_string(const Attributes& attributes);

/// As in `3`, `"text"` or `[0.5, 1]`.
/// @param attribute Of any kind.
std::string to_string(const Attribute& attribute);

}  // namespace kshard::io
