// The texts that `<<` writes.

#include "layout/record.hpp"
#include "linalg/factorizations/factorization.hpp"

#include <kshard/array/reducers.hpp>
#include <kshard/linalg/cg.hpp>
#include <kshard/linalg/factor.hpp>
#include <kshard/linalg/form.hpp>
#include <kshard/linalg/matmul_cost.hpp>
#include <kshard/linalg/norm.hpp>
#include <kshard/linalg/solve_triangular.hpp>

namespace kshard {

std::string to_string(const CgOptions& options) {
  return detail::record("CgOptions", {"relative", "absolute", "max_iterations"}, options.relative, options.absolute,
                        options.max_iterations);
}

std::string to_string(const CgResult& result) {
  return detail::record("CgResult", {"iterations", "residual", "converged"}, result.iterations, result.residual,
                        result.converged);
}

std::string to_string(Form form) { return detail::enumerator(form, {"plain", "transposed", "conjugated", "adjoint"}); }

std::string to_string(Triangle triangle) { return detail::enumerator(triangle, {"lower", "upper"}); }

std::string to_string(Norm norm) { return detail::enumerator(norm, {"frobenius", "one", "two", "infinity"}); }

std::string to_string(const FactorOptions& options) {
  return detail::record("FactorOptions", {"block", "grid_rows"}, options.block, options.grid_rows);
}

std::string to_string(const TriangularOptions& options) {
  return detail::record("TriangularOptions", {"form", "unit_diagonal", "layout"}, options.form, options.unit_diagonal,
                        options.layout);
}

std::string to_string(const MatmulOptions& options) {
  return detail::record("MatmulOptions", {"alpha", "beta", "a", "b", "schedule", "panel"},
                        Values<double, 2>{options.alpha.real(), options.alpha.imag()},
                        Values<double, 2>{options.beta.real(), options.beta.imag()}, options.a, options.b,
                        options.schedule, options.panel);
}

std::string detail::AnyFactor::text(const ElementType& type) const {
  return fmt::format("the {} of a {} matrix of order {}", state().is_lu() ? "LU factors" : "Cholesky factor",
                     to_string(type), state().factors.order());
}

}  // namespace kshard
