#include "array/cells.hpp"
#include "linalg/arguments.hpp"
#include "linalg/norms/line_sums.hpp"
#include "linalg/norms/spectral_norm.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/reduce.hpp>
#include <kshard/linalg/norm.hpp>

namespace kshard::detail {
namespace {

struct Magnitude {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& x) const {
    return magnitude(widen(x));
  }
};

struct ScaledSquare {
  double factor;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& x) const {
    return squared_magnitude(widen(x) * factor);
  }
};

template <class Op, class F>
double reduce_cells(const AnyArray& a, const Op& op, const F& f) {
  return with_number(a.element_type(), [&](auto zero) { return accumulate_cells<decltype(zero)>("norm", a, op, f); });
}

/// One pass, unless the squares leave the range of a double.
double euclidean_norm(const AnyArray& a) {
  const double squares = reduce_cells(a, Sum(), ScaledSquare{1});
  const bool is_too_large = squares == HUGE_VAL;
  if (!is_too_large && !(squares < 0x1p-900)) return std::sqrt(squares);
  const double factor = is_too_large ? 0x1p-600 : 0x1p600;
  return std::sqrt(reduce_cells(a, Sum(), ScaledSquare{factor})) / factor;
}

/// Of the magnitudes in a row (0) or a column (1).
double largest_line_sum(const AnyArray& a, int dim) {
  const Strided& cells = a.state().interior;
  const AnyArray sums = line_sums(a, dim, [&](const Strided& terms, Span rows) {
    with_number(cells.type, [&](auto zero) {
      assign<double>("kshard::norm", terms, Magnitude(), operand<const decltype(zero)>(row_range(cells, rows)));
    });
  });
  return reduce_cells(sums, Max(), Magnitude());
}

}  // namespace

double norm(const AnyArray& a, Norm kind) {
  begin_call("norm", {&a}, "kind", kind);
  if (a.shape().size() == 0) return 0;
  const bool is_matrix = a.rank() == 2;
  if (kind == Norm::one) return is_matrix ? largest_line_sum(a, 1) : reduce_cells(a, Sum(), Magnitude());
  if (kind == Norm::infinity) return is_matrix ? largest_line_sum(a, 0) : reduce_cells(a, Max(), Magnitude());
  if (kind == Norm::frobenius || !is_matrix) return euclidean_norm(a);
  const double largest = reduce_cells(a, Max(), Magnitude());
  return largest > 0 && is_finite(largest) ? std::max(largest, spectral_norm(a, largest)) : largest;
}

}  // namespace kshard::detail
