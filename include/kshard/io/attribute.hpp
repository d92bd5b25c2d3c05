#pragma once

#include <kshard/random/key.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace kshard::io {

/// A number, UTF-8 text, a random key, or a short vector. Integers are kept in 64 bits and reals as double. A vector of
/// integers is unsigned only if it has a value of 2^63 or more.
class Attribute {
 public:
  using Value = std::variant<Index, std::uint64_t, double, std::string, random::Key, std::vector<Index>,
                             std::vector<double>, std::vector<std::string>, std::vector<std::uint64_t>>;

  Attribute() = default;

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Attribute(T number) : value_(static_cast<Kept<T>>(number)) {}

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

  Attribute(const char* text) : value_(std::string(text)) {}
  Attribute(std::string text) : value_(std::move(text)) {}
  Attribute(std::vector<std::string> texts) : value_(std::move(texts)) {}
  Attribute(const random::Key& key) : value_(key) {}

  const Value& value() const { return value_; }

  /// Each throws, naming what is there, if it is something else. An integer serves as a real, and one value as a
  /// vector.
  Index integer() const;
  double real() const;
  const std::string& text() const;
  random::Key key() const;
  std::vector<Index> integers() const;
  std::vector<double> reals() const;
  std::vector<std::string> texts() const;

  friend bool operator==(const Attribute& a, const Attribute& b) { return a.value_ == b.value_; }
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

  const Attribute& at(const std::string& name) const;
};

/// As in `3`, `"text"` or `[0.5, 1]`.
std::string to_string(const Attribute& attribute);

}  // namespace kshard::io
