#include "array/cells.hpp"
#include "array/storage.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/matrices.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/linalg/matmul.hpp>
#include <kshard/linalg/norm.hpp>
#include <kshard/random/arrays.hpp>

namespace kshard::detail {
namespace {

/// `distance` counts real numbers from the real part of the row's diagonal element.
struct LowerOrMirrored {
  Index parts;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(T lower, T mirrored, Index distance) const {
    if (distance <= 0) return lower;
    return distance < parts ? T(0) : mirrored;
  }
};

}  // namespace

Sharding cut_like(const AnyArray& model, const Dims& shape) { return sharding_after(model.sharding(), {0, 1}, shape); }

AnyArray new_matrix(const char* call, const ElementType& type, const Dims& shape, const Sharding& sharding,
                    Zeroed zeroed) {
  return allocate(call, type, shape, sharding, {}, zeroed);
}

AnyArray copy_of(const char* call, const AnyArray& a, const std::optional<Sharding>& sharding) {
  Movement movement = resharding(a);
  movement.call = call;
  return move_to_new(movement, sharding.value_or(a.sharding()));
}

AnyArray adjoint_of(const char* call, const AnyArray& a, const std::optional<Sharding>& sharding) {
  Movement movement = transposing(a, {});
  movement.call = call;
  AnyArray result = move_to_new(movement, sharding);
  if (!is_real(a.element_type())) conjugate_into(queue_of(a), cells_of(result), cells_of(result));
  return result;
}

AnyArray product_of(const char* call, const AnyArray& a, Form form_a, const AnyArray& b, Form form_b,
                    const Sharding& sharding) {
  return matmul(call, a, b, sharding, {1, 0, form_a, form_b});
}

AnyArray hermitian_from_lower(const char* call, const AnyArray& a) {
  AnyArray result = adjoint_of(call, a, a.sharding());
  const Strided reals = as_real(cells_of(result));
  const Index parts = parts_of(a.element_type());
  const Operand<Counter> past_diagonal{{parts * (a.box().lo[1] - a.box().lo[0])}, {-parts, 1}};
  with_real(reals.type, [&](auto zero) {
    using T = decltype(zero);
    assign<T>(queue_of(a), "kshard::hermitian", reals, LowerOrMirrored{parts}, operand<const T>(as_real(cells_of(a))),
              operand<const T>(reals), past_diagonal);
  });
  return result;
}

double keep_hermitian_part(const char* call, const AnyArray& a) {
  const AnyArray other = adjoint_of(call, a, a.sharding());
  axpby(queue_of(a), cells_of(a), 0.5, cells_of(other), 0.5);
  axpby(queue_of(a), cells_of(other), -1, cells_of(a), 1);
  return norm(other, Norm::frobenius);
}

void scale_lines(const AnyArray& a, int dim, const std::vector<Number>& factors) {
  scale_cells(queue_of(a), cells_of(a), dim, factors.data() + a.box().lo[dim]);
}

std::vector<Number> inverse_phases(std::vector<Number> numbers) {
  for (Number& number : numbers) {
    const double size = magnitude(number);
    number = size > 0 ? Number(number.real() / size, -number.imag() / size) : Number(1);
  }
  return numbers;
}

void draw_weights(const AnyArray& weights) {
  const AnyArray drawn = borrow_array(real_part(weights.element_type()), weights.shape(), weights.sharding());
  draw_uniform(drawn, random::key(0), 1, 2);
  clear(queue_of(weights), cells_of(weights));
  copy(queue_of(weights), real_parts(cells_of(weights)), cells_of(drawn));
}

std::vector<Number> standard_phases(const AnyArray& vectors, int dim) {
  const AnyArray weights = borrow_along(vectors, 1 - dim, vectors.element_type());
  const AnyArray sums = borrow_along(vectors, dim, vectors.element_type());
  draw_weights(weights);
  matmul_into(sums, vectors, weights, {1, 0, dim == 0 ? Form::plain : Form::transposed});
  return inverse_phases(numbers_of(sums));
}

ScaledMatrix within_safe_range(const char* call, const AnyArray& a) {
  const double largest = std::min(largest_magnitude(a), std::numeric_limits<double>::max());
  const int exponent = largest > 0 ? std::ilogb(largest) / 2 * 2 : 0;  // even, so that a Cholesky factor's is whole
  if (std::abs(exponent) <= safe_exponent(a.element_type()) / 4) return {a, 0};
  const AnyArray scaled = copy_of(call, a);
  scale_by_power_of_two(scaled, -exponent);
  return {scaled, exponent};
}

void scale_by_power_of_two(const AnyArray& a, int exponent) {
  // The whole factor may lie outside the range.
  for (const int part : {exponent / 2, exponent - exponent / 2})
    rescale(queue_of(a), cells_of(a), std::ldexp(1.0, part));
}

std::vector<Number> numbers_of(const AnyArray& vector) {
  return download_numbers(queue_of(vector), cells_of(cut_as(replicated(vector.mesh()), vector)));
}

AnyArray real_vector(const char* call, const AnyArray& model, const std::vector<double>& values, int exponent) {
  std::vector<Number> numbers;
  numbers.reserve(values.size());
  for (const double value : values) numbers.emplace_back(std::ldexp(value, exponent));
  AnyArray vector = allocate(call, real_part(model.element_type()), {static_cast<Index>(values.size())},
                             replicated(model.mesh()), {}, Zeroed::nothing);
  upload_numbers(queue_of(vector), cells_of(vector), numbers.data());
  expect_finite_solution(call, vector);
  return vector;
}

AnyArray borrow_on_root(const Mesh& mesh, const ElementType& type, const Dims& shape) {
  return borrow_array(type, shape, held_by_rank_0(mesh, shape));
}

void share_from_root(const Mesh& mesh, const Memory& memory, const ElementType& type) {
  if (mesh.rank() != 0) clear(queue_of(mesh), dense(memory.data(), Space::device, type, {memory.bytes() / type.bytes}));
  all_reduce_sum(network_of(mesh), all_axes(mesh), memory, type);
}

void move_from_root(const AnyArray& target, const AnyArray& on_root) {
  if (!is_replicated(target.layout()) || target.mesh() != on_root.mesh()) return move_into(target, resharding(on_root));
  if (target.mesh().rank() == 0) copy(queue_of(target), cells_of(target), cells_of(on_root));
  share_from_root(target.mesh(), target.state().memory, target.element_type());
}

void expect_converged(const char* call, const Mesh& mesh, bool has_converged, const char* method) {
  if (!network_of(mesh).all().all(has_converged))
    fail(ErrorCode::not_converged, "{}: {} has not converged", call, method);
}

}  // namespace kshard::detail
