#pragma once

// Kernels on one rank's cells, which may have any strides.

#include "core/numbers.hpp"

#include <kshard/linalg/detail/operands.hpp>
#include <kshard/linalg/form.hpp>

namespace kshard::detail {

/// `y = alpha x + beta y`. As in BLAS, a `beta` of zero means that `y` is not read.
void axpby(const Strided& y, const Number& alpha, const Strided& x, const Number& beta);

/// `y = beta y`, in the same sense.
void rescale(const Strided& y, const Number& beta);

/// `y` may be `x`.
void conjugate_into(const Strided& y, const Strided& x);

void fill_with(const Strided& cells, const Number& value);

/// Zeroes what lies outside a triangle of a larger matrix, of which `a` is the part that starts at `origin`.
void keep_triangle(const Strided& a, Triangle triangle, const Dims& origin = {0, 0});

}  // namespace kshard::detail
