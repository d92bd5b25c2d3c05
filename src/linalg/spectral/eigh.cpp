#include "array/cells.hpp"
#include "array/storage.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"
#include "linalg/spectral/decompositions.hpp"
#include "linalg/spectral/elpa.hpp"
#include "vendor/device.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/eigh.hpp>

namespace kshard::detail {
namespace {

/// Up to this order a matrix is a message of a few kilobytes, and too small to give each rank a block.
constexpr Index max_gathered_order = 32;

constexpr Index elpa_block = 32;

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

/// ELPA wants a block on every rank, and on a GPU a power of two for its side.
FactorOptions layout_for_elpa(const Mesh& mesh, Index order, FactorOptions options) {
  if (options.grid_rows == automatic) options.grid_rows = Grid::xy(mesh.size()).size(0);
  if (options.block == automatic) options.block = elpa_block;
  if (options.grid_rows < 1 || options.block < 1) return options;  // which the matrix refuses
  const int longer_side = std::max(options.grid_rows, mesh.size() / options.grid_rows);
  if (order < longer_side) options.grid_rows = Grid::xy(mesh.size()).size(0);
  const Index widest = std::clamp<Index>(order / longer_side, 1, options.block);
  options.block = Index{1} << std::ilogb(static_cast<double>(widest));
  return options;
}

/// Replaces the matrix by its lowest vectors, if any are wanted, and returns all its values.
std::vector<double> run_elpa(const char* call, const CyclicMatrix& matrix, Index wanted_vectors) {
  const Mesh& mesh = matrix.mesh();
  const Strided& cells = matrix.cells();
  if (!matrix.fits_int()) {
    fail(ErrorCode::unsupported, "{}: ELPA takes under 2^31 elements on a rank, and the order is {}; use more ranks",
         call, matrix.order());
  }
  const Index bytes = bytes_of(cells.extents, cells.type);
  const Index copies = wanted_vectors > 0 ? 2 : 1;
  const Index max_bytes = network_of(mesh).all().largest(bytes);
  const Memory host = allocate_everywhere(call, mesh, Space::host, copies * bytes, copies * max_bytes, "kshard::elpa");
  const auto on_host = [&](Index number) {
    return dense(host.data() + number * bytes, Space::host, cells.type, flipped(cells).extents);
  };
  copy(matrix.queue(), on_host(0), flipped(cells), WaitFor::count);

  const int gpu = device::gpu_number(matrix.queue().instance());
  const Communicator& all = network_of(mesh).all();
  all.all(true);  // MPI's own waits would not drive the started plans while a rank is late
  const Communicator own = Communicator::duplicate(all.comm());
  const ElpaProblem problem{own.fortran_handle(),
                            matrix.grid().coordinate(mesh.rank(), 0),
                            matrix.grid().coordinate(mesh.rank(), 1),
                            static_cast<int>(matrix.order()),
                            static_cast<int>(matrix.block_size()),
                            static_cast<int>(cells.extents[0]),
                            static_cast<int>(cells.extents[1]),
                            static_cast<int>(std::max<Index>(wanted_vectors, 1)),
                            !is_real(cells.type),
                            gpu_vendor == GpuVendor::nvidia ? gpu : -1,
                            gpu_vendor == GpuVendor::amd ? gpu : -1};
  std::vector<double> values(static_cast<std::size_t>(matrix.order()));
  all.agree(call, [&] {
    if constexpr (KSHARD_ELPA != 0) {
      const ProfilingRegion region("elpa");
      const auto cause =
          solve_with_elpa(problem, host.data(), values.data(), wanted_vectors > 0 ? on_host(1).data : nullptr);
      if (cause) fail(ErrorCode::not_converged, "ELPA has failed: {}", *cause);
    }
    if (!std::all_of(values.begin(), values.end(), [](double value) { return is_finite(value); })) {
      fail(ErrorCode::not_converged, "ELPA has found eigenvalues that are not finite");
    }
  });
  all.broadcast(values.data(), matrix.order() * Index{sizeof(double)}, 0);
  if (wanted_vectors > 0) copy(matrix.queue(), flipped(cells), on_host(1), WaitFor::count);
  return values;
}

void round_to_single(const AnyArray& target, const AnyArray& source) {
  assign<float>(queue_of(target), "kshard::round", as_real(cells_of(target)), Identity(),
                operand<const double>(as_real(cells_of(source))));
}

/// ELPA is given double precision, since some builds have no other. It finds the lowest vectors, so the highest come
/// from the negated matrix.
Pairs pairs_by_elpa(const char* call, const AnyArray& a, Span wanted, bool wants_vectors,
                    const FactorOptions& options) {
  const Index n = a.shape()[0];
  const bool is_negated = wants_vectors && n - wanted.begin < wanted.end;
  if (is_negated) rescale(queue_of(a), cells_of(a), -1);
  const ElementType type = accumulator_type(a.element_type());
  const bool is_widened = type != a.element_type();
  const CyclicMatrix matrix = [&] {
    const AnyArray wide = is_widened ? new_matrix(call, type, a.shape(), a.sharding()) : a;
    if (is_widened) widen_into(queue_of(a), cells_of(wide), cells_of(a));
    return CyclicMatrix::copy_of(call, wide, std::nullopt, StorageOrder::column_major,
                                 layout_for_elpa(a.mesh(), n, options));
  }();
  const Index lowest = is_negated ? n - wanted.begin : wanted.end;
  const std::vector<double> values = run_elpa(call, matrix, wants_vectors ? lowest : 0);
  Pairs pairs;
  for (Index i = wanted.begin; i < wanted.end; ++i) {
    pairs.values.push_back(is_negated ? -values[static_cast<std::size_t>(n - 1 - i)]
                                      : values[static_cast<std::size_t>(i)]);
  }
  if (!wants_vectors) return pairs;

  AnyArray vectors = new_matrix(call, type, {n, lowest}, cut_like(a, {n, lowest}));
  Patch(vectors).from(matrix).run();
  expect_converged(call, a.mesh(), is_finite_everywhere(a.mesh(), cells_of(vectors)), "ELPA");
  if (is_negated || wanted.begin > 0) {
    const Range columns = is_negated ? Range(lowest - 1, wanted.end < n ? Range::Bound(n - 1 - wanted.end) : none, -1)
                                     : Range(wanted.begin, wanted.end);
    vectors = move_to_new(slicing(vectors, {whole, columns}), cut_like(a, {n, wanted.size()}));
  }
  pairs.vectors = is_widened ? new_matrix(call, a.element_type(), vectors.shape(), vectors.sharding()) : vectors;
  if (is_widened) round_to_single(pairs.vectors, vectors);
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
  const AnyArray full = copy_of(call, unnamed(a));
  mirror_lower_triangle(call, full);
  return within_safe_range(call, full);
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
