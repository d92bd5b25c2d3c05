#pragma once

#include "linalg/cyclic.hpp"

namespace kshard::detail {

struct Factorization {
  enum class Kind { cholesky, lu };

  Kind kind;
  Cyclic factors;     ///< `l` below the diagonal, and for `lu` also `u` above it.
  Sharding sharding;  ///< That of the matrix.
  double log_determinant;
  Number determinant_sign;
  std::vector<Index> permutation;  ///< Empty for `cholesky`.
};

}  // namespace kshard::detail
