#pragma once

// The texts of options, results and enumerations.

#include <kshard/layout/print.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <optional>
#include <vector>

namespace kshard::detail {

/// Members of a class, so that each overload finds all the others.
struct FieldText {
  static std::string of(const std::string& text) { return '"' + text + '"'; }

  template <class T>
  static std::string of(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return fmt::format("{}", value);
    } else {
      return printing::text_of(value);
    }
  }

  template <class T>
  static std::string of(const std::optional<T>& value) {
    return value ? of(*value) : "none";
  }

  template <class Key, class T>
  static std::string of(const std::pair<Key, T>& entry) {
    return of(entry.first) + ": " + of(entry.second);
  }

  template <class T>
  static std::string of(const std::vector<T>& values) {
    return '[' + list(values) + ']';
  }

  template <class T>
  static std::string of(const std::map<std::string, T>& values) {
    return '{' + list(values) + '}';
  }

  template <class Range>
  static std::string list(const Range& values) {
    std::string text;
    for (const auto& value : values) text += (text.empty() ? "" : ", ") + of(value);
    return text;
  }
};

/// As in "CgResult{iterations=3, converged=true}", with a name for each value.
template <class... T>
std::string record(std::string_view type, const std::string_view (&names)[sizeof...(T)], const T&... values) {
  const std::string texts[] = {FieldText::of(values)...};
  std::string text = std::string(type) + '{';
  for (std::size_t i = 0; i < sizeof...(T); ++i) text += fmt::format("{}{}={}", i > 0 ? ", " : "", names[i], texts[i]);
  return text + '}';
}

/// For an enumeration that counts from 0. A value that it lacks is shown as a number.
template <class Enum>
std::string enumerator(Enum value, std::initializer_list<const char*> names) {
  const auto number = static_cast<std::size_t>(value);
  return number < names.size() ? names.begin()[number] : std::to_string(static_cast<int>(value));
}

}  // namespace kshard::detail
