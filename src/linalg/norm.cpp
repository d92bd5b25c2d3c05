#include "array/cells.hpp"
#include "comm/mesh_state.hpp"
#include "comm/team_sum.hpp"
#include "linalg/arguments.hpp"
#include "linalg/blas.hpp"
#include "linalg/elementwise.hpp"
#include "linalg/spectral_norm.hpp"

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

/// The sums are products with a vector of ones, in bands of rows small enough to stay in cache.
double largest_sum_along(const AnyArray& a, int summed) {
  const Strided& cells = a.state().interior;
  const ElementType real = element_type<double>();
  const Index width = cells.extents[1];
  const Index band = gpu_style() ? Index{1} << 24 : Index{1} << 16;
  const Index height = std::min(std::max<Index>(band / std::max<Index>(width, 1), 1), cells.extents[0]);
  const Scratch magnitudes(real, height, width);
  const Scratch ones(real, summed == 0 ? height : width, 1);
  const Scratch sums(real, cells.extents[1 - summed], 1);
  fill_with(ones.cells, 1);
  clear(sums.cells);
  for (Index row = 0; row < cells.extents[0]; row += height) {
    const Span rows{row, std::min(row + height, cells.extents[0])};
    const Strided part = row_range(magnitudes.cells, {0, rows.size()});
    with_number(cells.type, [&](auto zero) {
      assign<double>("kshard::norm", part, Magnitude(), operand<const decltype(zero)>(row_range(cells, rows)));
    });
    if (summed == 0) gemm(sums.cells, {part, Form::transposed}, row_range(ones.cells, {0, rows.size()}), 1, 1);
    if (summed == 1) gemm(row_range(sums.cells, rows), part, ones.cells);
  }
  all_reduce_sum(network_of(a.mesh()), a.layout().axes(summed), sums.cells);
  return accumulate("norm", a.mesh(), a.layout(), Max(),
                    element_loop(sums.cells.extents, Identity(), operand<const double>(sums.cells)));
}

}  // namespace

double norm(const AnyArray& a, Norm kind) {
  begin_call("norm", {&a}, "kind", kind);
  if (a.shape().size() == 0) return 0;
  const bool is_matrix = a.rank() == 2;
  if (kind == Norm::one) return is_matrix ? largest_sum_along(a, 0) : reduce_cells(a, Sum(), Magnitude());
  if (kind == Norm::infinity) return is_matrix ? largest_sum_along(a, 1) : reduce_cells(a, Max(), Magnitude());
  if (kind == Norm::frobenius || !is_matrix) return euclidean_norm(a);
  const double largest = reduce_cells(a, Max(), Magnitude());
  return largest > 0 && is_finite(largest) ? std::max(largest, spectral_norm(a)) : largest;
}

}  // namespace kshard::detail
