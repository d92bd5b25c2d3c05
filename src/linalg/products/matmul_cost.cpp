#include "linalg/arguments.hpp"
#include "linalg/products/product.hpp"

namespace kshard {
namespace detail {
namespace {

Dims in_form(const Dims& shape, Form form) {
  return shape.rank() == 2 && transposes(form) ? Dims{shape[1], shape[0]} : shape;
}

}  // namespace

Dims product_shape(const Dims& a, const Dims& b, const ElementType& type, const MatmulOptions& options) {
  if (is_real(type) && (options.alpha.imag() != 0 || options.beta.imag() != 0)) {
    fail("matmul: alpha and beta must be real for arrays of {}", to_string(type));
  }
  if (options.panel < 1 && options.panel != automatic) fail("matmul: a panel cannot be {} wide", options.panel);
  const Dims left = in_form(a, options.a);
  const Dims right = in_form(b, options.b);
  if (left[left.rank() - 1] != right[0]) {
    fail("matmul: cannot multiply shapes {} and {}{}; the inner extents must be equal", to_string(left),
         to_string(right), left != a || right != b ? ", as transposed" : "");
  }
  Dims shape;
  if (left.rank() == 2) shape.push_back(left[0]);
  if (right.rank() == 2) shape.push_back(right[1]);
  return shape;
}

Product product_of(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  expect_result_shape("matmul", c, product_shape(a.shape(), b.shape(), a.element_type(), options));
  const auto term = [](const AnyArray& x) { return Product::Term{x.layout(), x.state().ghosts, x.mesh().rank()}; };
  const auto orders = [meshes = std::array{b.mesh(), a.mesh(), c.mesh()}](Role source, Role target) {
    return rank_order(meshes[source], meshes[target]);
  };
  return {{term(b), term(a), term(c)}, orders, a.element_type(), options};
}

MatmulCost matmul_cost(const AnyArray& c, const AnyArray& a, const AnyArray& b, const MatmulOptions& options) {
  for (const AnyArray* operand : {&a, &b}) expect_reachable("matmul", c.mesh(), operand->mesh());
  return product_of(c, a, b, options).summary();
}

}  // namespace detail

MatmulCost matmul_cost(const Layout& c, const Layout& a, const Layout& b, const ElementType& type, int rank,
                       const MatmulOptions& options) {
  for (const Layout* layout : {&c, &a, &b}) {
    if (layout->rank() != 2 || layout->grid().size() != c.grid().size()) {
      detail::fail("matmul_cost: {} is not a matrix on {} ranks", to_string(*layout), c.grid().size());
    }
  }
  const Dims shape = detail::product_shape(a.shape(), b.shape(), type, options);
  if (shape != c.shape()) {
    detail::fail("matmul_cost: the result has shape {}, not {}", to_string(shape), to_string(c.shape()));
  }
  detail::in_call("matmul_cost", [&] { c.box(rank); });
  const auto term = [&](const Layout& layout) { return detail::Product::Term{layout, {}, rank}; };
  const auto alike = [](detail::Role, detail::Role) { return detail::RankOrder(); };
  return detail::Product({term(b), term(a), term(c)}, alike, type, options).summary();
}

std::string to_string(Schedule schedule) {
  constexpr const char* names[] = {"local", "all_gather", "summa", "reduce_scatter"};
  return names[static_cast<int>(schedule)];
}

std::string to_string(const MatmulCost& cost) {
  const auto text = [](Index bytes) { return bytes_text(static_cast<double>(bytes)); };
  return fmt::format("{} in {} step{}, {} stays; this rank sends {} and receives {}, with panels of {}",
                     to_string(cost.schedule), cost.steps, cost.steps == 1 ? "" : "s", cost.stationary,
                     text(cost.bytes_out), text(cost.bytes_in), text(cost.panel_bytes));
}

}  // namespace kshard
