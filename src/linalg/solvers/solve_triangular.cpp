#include "linalg/arguments.hpp"
#include "linalg/solvers/substitution.hpp"

#include <kshard/linalg/basics.hpp>
#include <kshard/linalg/solve_triangular.hpp>

namespace kshard::detail {

AnyArray solve_triangular(const AnyArray& a, const AnyArray& b, Triangle triangle, const TriangularOptions& options) {
  const char* const call = "solve_triangular";
  const ProfilingRegion region = begin_call(call, {&a, &b}, "triangle", triangle, "form", options.form, "unit diagonal",
                                            options.unit_diagonal, to_string(options.layout));
  expect_square(call, a);
  expect_right_side(call, a.shape(), b);
  const CyclicMatrix t = CyclicMatrix::copy_of(call, a, triangle, StorageOrder::row_major, options.layout);
  const Diagonal pivots = options.unit_diagonal ? Diagonal() : read_diagonal(t);
  if (const Index pivot = pivots.first_bad; pivot != Diagonal::nowhere) {
    const char* const fault = pivots.is_zero ? "singular" : "not finite";
    throw PivotError(fmt::format("{}: the matrix is {} at pivot {}", call, fault, pivot), pivot,
                     pivots.is_zero ? ErrorCode::singular : ErrorCode::invalid_argument);
  }
  const Index nearest = options.unit_diagonal ? 1 : 0;
  expect_finite(call, a,
                triangle == Triangle::lower ? MatrixPart{-t.order(), -nearest} : MatrixPart{nearest, t.order()});
  std::optional<Scaling> scaling;
  if (!pivots.are_in_range(a.element_type())) {
    const Scaling of_rows{normalizing_exponents(as_matrix(diagonal(a)), 0), zero_exponents(a, 1)};
    scale_patch(t, transposes(options.form) ? Scaling{of_rows.columns, of_rows.rows} : of_rows);
    scaling = of_rows;
  }
  AnyArray x = allocate(call, b.element_type(), b.shape(), b.sharding(), {}, Zeroed::nothing, b.names());
  substitute(call, {t, {Triangular{triangle, options.form, options.unit_diagonal}}}, scaling, x, b);
  return x;
}

}  // namespace kshard::detail
