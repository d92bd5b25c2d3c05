#pragma once

#include <ostream>
#include <string>
#include <utility>

namespace kshard {
namespace detail::printing {

struct IsOwnType {};

// This hides the other overloads, so that only those of the argument's own namespace count.
void to_string();

template <class T>
auto text_of(const T& value) -> decltype(IsOwnType() << value, to_string(value)) {
  return to_string(value);
}

}  // namespace detail::printing

/// For the library's own use: only kshard's types lead here, so a program's own types keep their own operators.
template <class T>
void operator<<(detail::printing::IsOwnType /*tag*/, const T& /*value*/) {}

/// Writes what `to_string` gives, for any type of kshard's. It never communicates, and so shows no array's values.
/// @param out The stream, which is returned.
/// @param value What to write.
template <class Traits, class T, class = decltype(detail::printing::text_of(std::declval<const T&>()))>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const T& value) {
  return out << detail::printing::text_of(value);
}

}  // namespace kshard
