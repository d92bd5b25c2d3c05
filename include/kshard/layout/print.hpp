#pragma once

#include <ostream>
#include <string>
#include <type_traits>

namespace kshard {
namespace detail::printing {

// This hides the other overloads, so that only those of the argument's own namespace count.
void to_string();

template <class T>
auto text_of(const T& value) -> std::enable_if_t<!std::is_convertible_v<T, int>, decltype(to_string(value))> {
  return to_string(value);
}

}  // namespace detail::printing

/// Writes what `to_string` gives, for any type of kshard's. It never communicates, and so shows no array's values.
/// @param out The stream, which is returned.
/// @param value What to write.
template <class T, class = decltype(detail::printing::text_of(std::declval<const T&>()))>
std::ostream& operator<<(std::ostream& out, const T& value) {
  return out << detail::printing::text_of(value);
}

}  // namespace kshard
