#include "array/storage.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/arguments.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/products/product.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/matmul.hpp>

namespace kshard::detail {
namespace {

/// The axis of an operand that the result has too.
struct FreeAxis {
  const AnyArray* array;
  int axis;
};

std::vector<FreeAxis> free_axes(const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  std::vector<FreeAxis> axes;
  if (a.rank() == 2) axes.push_back({&a, transposes(options.a) ? 1 : 0});
  if (b.rank() == 2) axes.push_back({&b, transposes(options.b) ? 0 : 1});
  return axes;
}

/// A mesh axis that would cut both the rows and the columns cuts the rows.
Sharding inherited_sharding(const std::vector<FreeAxis>& axes) {
  const Mesh& mesh = axes.front().array->mesh();
  const Partition rows = axes.front().array->sharding().partition().select({axes.front().axis});
  if (axes.size() == 1 || axes.back().array->mesh().grid() != mesh.grid()) return {mesh, rows};
  const Partition columns = axes.back().array->sharding().partition().select({axes.back().axis});
  const SpecEntry taken = rows.spec()[0];
  const SpecEntry wanted = columns.spec()[0];
  SpecEntry left;
  for (const std::string& name : wanted.names) {
    if (std::count(taken.names.begin(), taken.names.end(), name) == 0) left.names.push_back(name);
  }
  Partition partition(mesh.grid(), P(taken, left));
  if (rows.cuts(0)) partition = partition.with_cuts(0, *rows.cuts(0));
  if (columns.cuts(0) && left == wanted) partition = partition.with_cuts(1, *columns.cuts(0));
  return {mesh, partition};
}

AxisNames inherited_names(const std::vector<FreeAxis>& axes) {
  AxisNames names;
  for (const FreeAxis& free : axes) {
    const std::string name = names_of(*free.array, {free.axis}).front();
    names.push_back(names.empty() || names.front() != name ? name : "");
  }
  return names;
}

AnyArray allocate_product(const char* call, const AnyArray& a, const AnyArray& b,
                          const std::optional<Sharding>& sharding, const MatmulOptions& options) {
  const Dims shape = product_shape(a.shape(), b.shape(), a.element_type(), options);
  const std::vector<FreeAxis> axes = free_axes(a, b, options);
  return allocate(call, a.element_type(), shape, sharding ? *sharding : inherited_sharding(axes), {}, Zeroed::nothing,
                  inherited_names(axes));
}

ProfilingRegion begin_product(const char* call, std::initializer_list<const AnyArray*> arrays,
                              const MatmulOptions& options) {
  return begin_call(call, arrays, "alpha", options.alpha.real(), options.alpha.imag(), "beta", options.beta.real(),
                    options.beta.imag(), "forms", options.a, options.b, "schedule", options.schedule, "panel",
                    options.panel);
}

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

void multiply_with_vector(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  const AnyArray y = options.beta == 0.0 ? c : borrow_array(c.element_type(), c.shape(), c.sharding());
  if (a.rank() == 2) {
    matvec(y, options.alpha, a, options.a, b, conjugates(options.b));
  } else {
    matvec(y, options.alpha, b, form_of(!transposes(options.b), conjugates(options.b)), a, conjugates(options.a));
  }
  if (options.beta != 0.0) axpby(queue_of(c), cells_of(c), 1, cells_of(y), options.beta);
}

}  // namespace

AnyArray matmul(const char* call, const AnyArray& a, const AnyArray& b, const std::optional<Sharding>& sharding,
                MatmulOptions options) {
  const ProfilingRegion region = begin_product(call, {&a, &b}, options);
  expect_reachable(call, a.mesh(), sharding);
  const auto allocate_result = a.rank() > 2 || b.rank() > 2 ? allocate_batched_product : allocate_product;
  AnyArray result = allocate_result(call, a, b, sharding, options);
  options.beta = 0;
  matmul_into(result, a, b, options);
  return result;
}

void matmul_into(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  const ProfilingRegion region = begin_product("matmul", {&a, &b, &c}, options);
  if (a.rank() > 2 || b.rank() > 2) return multiply_batches(c, a, b, options);
  expect_result_shape("matmul", c, product_shape(a.shape(), b.shape(), a.element_type(), options));
  c.rank() == 2 ? multiply_matrices(c, a, b, options) : multiply_with_vector(c, a, b, options);
}

AnyArray outer(const AnyArray& x, const AnyArray& y, const std::optional<Sharding>& sharding) {
  MatmulOptions options;
  options.b = Form::transposed;
  return matmul("outer", as_matrix(x), as_matrix(y), sharding, options);
}

}  // namespace kshard::detail
