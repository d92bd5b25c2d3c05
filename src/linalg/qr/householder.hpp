#pragma once

#include "linalg/matrices.hpp"

namespace kshard::detail {

/// The thin factorisation `a = q r` of an m x n matrix, in which `q` is kept as reflectors and has k = min(m, n)
/// columns. The diagonal of `r` is real, and may be negative. Everything here is collective, and no array has names.
class Householder : NonCopyable {
 public:
  /// Column `j` of the finite matrix `a` is first multiplied by 2^`exponents[j]`, if there are any.
  static std::unique_ptr<Householder> of(const char* call, const AnyArray& a, const FactorOptions& options,
                                         const std::optional<AnyArray>& exponents = {});

  virtual ~Householder() = default;

  virtual void r_into(const AnyArray& r) const = 0;

  /// `y = q^H b`, where the columns of `b` are first scaled likewise.
  virtual void project_into(const AnyArray& y, const AnyArray& b, const AnyArray& exponents) const = 0;

  /// `x = q y`. It takes less work if `y` is known to be diagonal.
  virtual void expand_into(const AnyArray& x, const AnyArray& y, bool is_diagonal) const = 0;
};

std::unique_ptr<Householder> factor_by_tree(const char* call, const AnyArray& a,
                                            const std::optional<AnyArray>& exponents);
std::unique_ptr<Householder> factor_by_panels(const char* call, const AnyArray& a, const FactorOptions& options,
                                              const std::optional<AnyArray>& exponents);

/// The `q` of a finite matrix that is not wide, cut as that is.
AnyArray orthonormal_basis(const char* call, const AnyArray& a, const FactorOptions& options = {});

/// For a square of the lesser extent of `a`: replicated where it is no larger than a rank's share of `a`, and otherwise
/// cut as that is.
Sharding sharding_of_square(const AnyArray& a);

}  // namespace kshard::detail
