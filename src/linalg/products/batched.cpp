// Products of the matrices in the last two axes. Where it takes little more memory, each rank gets whole rows of `a`
// and columns of `b`, and multiplies by itself. A few large matrices are instead multiplied in turn, by all the ranks.

#include "array/storage.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/matrices.hpp"
#include "linalg/products/product.hpp"

#include <kshard/array/axes.hpp>
#include <kshard/array/detail/alignment.hpp>
#include <kshard/array/detail/movement.hpp>
#include <kshard/layout/detail/slabs.hpp>
#include <kshard/linalg/matmul.hpp>
#include <kshard/linalg/tensordot.hpp>

#include <numeric>

namespace kshard::detail {
namespace {

constexpr Index max_spare_bytes = Index{32} << 20;

Dims last_two(const Dims& shape) { return {shape[shape.rank() - 2], shape[shape.rank() - 1]}; }

/// Both operands with as many axes as the product has before a vector's own is dropped from it.
class Batch {
 public:
  Batch(const AnyArray& a, const AnyArray& b, const MatmulOptions& options)
      : rank_(std::max(a.rank(), b.rank())),
        a_(padded_to(rank_, a, -2)),
        b_(padded_to(rank_, b, -1)),
        options_(options) {
    if (a.rank() == 1) {
      dropped_ = rank_ - 2;
      options_.a = form_of(false, conjugates(options.a));
    }
    if (b.rank() == 1) {
      dropped_ = rank_ - 1;
      options_.b = form_of(false, conjugates(options.b));
    }
    for (int d = 0; d < rank_ - 2; ++d) {
      const Index left = a_.shape()[d];
      const Index right = b_.shape()[d];
      if (left != right && left != 1 && right != 1) {
        fail(
            "matmul: the batches of shapes {} and {} differ; they are aligned at the end, and only an extent of 1 "
            "repeats",
            to_string(a.shape()), to_string(b.shape()));
      }
      shape_.push_back(left == 1 ? right : left);
    }
    const std::vector<int> batch_axes = first_axes(rank_ - 2);
    expect_same_names("matmul", names_of(a_, batch_axes), names_of(b_, batch_axes));
    for (const Index extent : product_shape(last_two(a_.shape()), last_two(b_.shape()), a.element_type(), options_)) {
      shape_.push_back(extent);
    }
  }

  Dims result_shape() const { return selected(shape_, kept_axes()); }

  /// Each axis is cut as in the first operand that has it, over the mesh axes that are left.
  Sharding result_sharding() const {
    const Mesh& mesh = (a_.shape().size() >= b_.shape().size() ? a_ : b_).mesh();
    std::vector<AxisPartition> dims;
    AxisList taken;
    for (const int d : kept_axes()) {
      const bool is_of_a =
          d < rank_ - 2 ? a_.shape()[d] == shape_[d] && a_.mesh().grid() == mesh.grid() : d == rank_ - 2;
      const AnyArray& source = is_of_a ? a_ : b_;
      const AxisPartition dim = axis_partition_of(source.layout(), axis_in(is_of_a, d));
      const bool suits = source.mesh().grid() == mesh.grid() && dim.cuts.extent() == shape_[d];
      dims.push_back(suits ? without_axes(mesh.grid(), dim, taken) : even_partition(mesh.grid(), {}, shape_[d]));
      taken.insert(taken.end(), dims.back().axes.begin(), dims.back().axes.end());
    }
    return {mesh, make_layout(mesh.grid(), dims).partition()};
  }

  AxisNames result_names() const {
    AxisNames names;
    for (const int d : kept_axes()) {
      const bool is_of_a = d < rank_ - 2 ? !names_of(a_, {d}).front().empty() : d == rank_ - 2;
      const std::string name = names_of(is_of_a ? a_ : b_, {axis_in(is_of_a, d)}).front();
      names.push_back(std::count(names.begin(), names.end(), name) == 0 ? name : "");
    }
    return names;
  }

  void multiply_into(const AnyArray& result) const {
    const AnyArray c = unnamed(dropped_ ? expand_dims(result, {*dropped_}) : result);
    const Layout by_batch = cut_by_batch(c.mesh().grid());
    const Layout& given = c.layout();
    // With `c` in place its replicas repeat the work, which is worth it only if nothing then travels.
    const bool is_local = holds(a_, true, c) && holds(b_, false, c);
    const bool is_shared = given.replicas() == 1;
    if (is_local || (is_shared && fits(given, c))) return multiply_locally(c, given);
    if (fits(by_batch, c)) return multiply_locally(c, by_batch);
    multiply_in_turn(c);
  }

 private:
  std::vector<int> kept_axes() const {
    std::vector<int> axes = first_axes(rank_);
    if (dropped_) axes.erase(axes.begin() + *dropped_);
    return axes;
  }

  /// The axis of an operand that goes with axis `d` of the product. The one that it lacks goes with the summed axis.
  int axis_in(bool is_a, int d) const {
    return d < rank_ - 2 || !transposes(is_a ? options_.a : options_.b) ? d : 2 * rank_ - 3 - d;
  }

  /// What each rank needs of an operand for its part of a product in this layout.
  Layout needed(bool is_a, const Layout& product) const {
    const Dims& shape = (is_a ? a_ : b_).shape();
    std::vector<AxisPartition> dims;
    for (int d = 0; d < rank_; ++d) {
      const int partner = axis_in(is_a, d);
      const bool is_summed = partner == (is_a ? rank_ - 1 : rank_ - 2);
      const bool is_whole = is_summed || shape[d] != shape_[partner];
      dims.push_back(is_whole ? even_partition(product.grid(), {}, shape[d]) : axis_partition_of(product, partner));
    }
    return make_layout(product.grid(), dims);
  }

