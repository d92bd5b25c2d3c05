#include "array/storage.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"
#include "linalg/spectral/decompositions.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/eigh.hpp>

namespace kshard::detail {
namespace {

/// Up to this order a matrix is a message of a few kilobytes, and too small to give each rank a block.
constexpr Index max_gathered_order = 32;

bool is_for_one_rank(const Layout& layout) {
  const Index order = layout.shape()[0];
  const bool is_small = order <= std::max<Index>(max_gathered_order, Grid::xy(layout.grid().size()).size(1));
  return order <= max_heevd_order && (is_small || is_replicated(layout));
}

[[noreturn]] void fail_without_elpa(const char* call, Index order) {
  fail(ErrorCode::unsupported,
       "{}: this matrix needs ELPA, and kshard was built without it; install it (libelpa-dev, or the variant +elpa in "
       "Spack) and build again{}",
       call, order <= max_heevd_order ? ", or reshard the matrix to replicated(mesh) if one rank can hold it" : "");
}

std::vector<double> real_parts_of(const std::vector<Number>& numbers, Span span) {
  std::vector<double> values;
  for (Index i = span.begin; i < span.end; ++i) values.push_back(numbers[static_cast<std::size_t>(i)].real());
  return values;
}

/// One rank solves, so that all get the same bits.
Pairs pairs_by_lapack(const char* call, const AnyArray& a, Span wanted, bool wants_vectors) {
  const Mesh& mesh = a.mesh();
  const Index n = a.shape()[0];
  const AnyArray transposed = borrow_on_root(mesh, a.element_type(), a.shape());
  const AnyArray values = borrow_array(real_part(a.element_type()), {n}, replicated(mesh));
  move_into(transposed, transposing(a, {}));
  const Strided vectors = flipped(cells_of(transposed));
  expect_converged(call, mesh, mesh.rank() != 0 || heevd(queue_of(a), vectors, wants_vectors, cells_of(values)),
                   "the vendor's eigensolver");
  share_from_root(mesh, values.state().memory, values.element_type());
  Pairs pairs{real_parts_of(numbers_of(values), wanted), {}};
  if (!wants_vectors) return pairs;
  const AnyArray kept = borrow_on_root(mesh, a.element_type(), {n, wanted.size()});
  if (mesh.rank() == 0) copy(queue_of(a), cells_of(kept), column_range(vectors, wanted));
  pairs.vectors = new_matrix(call, a.element_type(), kept.shape(), cut_like(a, kept.shape()));
  move_from_root(pairs.vectors, kept);
  return pairs;
}

Span subset_of(const char* call, const Range& subset, Index order) {
  const auto resolved = [&](const std::optional<Index>& bound, Index open) {
    return bound.value_or(open) < 0 ? *bound + order : bound.value_or(open);
  };
  const Span span{resolved(subset.begin, 0), resolved(subset.end, order)};
  if (subset.step != 1 || span.begin < 0 || span.begin > span.end || span.end > order) {
    fail("{}: the subset {} is not a run of the {} eigenvalues", call, to_string(subset), order);
  }
  return span;
}

/// A copy within the safe range of the Hermitian matrix that has the lower triangle of `a`.
ScaledMatrix hermitian_copy(const char* call, const AnyArray& a) {
  expect_finite(call, a, {-a.shape()[0], 0});
  return within_safe_range(call, hermitian_from_lower(call, unnamed(a)));
}

}  // namespace

void expect_eigensolver(const char* call, const Layout& layout) {
  if (KSHARD_ELPA == 0 && !is_for_one_rank(layout)) fail_without_elpa(call, layout.shape()[0]);
}

Pairs eigenpairs(const char* call, const AnyArray& a, Span wanted, bool wants_vectors, const FactorOptions& options) {
  const Index n = a.shape()[0];
  if (wanted.size() == 0) return {{}, new_matrix(call, a.element_type(), {n, 0}, cut_like(a, {n, 0}))};
  expect_eigensolver(call, a.layout());
  return is_for_one_rank(a.layout()) ? pairs_by_lapack(call, a, wanted, wants_vectors)
                                     : pairs_by_elpa(call, a, wanted, wants_vectors, options);
}

std::pair<AnyArray, AnyArray> eigh(const AnyArray& a, const std::optional<AnyArray>& b, bool wants_vectors,
                                   const EighOptions& options) {
  const char* const call = wants_vectors ? "eigh" : "eigvalsh";
  const ProfilingRegion region =
      begin_call(call, {&a, b ? &*b : &a}, b ? "generalised" : "standard", to_string(options));
  expect_square(call, a);
  if (b) expect_same_shape(call, a, *b);
  const Index n = a.shape()[0];
  const Span wanted = subset_of(call, options.subset, n);
  // Whatever the order, so that a program's small tests fail as its large runs would.
  if (KSHARD_ELPA == 0 && !is_replicated(a.layout())) fail_without_elpa(call, n);
  ScaledMatrix problem = hermitian_copy(call, a);

  // With `b = l l^H`, the pairs are those of `l^-1 a l^-H`, and the vectors are then multiplied by `l^-H`.
  std::optional<AnyFactor> l;
  int exponent_of_b = 0;
  if (b) {
    const ScaledMatrix metric = hermitian_copy(call, *b);
    exponent_of_b = metric.exponent;
    l = AnyFactor::cholesky(wants_vectors ? "eigh, for b" : "eigvalsh, for b", metric.array, options.layout);
    l->half_solve_into(problem.array, problem.array, Form::plain);
    const AnyArray reduced = adjoint_of(call, problem.array, a.sharding());
    l->half_solve_into(reduced, reduced, Form::plain);
    keep_hermitian_part(call, reduced);
    const ScaledMatrix scaled = within_safe_range(call, reduced);
    problem = {scaled.array, problem.exponent + scaled.exponent - exponent_of_b};
  }
  const Pairs pairs = eigenpairs(call, problem.array, wanted, wants_vectors, options.layout);
  const AnyArray values = real_vector(call, a, pairs.values, problem.exponent);
  if (!wants_vectors) return {values, AnyArray()};
  if (l) l->half_solve_into(pairs.vectors, pairs.vectors, Form::adjoint);
  scale_lines(pairs.vectors, 1, standard_phases(pairs.vectors, 1));
  scale_by_power_of_two(pairs.vectors, -exponent_of_b / 2);
  return {values, pairs.vectors.with_names({a.names()[0], ""})};
}

}  // namespace kshard::detail
