#pragma once

// How the name of an axis is written in a spec, a mesh or a table.

#include <algorithm>
#include <string>
#include <string_view>

namespace kshard::detail {

inline constexpr std::string_view word_ends = " \t\r\n,;:()[]{}='\"";

/// In quotes, if it would not be read as one word.
inline std::string as_word(const std::string& name) {
  if (name.find_first_of(word_ends) == std::string::npos) return name;
  const char quote = name.find('\'') == std::string::npos ? '\'' : '"';
  return quote + name + quote;
}

/// Characters rather than bytes, to align columns.
inline std::size_t count_letters(std::string_view utf8) {
  return static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace kshard::detail
