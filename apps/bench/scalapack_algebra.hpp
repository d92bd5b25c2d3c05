#pragma once

// ScaLAPACK on its own block-cyclic copies of the matrices, in every grid and several block sizes.

#include "bench/benchmark.hpp"

namespace kshard::bench {

/// The checksum is the sum of the product's elements.
std::vector<Setting> scalapack_products(const Array<float, 2>& a, const Array<float, 2>& b, bool transposes_a);
std::vector<Setting> scalapack_products(const Array<double, 2>& a, const Array<double, 2>& b, bool transposes_a);

/// LU, or Cholesky in either triangle. The checksum is the logarithm of the determinant's magnitude.
std::vector<Setting> scalapack_factorizations(const Array<double, 2>& a, bool is_lu);

}  // namespace kshard::bench
