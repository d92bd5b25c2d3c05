#pragma once

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

/// Collective: the largest singular value of a finite matrix, given the largest magnitude in it, which is not zero.
double spectral_norm(const AnyArray& a, double largest);

}  // namespace kshard::detail
