#include "linalg/arguments.hpp"
#include "linalg/substitution.hpp"

#include <kshard/linalg/solve_triangular.hpp>

namespace kshard::detail {

AnyArray solve_triangular(const AnyArray& a, const AnyArray& b, Triangle triangle, const TriangularOptions& options) {
  const char* const call = "solve_triangular";
  begin_call(call, {&a, &b}, "triangle", triangle, "form", options.form, "unit diagonal", options.unit_diagonal,
             to_string(options.layout));
  expect_square(call, a);
  expect_right_side(call, a.shape(), b);
  const Cyclic t = Cyclic::copy_of(call, a, triangle, Order::row_major, options.layout);
  const Diagonal diagonal = options.unit_diagonal ? Diagonal() : read_diagonal(t);
  if (const Index pivot = diagonal.first_bad; pivot != Diagonal::nowhere) {
    const char* const fault = diagonal.is_zero ? "singular" : "not finite";
    throw PivotError(fmt::format("{}: the matrix is {} at pivot {}", call, fault, pivot), pivot);
  }
  AnyArray x = allocate(call, b.element_type(), b.shape(), b.sharding(), {}, Zeroed::nothing, b.names());
  RightSides sides(t, b);
  sides.solve({triangle, options.form, options.unit_diagonal});
  sides.store(x);
  return x;
}

}  // namespace kshard::detail
