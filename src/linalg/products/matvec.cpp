#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/arguments.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/products/multiply.hpp"

#include <kshard/array/detail/movement.hpp>

namespace kshard::detail {
namespace {

/// A matrix times a column. The product in the other order is that of the transpose.
class MatVec {
 public:
  MatVec(const AnyArray& matrix, Form form, const AnyArray& vector, bool conjugates_vector)
      : matrix_(matrix),
        form_(form),
        vector_(vector),
        vector_form_(form_of(false, conjugates_vector)),
        summed_(transposes(form) ? 0 : 1) {}

  void multiply_into(const AnyArray& result, const Number& alpha) const {
    const AnyArray partial = borrow_array(matrix_.element_type(), result.shape(), cut_like(1 - summed_));
    const Strided& sums = partial.state().interior;
    const AnyArray beside = cut_as(cut_like(summed_), vector_);
    gemm(as_column(sums), {matrix_.state().interior, form_}, {as_column(beside.state().interior), vector_form_}, alpha);

    const AxisList& axes = matrix_.layout().axes(summed_);
    if (divides_sums(result)) {
      const Cuts& cuts = result.layout().cuts(0);
      const int base = matrix_.layout().block(mesh().rank(), 1 - summed_) * matrix_.layout().cuts(summed_).blocks();
      reduce_scatter_sum(network_of(mesh()), axes, partial.state().memory, sums.type,
                         [&](int member) { return cuts.begin(base + member) - cuts.begin(base); });
      const Index first = result.box().lo[0] - partial.box().lo[0];
      return copy(unconverted_queue(), result.state().interior,
                  part_of(sums, {{first}, {first + result.box().shape()[0]}}));
    }
    all_reduce_sum(network_of(mesh()), axes, partial.state().memory, sums.type);
    move_into(result, resharding(partial));
  }

 private:
  const Mesh& mesh() const { return matrix_.mesh(); }
  Sharding cut_like(int dim) const { return {mesh(), matrix_.sharding().partition().select({dim})}; }

  /// Whether the result divides each block of sums among the ranks that add to it.
  bool divides_sums(const AnyArray& result) const {
    const Layout& layout = matrix_.layout();
    const Cuts& cuts = result.layout().cuts(0);
    AxisList nested = layout.axes(1 - summed_);
    const bool is_whole = nested.empty();
    nested.insert(nested.end(), layout.axes(summed_).begin(), layout.axes(summed_).end());
    return result.mesh() == mesh() && result.layout().axes(0) == nested &&
           (is_whole || (cuts.is_even() && layout.cuts(1 - summed_).is_even()));
  }

  const AnyArray& matrix_;
  Form form_;
  const AnyArray& vector_;
  Form vector_form_;
  int summed_;  // the matrix's dimension that is summed over
};

}  // namespace

void multiply_with_vector(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  const MatVec product =
      a.rank() == 2 ? MatVec(a, options.a, b, conjugates(options.b))
                    : MatVec(b, form_of(!transposes(options.b), conjugates(options.b)), a, conjugates(options.a));
  if (options.beta == 0.0) return product.multiply_into(c, options.alpha);
  const AnyArray addend = borrow_array(c.element_type(), c.shape(), c.sharding());
  product.multiply_into(addend, options.alpha);
  axpby(c.state().interior, 1, addend.state().interior, options.beta);
}

}  // namespace kshard::detail
