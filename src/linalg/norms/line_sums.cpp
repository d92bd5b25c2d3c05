#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/norms/line_sums.hpp"

#include <kshard/core/detail/launch.hpp>

namespace kshard::detail {

/// The sums are products with a vector of ones, in bands of rows small enough to stay in cache.
AnyArray line_sums(const AnyArray& a, int dim, TermsOfRows make_terms) {
  const Dims extents = a.box().shape();
  const ElementType real = element_type<double>();
  const Index band = unconverted_queue().tuning().gpu_kernels ? Index{1} << 24 : Index{1} << 16;
  const Index height = std::min(std::max<Index>(band / std::max<Index>(extents[1], 1), 1), extents[0]);
  const Scratch terms(real, height, extents[1]);
  const Scratch ones(real, dim == 0 ? extents[1] : height, 1);
  AnyArray result = borrow_array(real, {a.shape()[dim]}, sharding_along(a, dim));
  const Strided sums = as_column(result.state().interior);
  fill_with(ones.cells, 1);
  clear(unconverted_queue(), sums);
  for (Index row = 0; row < extents[0]; row += height) {
    const Span rows{row, std::min(row + height, extents[0])};
    const Strided part = row_range(terms.cells, {0, rows.size()});
    make_terms(part, rows);
    if (dim == 0) gemm(row_range(sums, rows), part, ones.cells);
    if (dim == 1) gemm(sums, {part, Form::transposed}, row_range(ones.cells, {0, rows.size()}), 1, 1);
  }
  all_reduce_sum(network_of(a.mesh()), a.layout().axes(1 - dim), result.state().memory, real);
  return result;
}

}  // namespace kshard::detail
