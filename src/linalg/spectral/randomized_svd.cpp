// Halko, Martinsson and Tropp's subspace iteration.

#include "array/callback.hpp"
#include "array/storage.hpp"
#include "linalg/qr/householder.hpp"
#include "linalg/spectral/decompositions.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/reshape.hpp>
#include <kshard/linalg/randomized_svd.hpp>
#include <kshard/random/arrays.hpp>

namespace kshard::detail {
namespace {

constexpr const char* sketch_call = "randomized_svd";
constexpr Index max_power_iterations = 1000;

/// An m x n operator, in units of 2^`exponent`, that multiplies blocks of columns.
struct Sketched {
  const AnyArray& model;  ///< Has its type and its mesh.
  Dims shape;
  Sharding of_u;
  Sharding of_vh;
  int exponent;
  FunctionRef<void(const AnyArray& out, const AnyArray& in, Form form)> multiply;
};

void expect_sketch(const Dims& shape, Index k, const RandomizedSvdOptions& options) {
  if (k < 0 || k > std::min(shape[0], shape[1])) {
    fail("randomized_svd: a matrix of shape {} has not {} singular values", to_string(shape), k);
  }
  if (options.oversampling < 0 || options.power_iterations < 0 || options.power_iterations > max_power_iterations) {
    fail("randomized_svd: neither of {} may be negative, and there are at most {} iterations", to_string(options),
         max_power_iterations);
  }
}

AnySvd largest_triplets(const Sketched& a, Index k, const random::Key& key, const RandomizedSvdOptions& options) {
  const Index width = k + std::min(options.oversampling, std::min(a.shape[0], a.shape[1]) - k);
  const auto block = [&](Index rows) {
    return new_matrix(sketch_call, a.model.element_type(), {rows, width}, over_all_axes(a.model.mesh(), 0));
  };
  const auto multiply = [&](const AnyArray& out, const AnyArray& in, Form form) {
    a.multiply(out, in, form);
    if (!is_finite_everywhere(out.mesh(), cells_of(out)))
      fail("randomized_svd: the operator gives a result that is not finite");
  };
  AnyArray left = block(a.shape[0]);
  AnyArray right = block(a.shape[1]);
  draw_normal(right, key);
  for (Index iteration = 0; iteration <= options.power_iterations; ++iteration) {
    if (iteration > 0) right = orthonormal_basis(sketch_call, right);
    multiply(left, right, Form::plain);
    left = orthonormal_basis(sketch_call, left);
    multiply(right, left, Form::adjoint);
  }
  // The matrix is now about `left right^H`.
  Triplets small = singular_triplets(sketch_call, right, true, {}, true);
  small.values.resize(static_cast<std::size_t>(k));
  const AnyArray rotation = move_to_new(slicing(small.vh, {Range(0, k)}));
  const AnyArray u = product_of(sketch_call, left, Form::plain, rotation, Form::adjoint, a.of_u);
  const AnyArray vh = adjoint_of(sketch_call, move_to_new(slicing(small.u, {whole, Range(0, k)})), a.of_vh);
  standardize_phases(u, vh);
  return {u, real_vector(sketch_call, a.model, small.values, small.exponent + a.exponent), vh};
}

}  // namespace

AnySvd randomized_svd(const AnyArray& a, Index k, const random::Key& key, const RandomizedSvdOptions& options) {
  const ProfilingRegion region = begin_call(sketch_call, {&a}, "of rank", k, to_string(key), to_string(options));
  expect_sketch(a.shape(), k, options);
  expect_finite(sketch_call, a);
  const ScaledMatrix scaled = within_safe_range(sketch_call, unnamed(a));
  const auto multiply = [&](const AnyArray& out, const AnyArray& in, Form form) {
    matmul_into(out, scaled.array, in, {1, 0, form});
  };
  const Sharding of_vh(a.mesh(), a.sharding().partition().select({-1, 1}));
  const AnySvd svd =
      largest_triplets({a, a.shape(), sharding_along(a, 0), of_vh, scaled.exponent, multiply}, k, key, options);
  return {svd.u.with_names({a.names()[0], ""}), svd.s, svd.vh.with_names({"", a.names()[1]})};
}

AnySvd randomized_svd(LinearMap apply, LinearMap adjoint, const AnyArray& out, const AnyArray& in, Index k,
                      const random::Key& key, const RandomizedSvdOptions& options) {
  const ProfilingRegion region = begin_call(sketch_call, {&out, &in}, "of rank", k, to_string(key), to_string(options));
  const Dims shape{out.shape().size(), in.shape().size()};
  expect_sketch(shape, k, options);
  const Mesh& mesh = out.mesh();
  const CallbackGuard guard(mesh, sketch_call, CallbackGuard::IfAllThrow::rethrow);
  const AnyArray left = allocate_like(sketch_call, out, out.element_type(), Zeroed::everything);
  const AnyArray right = allocate_like(sketch_call, in, in.element_type(), Zeroed::everything);
  const auto multiply = [&](const AnyArray& results, const AnyArray& arguments, Form form) {
    const AnyArray& result = form == Form::plain ? left : right;
    const AnyArray& argument = form == Form::plain ? right : left;
    const AnyArray column = borrow_along(results, 0, results.element_type());
    for (Index j = 0; j < arguments.shape()[1]; ++j) {
      reshape_into(argument, move_to_new(slicing(arguments, {whole, j})));
      guard.run([&] { (form == Form::plain ? apply : adjoint)(result, argument); });
      reshape_into(column, result);
      move_into(results, assigning(results, {whole, j}, column));
    }
  };
  return largest_triplets({out, shape, over_all_axes(mesh, 0), over_all_axes(mesh, 1), 0, multiply}, k, key, options);
}

}  // namespace kshard::detail
