#pragma once

// ScaLAPACK on its own block-cyclic copies of the matrices, in every grid and several block sizes.

#include "bench/benchmark.hpp"

namespace kshard::bench {

/// The checksum is the sum of the product's elements.
std::vector<Setting> scalapack_products(const Array<float, 2>& a, const Array<float, 2>& b, bool transposes_a);
std::vector<Setting> scalapack_products(const Array<double, 2>& a, const Array<double, 2>& b, bool transposes_a);

/// The rest are for square matrices. The checksum of these two is the logarithm of the determinant's magnitude.
std::vector<Setting> scalapack_lu(const Array<double, 2>& matrix);
std::vector<Setting> scalapack_cholesky(const Array<double, 2>& matrix);

/// Likewise, or with `q` the sum of its magnitudes.
std::vector<Setting> scalapack_qr(const Array<double, 2>& matrix, bool wants_q);

/// With all vectors. The checksum is the sum of the values' magnitudes.
std::vector<Setting> scalapack_eigh(const Array<double, 2>& matrix);
std::vector<Setting> scalapack_svd(const Array<double, 2>& matrix);

}  // namespace kshard::bench
