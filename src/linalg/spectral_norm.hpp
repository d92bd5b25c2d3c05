#pragma once

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

/// Collective: the largest singular value of a finite matrix that is not empty.
double spectral_norm(const AnyArray& a);

}  // namespace kshard::detail
