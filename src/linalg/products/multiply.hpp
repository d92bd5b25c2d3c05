#pragma once

#include <kshard/linalg/matmul_cost.hpp>

namespace kshard::detail {

/// `matmul_into` for two matrices, and for a matrix and a vector in either order. The shapes fit.
void multiply_matrices(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options);
void multiply_with_vector(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options);

}  // namespace kshard::detail
