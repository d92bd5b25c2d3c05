#include "array/storage.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/arguments.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/products/product.hpp"

#include <kshard/array/detail/movement.hpp>

namespace kshard::detail {
namespace {

/// Whether the result divides each block of sums among the ranks that add to it.
bool divides_sums(const AnyArray& result, const AnyArray& matrix, int summed) {
  const Layout& layout = matrix.layout();
  AxisList nested = layout.axes(1 - summed);
  const bool is_whole = nested.empty();
  nested.insert(nested.end(), layout.axes(summed).begin(), layout.axes(summed).end());
  return result.mesh() == matrix.mesh() && result.layout().axes(0) == nested &&
         (is_whole || (result.layout().cuts(0).is_even() && layout.cuts(1 - summed).is_even()));
}

/// `y = alpha a x`.
void matvec(const AnyArray& y, const Number& alpha, const AnyArray& a, Form form, const AnyArray& x,
            bool conjugates_x) {
  const int summed = transposes(form) ? 0 : 1;
  const AnyArray partial = borrow_along(a, 1 - summed, a.element_type());
  const Strided& sums = cells_of(partial);
  const AnyArray beside = cut_as(sharding_along(a, summed), x);
  gemm(queue_of(a), as_column(sums), {cells_of(a), form}, {as_column(cells_of(beside)), form_of(false, conjugates_x)},
       alpha);

  const AxisList& axes = a.layout().axes(summed);
  if (divides_sums(y, a, summed)) {
    const Cuts& cuts = y.layout().cuts(0);
    const int base = a.layout().block(a.mesh().rank(), 1 - summed) * a.layout().cuts(summed).blocks();
    reduce_scatter_sum(network_of(a.mesh()), axes, partial.state().memory, sums.type,
                       [&](int member) { return cuts.begin(base + member) - cuts.begin(base); });
    const Index first = y.box().lo[0] - partial.box().lo[0];
    return copy(queue_of(a), cells_of(y), part_of(sums, {{first}, {first + y.box().shape()[0]}}));
  }
  all_reduce_sum(network_of(a.mesh()), axes, partial.state().memory, sums.type);
  move_into(y, resharding(partial));
}

}  // namespace

void multiply_with_vector(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  const AnyArray y = options.beta == 0.0 ? c : borrow_array(c.element_type(), c.shape(), c.sharding());
  if (a.rank() == 2) {
    matvec(y, options.alpha, a, options.a, b, conjugates(options.b));
  } else {
    matvec(y, options.alpha, b, form_of(!transposes(options.b), conjugates(options.b)), a, conjugates(options.a));
  }
  if (options.beta != 0.0) axpby(queue_of(c), cells_of(c), 1, cells_of(y), options.beta);
}

}  // namespace kshard::detail
