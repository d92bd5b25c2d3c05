// QR reduces a matrix to a square. One rank takes a square that is replicated. Any other is `u h` by the polar
// iteration, and the eigenpairs of `h` finish it, as in Nakatsukasa and Higham's QDWH-SVD.

#include "array/storage.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/local/lapack.hpp"
#include "linalg/qr/householder.hpp"
#include "linalg/spectral/decompositions.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/svd.hpp>

namespace kshard::detail {
namespace {

/// Past this order cuSOLVER's QR iteration is far slower than products are.
constexpr Index max_gpu_gesvd_order = 512;

Triplets triplets_by_lapack(const char* call, const AnyArray& a, bool wants_vectors) {
  const Mesh& mesh = a.mesh();
  const ElementType& type = a.element_type();
  const Dims shape = wants_vectors ? a.shape() : Dims{0, 0};
  const AnyArray on_root = borrow_on_root(mesh, type, a.shape());
  const AnyArray u = borrow_on_root(mesh, type, shape);
  const AnyArray vh = borrow_on_root(mesh, type, shape);
  const AnyArray values = borrow_array(real_part(type), {a.shape()[0]}, replicated(mesh));
  move_into(on_root, resharding(a));
  // LAPACK sees the transpose, whose factors are the transposed ones in the other order.
  const bool has_converged = mesh.rank() != 0 || gesvd(queue_of(a), flipped(cells_of(on_root)), cells_of(values),
                                                       flipped(cells_of(vh)), flipped(cells_of(u)));
  expect_converged(call, mesh, has_converged, "the vendor's SVD");
  share_from_root(mesh, values.state().memory, values.element_type());
  Triplets triplets;
  for (const Number& value : numbers_of(values)) triplets.values.push_back(value.real());
  if (!wants_vectors) return triplets;
  triplets.u = new_matrix(call, type, shape, a.sharding());
  triplets.vh = new_matrix(call, type, shape, a.sharding());
  move_from_root(triplets.u, u);
  move_from_root(triplets.vh, vh);
  return triplets;
}

Triplets triplets_by_polar(const char* call, const AnyArray& a, bool wants_vectors, const FactorOptions& options) {
  const auto [u, h] = polar_factors(call, a, options);
  rescale(queue_of(h), cells_of(h), -1);  // so that the largest come first
  const Pairs pairs = eigenpairs(call, h, {0, a.shape()[0]}, wants_vectors, options);
  Triplets triplets;
  for (const double value : pairs.values) triplets.values.push_back(std::max(0.0, -value));
  if (!wants_vectors) return triplets;
  triplets.u = product_of(call, u, Form::plain, pairs.vectors, Form::plain, a.sharding());
  triplets.vh = adjoint_of(call, pairs.vectors, a.sharding());
  return triplets;
}

Triplets triplets_of_square(const char* call, const AnyArray& a, bool wants_vectors, const FactorOptions& options) {
  const Tuning& tuning = queue_of(a).tuning();
  const Index max_order = tuning.gpu_kernels && tuning.has_lapack ? max_gpu_gesvd_order : max_gesvd_order;
  Triplets triplets = is_replicated(a.layout()) && a.shape()[0] <= max_order
                          ? triplets_by_lapack(call, a, wants_vectors)
                          : triplets_by_polar(call, a, wants_vectors, options);
  if (wants_vectors) standardize_phases(triplets.u, triplets.vh);
  return triplets;
}

}  // namespace

void standardize_phases(const AnyArray& u, const AnyArray& vh) {
  std::vector<Number> phases = standard_phases(vh, 0);
  scale_lines(vh, 0, phases);
  for (Number& phase : phases) phase = conjugate(phase);
  scale_lines(u, 1, phases);
}

Triplets singular_triplets(const char* call, const AnyArray& a, bool wants_vectors, const FactorOptions& options,
                           bool replicates_square) {
  const Index m = a.shape()[0];
  const Index n = a.shape()[1];
  if (m < n) {
    Triplets triplets = singular_triplets(call, adjoint_of(call, a), wants_vectors, options, replicates_square);
    if (!wants_vectors) return triplets;
    const AnyArray u = adjoint_of(call, triplets.vh);
    triplets.vh = adjoint_of(call, triplets.u, a.sharding());
    triplets.u = u;
    return triplets;
  }
  const ElementType& type = a.element_type();
  const Sharding of_square = replicates_square ? replicated(a.mesh()) : sharding_of_square(a);
  if (n == 0) return {new_matrix(call, type, a.shape(), a.sharding()), {}, new_matrix(call, type, {0, 0}, of_square)};
  expect_eigensolver(call, of_square.layout({n, n}));
  const ScaledMatrix scaled = within_safe_range(call, a);
  if (m == n) {
    const AnyArray square = replicates_square ? cut_as(of_square, scaled.array) : scaled.array;
    Triplets triplets = triplets_of_square(call, square, wants_vectors, options);
    triplets.exponent = scaled.exponent;
    return triplets;
  }
  const std::unique_ptr<Householder> qr = Householder::of(call, scaled.array, options);
  const AnyArray r = new_matrix(call, type, {n, n}, of_square);
  qr->r_into(r);
  Triplets triplets = triplets_of_square(call, r, wants_vectors, options);
  triplets.exponent = scaled.exponent;
  if (!wants_vectors) return triplets;
  const AnyArray of_r = std::exchange(triplets.u, new_matrix(call, type, a.shape(), a.sharding()));
  qr->expand_into(triplets.u, of_r, false);
  return triplets;
}

AnySvd svd(const AnyArray& a, bool wants_vectors, const FactorOptions& options) {
  const char* const call = wants_vectors ? "svd" : "svdvals";
  const ProfilingRegion region = begin_call(call, {&a}, to_string(options));
  expect_finite(call, a);
  const Triplets triplets = singular_triplets(call, unnamed(a), wants_vectors, options);
  const AnyArray values = real_vector(call, a, triplets.values, triplets.exponent);
  if (!wants_vectors) return {{}, values, {}};
  return {triplets.u.with_names({a.names()[0], ""}), values, triplets.vh.with_names({"", a.names()[1]})};
}

}  // namespace kshard::detail
