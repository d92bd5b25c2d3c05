#pragma once

#include <kshard/array/statistics.hpp>

namespace kshard {
namespace detail {

std::string to_text(const AnyArray& array);

}  // namespace detail

/// The values, as NumPy prints them, and the same on every rank. Of more than 1000 elements it fetches and shows only
/// the first and last three along each axis. Collective, unlike `<<`, which shows no values.
/// @param array Numbers or bools.
template <class T, int Rank>
std::string to_text(const Array<T, Rank>& array) {
  return detail::to_text(detail::numbers(array));
}

}  // namespace kshard
