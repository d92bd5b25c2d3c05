#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "comm/team_sum.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"
#include "linalg/gemv.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/matmul.hpp>

namespace kshard::detail {
namespace {

class MatVec {
 public:
  MatVec(const AnyArray& a, const AnyArray& b)
      : matrix_(a.rank() == 2 ? a : b), vector_(a.rank() == 2 ? b : a), summed_(a.rank() == 2 ? 1 : 0) {
    network_of(mesh()).check([&] { return fmt::format("matmul of {} and {}", to_string(a), to_string(b)); });
    if (matrix_.shape()[summed_] != vector_.shape()[0]) {
      fail("matmul: cannot multiply shapes {} and {}; the inner extents must be equal", to_string(a.shape()),
           to_string(b.shape()));
    }
    expect_reachable(vector_.mesh());
  }

  void expect_reachable(const Mesh& other) const {
    in_call("matmul", [&] { expect_same_processes(mesh(), other); });
  }

  Dims result_shape() const { return {matrix_.shape()[1 - summed_]}; }
  Sharding natural_sharding() const { return cut_like(1 - summed_); }
  AxisNames result_names() const { return names_of(matrix_, {1 - summed_}); }

  void multiply_into(const AnyArray& result) const {
    const AnyArray partial = borrow_array(matrix_.element_type(), result_shape(), natural_sharding());
    const Strided& sums = partial.state().interior;
    gemv(sums, matrix_.state().interior, vector_beside_matrix().state().interior, summed_);

    const AxisList& axes = matrix_.layout().axes(summed_);
    if (const std::vector<Index> bounds = scatter_bounds(result); !bounds.empty()) {
      reduce_scatter_sum(network_of(mesh()), axes, sums, bounds);
      const Index first = result.box().lo[0] - partial.box().lo[0];
      return copy(result.state().interior, part_of(sums, {{first}, {first + result.box().shape()[0]}}));
    }
    all_reduce_sum(network_of(mesh()), axes, sums);
    move_into(result, resharding(partial));
  }

 private:
  const Mesh& mesh() const { return matrix_.mesh(); }
  Sharding cut_like(int dim) const { return {mesh(), matrix_.sharding().partition().select({dim})}; }

  AnyArray vector_beside_matrix() const {
    const Sharding needed = cut_like(summed_);
    if (equivalent(vector_.sharding(), needed, vector_.shape())) return vector_;
    AnyArray moved = borrow_array(vector_.element_type(), vector_.shape(), needed);
    move_into(moved, resharding(vector_));
    return moved;
  }

  /// If the ranks that add to one block of sums are to divide it among them, where each one's part begins.
  std::vector<Index> scatter_bounds(const AnyArray& result) const {
    const Layout& layout = matrix_.layout();
    const Cuts& cuts = result.layout().cuts(0);
    AxisList nested = layout.axes(1 - summed_);
    const bool is_whole = nested.empty();
    nested.insert(nested.end(), layout.axes(summed_).begin(), layout.axes(summed_).end());
    if (result.mesh() != mesh() || result.layout().axes(0) != nested ||
        !(is_whole || (cuts.is_even() && layout.cuts(1 - summed_).is_even()))) {
      return {};
    }
    const int members = layout.cuts(summed_).blocks();
    const int first = layout.block(mesh().rank(), 1 - summed_) * members;
    std::vector<Index> bounds;
    for (int member = 0; member <= members; ++member) bounds.push_back(cuts.begin(first + member) - cuts.begin(first));
    return bounds;
  }

  const AnyArray& matrix_;
  const AnyArray& vector_;
  int summed_;  // the matrix's dimension that meets the vector
};

}  // namespace

AnyArray matmul(const AnyArray& a, const AnyArray& b, const std::optional<Sharding>& sharding) {
  const MatVec product(a, b);
  if (sharding) product.expect_reachable(sharding->mesh());
  AnyArray result =
      allocate("matmul", a.element_type(), product.result_shape(), sharding.value_or(product.natural_sharding()), {},
               Zeroed::nothing, product.result_names());
  product.multiply_into(result);
  return result;
}

void matmul_into(const AnyArray& c, const AnyArray& a, const AnyArray& b) {
  const MatVec product(a, b);
  product.expect_reachable(c.mesh());
  if (c.shape() != product.result_shape()) {
    fail("matmul: the result has shape {}, but the target has {}", to_string(product.result_shape()),
         to_string(c.shape()));
  }
  product.multiply_into(c);
}

}  // namespace kshard::detail
