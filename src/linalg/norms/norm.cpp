#include "array/cells.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/arguments.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/norms/norms.hpp"

namespace kshard::detail {
namespace {

template <class Op>
double reduce_magnitudes(const AnyArray& a, const Op& op) {
  return with_number(a.element_type(),
                     [&](auto zero) { return accumulate_cells<decltype(zero)>("norm", a, op, Magnitude()); });
}

double sum_of_squares(const AnyArray& a, double factor) {
  const Strided reals = as_real(cells_of(a));
  return with_real(reals.type, [&](auto zero) {
    return accumulate("norm", a.mesh(), a.layout(), Sum(),
                      element_loop(reals.extents, ScaledSquare{factor}, operand<const decltype(zero)>(reals)));
  });
}

/// One pass, unless the squares leave the range of a double.
double euclidean_norm(const AnyArray& a) {
  const double squares = sum_of_squares(a, 1);
  const bool is_too_large = squares == HUGE_VAL;
  if (!is_too_large && !(squares < 0x1p-900)) return std::sqrt(squares);
  const double factor = is_too_large ? 0x1p-600 : 0x1p600;
  return std::sqrt(sum_of_squares(a, factor)) / factor;
}

/// Of the magnitudes in a row (0) or a column (1).
double largest_line_sum(const AnyArray& a, int dim) {
  const auto magnitudes = [&](const Strided& terms, Span rows) {
    magnitudes_into(queue_of(a), terms, row_range(cells_of(a), rows));
  };
  return reduce_magnitudes(line_sums(a, dim, magnitudes), Max());
}

}  // namespace

/// The sums are products with a vector of ones, in bands of rows small enough to stay in cache.
AnyArray line_sums(const AnyArray& a, int dim, TermsOfRows make_terms) {
  Queue& queue = queue_of(a);
  const Dims extents = a.box().shape();
  const ElementType real = element_type<double>();
  const Index band = queue.tuning().line_sum_terms;
  const Index height = std::min(std::max<Index>(band / std::max<Index>(extents[1], 1), 1), extents[0]);
  const Scratch terms(queue, real, height, extents[1]);
  const Scratch ones(queue, real, dim == 0 ? extents[1] : height, 1);
  AnyArray result = borrow_along(a, dim, real);
  const Strided sums = as_column(cells_of(result));
  fill_with(queue, ones.cells, 1);
  clear(queue, sums);
  for (Index row = 0; row < extents[0]; row += height) {
    const Span rows{row, std::min(row + height, extents[0])};
    const Strided part = row_range(terms.cells, {0, rows.size()});
    make_terms(part, rows);
    if (dim == 0) gemm(queue, row_range(sums, rows), part, ones.cells);
    if (dim == 1) gemm(queue, sums, {part, Form::transposed}, row_range(ones.cells, {0, rows.size()}), 1, 1);
  }
  all_reduce_sum(network_of(a.mesh()), a.layout().axes(1 - dim), result.state().memory, real);
  return result;
}

double norm(const AnyArray& a, Norm kind) {
  const ProfilingRegion region = begin_call("norm", {&a}, "kind", kind);
  if (a.shape().size() == 0) return 0;
  const bool is_matrix = a.rank() == 2;
  if (kind == Norm::one) return is_matrix ? largest_line_sum(a, 1) : reduce_magnitudes(a, Sum());
  if (kind == Norm::infinity) return is_matrix ? largest_line_sum(a, 0) : reduce_magnitudes(a, Max());
  if (kind == Norm::frobenius || !is_matrix) return euclidean_norm(a);
  const double largest = reduce_magnitudes(a, Max());
  return largest > 0 && is_finite(largest) ? std::max(largest, spectral_norm(a, largest)) : largest;
}

}  // namespace kshard::detail