  bool holds(const AnyArray& operand, bool is_a, const AnyArray& c) const {
    return equivalent(operand.sharding(), {c.mesh(), needed(is_a, c.layout()).partition()}, operand.shape());
  }

  /// Each mesh axis cuts the batch axis that then has the most matrices left on a rank.
  Layout cut_by_batch(const Grid& grid) const {
    std::vector<AxisPartition> dims;
    for (const Index extent : shape_) dims.push_back(even_partition(grid, {}, extent));
    for (int axis = 0; axis < static_cast<int>(grid.axes().size()); ++axis) {
      const auto is_shorter = [](const AxisPartition& x, const AxisPartition& y) {
        return x.cuts.longest() < y.cuts.longest();
      };
      AxisPartition& longest = *std::max_element(dims.begin(), dims.end() - 2, is_shorter);
      longest.axes.push_back(axis);
      longest = even_partition(grid, longest.axes, longest.cuts.extent());
    }
    return make_layout(grid, dims);
  }

  bool fits(const Layout& product, const AnyArray& c) const {
    const auto share = [](const Layout& layout) { return layout.largest_shard().size(); };
    const Index held = share(a_.layout()) + share(b_.layout()) + share(c.layout());
    const Index wanted = share(needed(true, product)) + share(needed(false, product)) + share(product);
    const bool is_balanced = share(product) <= 2 * ceil_div(shape_.size(), product.grid().size());
    return is_balanced ? wanted <= 2 * held + max_spare_bytes / c.element_type().bytes
                       : wanted <= max_spare_bytes / 32 / c.element_type().bytes;
  }

  void multiply_locally(const AnyArray& c, const Layout& product) const {
    const auto operand = [&](const AnyArray& x, bool is_a) {
      return apart_from(c, cut_as({c.mesh(), needed(is_a, product).partition()}, unnamed(x)));
    };
    const AnyArray left = operand(a_, true);
    const AnyArray right = operand(b_, false);
    const bool is_in_place = equivalent(product, c.layout());
    const AnyArray result = is_in_place ? c : borrow_array(c.element_type(), shape_, {c.mesh(), product.partition()});
    if (!is_in_place && options_.beta != 0.0) move_into(result, resharding(c));
    gemm_batch(queue_of(c), cells_of(result), cells_of(left), options_.a, cells_of(right), options_.b, options_.alpha,
               options_.beta);
    if (!is_in_place) move_into(c, resharding(result));
  }

  void multiply_in_turn(const AnyArray& c) const {
    const auto matrix_like = [&](const AnyArray& x) {
      const Dims shape = last_two(x.shape());
      return borrow_array(x.element_type(), shape, over_all_axes(c.mesh(), shape[0] >= shape[1] ? 0 : 1));
    };
    const AnyArray operands[] = {apart_from(c, unnamed(a_)), apart_from(c, unnamed(b_))};
    const AnyArray left = matrix_like(a_);
    const AnyArray right = matrix_like(b_);
    const AnyArray result = matrix_like(c);
    const Slabs matrices(selected(shape_, first_axes(rank_ - 2)), 1);
    for (Index number = 0; number < matrices.count(); ++number) {
      const auto at = [&](const AnyArray& x) {
        std::vector<Subscript> subscripts(static_cast<std::size_t>(rank_ - 2));
        for (int d = 0; d < rank_ - 2; ++d)
          subscripts[static_cast<std::size_t>(d)] = x.shape()[d] == 1 ? 0 : matrices[number].lo[d];
        return subscripts;
      };
      move_into(left, slicing(operands[0], at(a_)));
      move_into(right, slicing(operands[1], at(b_)));
      if (options_.beta != 0.0) move_into(result, slicing(c, at(c)));
      multiply_matrices(result, left, right, options_);
      move_into(c, assigning(c, at(c), result));
    }
  }

  int rank_;
  AnyArray a_;
  AnyArray b_;
  MatmulOptions options_;
  std::optional<int> dropped_;
  Dims shape_;
};

}  // namespace

AnyArray padded_to(int rank, const AnyArray& x, Index missing) {
  const AnyArray matrix = x.rank() == 1 ? expand_dims(x, {missing}) : x;
  std::vector<Index> axes(static_cast<std::size_t>(rank - matrix.rank()));
  std::iota(axes.begin(), axes.end(), 0);
  return expand_dims(matrix, axes);
}

Dims batched_product_shape(const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  return Batch(a, b, options).result_shape();
}

AnyArray allocate_batched_product(const char* call, const AnyArray& a, const AnyArray& b,
                                  const std::optional<Sharding>& sharding, const MatmulOptions& options) {
  const Batch batch(a, b, options);
  return allocate(call, a.element_type(), batch.result_shape(), sharding ? *sharding : batch.result_sharding(), {},
                  Zeroed::nothing, batch.result_names());
}

void multiply_batches(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  const Batch batch(a, b, options);
  expect_result_shape("matmul", c, batch.result_shape());
  // One matrix for all the rows of a batch makes it a single product.
  if (b.rank() <= 2 && !transposes(options.a)) {
    return tensordot_into("matmul", c, a, b, {-1, b.rank() == 2 && transposes(options.b) ? 1 : 0}, options);
  }
  batch.multiply_into(c);
}

}  // namespace kshard::detail
