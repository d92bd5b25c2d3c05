#pragma once

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

/// Collective. These move a region of an array to and from dense host memory on `root`.
void gather_region(const AnyArray& array, const Region& region, int root, const Memory& target);
void scatter_region(const AnyArray& array, const Region& region, int root, const Memory& source);

}  // namespace kshard::detail
