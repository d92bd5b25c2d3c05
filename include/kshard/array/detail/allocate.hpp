#pragma once

#include <kshard/array/any_array.hpp>

#include <string_view>

namespace kshard::detail {

/// Which cells of a new array are set to zero.
enum class Zeroed { nothing, ghosts, everything };

/// Makes an array. Collective: if it fails anywhere, every rank throws an `Error` that begins with `call`.
AnyArray allocate(std::string_view call, const ElementType& type, const Dims& shape, const Sharding& sharding,
                  const Ghosts& ghosts, Zeroed zeroed, const AxisNames& names = {});

/// The same, with the shape, sharding, ghosts and names of `model`.
AnyArray allocate_like(std::string_view call, const AnyArray& model, const ElementType& type, Zeroed zeroed);

/// A new array with the same cells, ghosts included.
AnyArray clone(const AnyArray& array);

}  // namespace kshard::detail
