// Hands a matrix that is cut to ELPA, and takes its vectors back.

#include "array/cells.hpp"
#include "array/storage.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/spectral/decompositions.hpp"
#include "linalg/spectral/elpa.hpp"
#include "vendor/device.hpp"

#include <kshard/array/detail/movement.hpp>

namespace kshard::detail {
namespace {

constexpr Index elpa_block = 32;

/// ELPA's reflectors do not guard against underflow. Their columns decay to that where elements are tiny, or where
/// rounding errors are all alike, as in a matrix of ones. Noise in the last bit of each element beside the diagonal,
/// and of 2^-100 where that is less, prevents both.
struct ScaleAndPerturb {
  double factor;
  Index parts;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(double x, Index row, Index column_of_real) const {
    const Index column = column_of_real >> (parts - 1);
    if (row == column) return x * factor;
    auto bits = static_cast<std::uint64_t>(row < column ? row << 32 | column : column << 32 | row);
    for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 31U) * 0x9E3779B97F4A7C15U;
    const double noise = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
    const double scaled = x * factor;
    return scaled + noise * (0x1p-52 * scaled + (column_of_real == column * parts ? 0x1p-100 : 0));
  }
};

/// For a matrix in double precision.
void scale_and_perturb(const AnyArray& a, double factor) {
  const Strided reals = as_real(cells_of(a));
  const Index parts = parts_of(a.element_type());
  assign<double>(queue_of(a), "kshard::eigh", reals, ScaleAndPerturb{factor, parts}, operand<const double>(reals),
                 Operand<Counter>{{a.box().lo[0]}, {1, 0}}, Operand<Counter>{{parts * a.box().lo[1]}, {0, 1}});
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

/// This rank's elements of a matrix where the host can reach them: in place, or else in a copy. Collective.
class OnHost {
 public:
  OnHost(const char* call, const CyclicMatrix& matrix)
      : queue_(matrix.queue()), cells_(flipped(matrix.cells())), reached_(cells_) {
    if (!is_asynchronous) return;
    const Index bytes = bytes_of(cells_.extents, cells_.type);
    memory_ = allocate_everywhere(call, matrix.mesh(), Space::host, bytes,
                                  network_of(matrix.mesh()).all().largest(bytes), "kshard::elpa");
    reached_ = dense(memory_.data(), Space::host, cells_.type, cells_.extents);
  }

  void* data() const { return reached_.data; }

  void load() const {
    if (is_asynchronous) copy(queue_, reached_, cells_, WaitFor::count);
  }

  void store() const {
    if (is_asynchronous) copy(queue_, cells_, reached_, WaitFor::count);
  }

 private:
  Queue& queue_;
  Strided cells_;
  Strided reached_;
  Memory memory_;
};

/// Returns all the values of the matrix, and replaces it by one that starts with its lowest vectors, if any are wanted.
std::vector<double> run_elpa(const char* call, CyclicMatrix& matrix, Index wanted_vectors) {
  const Mesh mesh = matrix.mesh();
  const Strided& cells = matrix.cells();
  if (!matrix.fits_int()) {
    fail(ErrorCode::unsupported, "{}: ELPA takes under 2^31 elements on a rank, and the order is {}; use more ranks",
         call, matrix.order());
  }
  const CyclicMatrix vectors = wanted_vectors == 0 ? matrix
                                                   : CyclicMatrix::create(call, mesh, cells.type, matrix.shape(),
                                                                          StorageOrder::column_major, matrix.options());
  const OnHost given(call, matrix);
  const std::optional<OnHost> found = wanted_vectors > 0 ? std::optional(OnHost(call, vectors)) : std::nullopt;
  given.load();

  const int gpu = device::gpu_number(matrix.queue().instance());
  const Communicator& all = network_of(mesh).all();
  const Communicator own = all.unchecked();  // all ranks have come, so ELPA may block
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
                            gpu_vendor == GpuVendor::amd ? gpu : -1,
                            any_thread_may_call_mpi()};
  std::vector<double> values(static_cast<std::size_t>(matrix.order()));
  all.agree(call, [&] {
    if constexpr (KSHARD_ELPA != 0) {
      const ProfilingRegion region("elpa");
      const auto cause = solve_with_elpa(problem, given.data(), values.data(), found ? found->data() : nullptr);
      if (cause) fail(ErrorCode::not_converged, "ELPA has failed: {}", *cause);
    }
    if (!std::all_of(values.begin(), values.end(), [](double value) { return is_finite(value); })) {
      fail(ErrorCode::not_converged, "ELPA has found eigenvalues that are not finite");
    }
  });
  all.broadcast(values.data(), matrix.order() * Index{sizeof(double)}, 0);
  if (found) found->store();
  matrix = vectors;
  return values;
}

void round_to_single(const AnyArray& target, const AnyArray& source) {
  assign<float>(queue_of(target), "kshard::round", as_real(cells_of(target)), Identity(),
                operand<const double>(as_real(cells_of(source))));
}

}  // namespace

/// ELPA is given double precision, since some builds have no other. It finds the lowest vectors, so the highest come
/// from the negated matrix.
Pairs pairs_by_elpa(const char* call, const AnyArray& a, Span wanted, bool wants_vectors,
                    const FactorOptions& options) {
  const Index n = a.shape()[0];
  const bool is_negated = wants_vectors && n - wanted.begin < wanted.end;
  // ELPA does not scale, and its tolerances are absolute for a small matrix.
  const double largest = largest_magnitude(a);
  const double unit = std::ldexp(is_negated ? -1.0 : 1.0, largest > 0 ? std::ilogb(largest) : 0);
  const ElementType type = accumulator_type(a.element_type());
  const bool is_widened = type != a.element_type();
  CyclicMatrix matrix = [&] {
    const AnyArray wide = is_widened ? new_matrix(call, type, a.shape(), a.sharding()) : a;
    if (is_widened) widen_into(queue_of(a), cells_of(wide), cells_of(a));
    if (largest > 0) scale_and_perturb(wide, 1 / unit);
    return CyclicMatrix::copy_of(call, wide, std::nullopt, StorageOrder::column_major,
                                 layout_for_elpa(a.mesh(), n, options));
  }();
  const Index lowest = is_negated ? n - wanted.begin : wanted.end;
  const std::vector<double> values = run_elpa(call, matrix, wants_vectors ? lowest : 0);
  Pairs pairs;
  for (Index i = wanted.begin; i < wanted.end; ++i) {
    pairs.values.push_back(unit * values[static_cast<std::size_t>(is_negated ? n - 1 - i : i)]);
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

}  // namespace kshard::detail
