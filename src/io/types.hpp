#pragma once

#include "io/hdf5.hpp"

#include <kshard/core/element.hpp>

#include <optional>

namespace kshard::detail::h5 {

/// The type in memory and in the files that kshard writes. Complex numbers and bool are as h5py spells them.
Id type_for(const ElementType& type);

/// The element type with the values of a dataset's type, in whatever byte order, if there is one.
std::optional<ElementType> element_type_of(hid_t type);

enum class Conversion { exact, narrowing, impossible };

Conversion conversion(const ElementType& from, const ElementType& to);

}  // namespace kshard::detail::h5
