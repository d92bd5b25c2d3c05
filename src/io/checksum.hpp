#pragma once

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

/// An array's share of `io::checksum` of a larger or transposed one, in which its element `i` has the row-major index
/// `first + dot(i, strides)`. Collective.
std::uint64_t checksum_of_part(const AnyArray& array, Index first, const Dims& strides);

}  // namespace kshard::detail
