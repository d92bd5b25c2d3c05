#pragma once

#include <kshard/linalg/detail/operands.hpp>

namespace kshard {

/// NumPy's norms of a matrix. Any other array counts as one long vector.
enum class Norm {
  frobenius,  ///< The root of the sum of the squared magnitudes.
  one,        ///< The sum of the magnitudes; of a matrix, the largest such sum in a column.
  two,        ///< As `frobenius`; of a matrix, the largest singular value, which takes an iteration of products.
  infinity,   ///< The largest magnitude; of a matrix, the largest sum of magnitudes in a row.
};

/// Its name in the code.
/// @param norm What to describe.
std::string to_string(Norm norm);

namespace detail {

double norm(const AnyArray& a, Norm kind);

}  // namespace detail

/// The size of an array. It overflows or underflows only if the result does, and is 0 for an empty array and NaN if an
/// element is. Collective.
/// @param a A matrix, or any other array, which counts as one long vector.
/// @param kind Which norm.
template <class T, int Rank>
detail::RealOf<T> norm(const Array<T, Rank>& a, Norm kind = Norm::frobenius) {
  return static_cast<detail::RealOf<T>>(detail::norm(detail::algebraic<T>(a), kind));
}

}  // namespace kshard
