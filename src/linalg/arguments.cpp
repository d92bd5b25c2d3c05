#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "linalg/arguments.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/reduce.hpp>
#include <kshard/linalg/factor.hpp>

namespace kshard::detail {
namespace {

constexpr Index nowhere = std::numeric_limits<Index>::max();

/// NaN for what is not finite, and otherwise zero. Unlike a comparison it runs at the speed of memory.
struct ZeroIfFinite {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& x) const {
    if constexpr (is_complex<T>) {
      return x.real() * 0 + x.imag() * 0;
    } else {
      return x * 0;
    }
  }
};

struct PlaceUnlessFinite {
  Index width;
  Index only_row;  // up to the diagonal; or negative, for all elements

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const T& x, Index place) const {
    const bool counts = only_row < 0 || (place >= only_row * width && place <= only_row * width + only_row);
    return counts && !is_finite(widen(x)) ? place : nowhere;
  }
};

}  // namespace

void expect_reachable(const char* call, const Mesh& mesh, const std::optional<Sharding>& sharding) {
  if (sharding) in_call(call, [&] { expect_same_processes(mesh, sharding->mesh()); });
}

void expect_square(const char* call, const AnyArray& a) {
  if (a.shape()[0] != a.shape()[1]) fail("{}: the matrix must be square, not {}", call, to_string(a.shape()));
}

void expect_same_shape(const char* call, const AnyArray& a, const AnyArray& b) {
  if (a.shape() != b.shape()) fail("{}: shapes {} and {} differ", call, to_string(a.shape()), to_string(b.shape()));
}

void expect_result_shape(const char* call, const AnyArray& target, const Dims& shape) {
  if (target.shape() != shape) {
    fail("{}: the result has shape {}, but the target has {}", call, to_string(shape), to_string(target.shape()));
  }
}

void expect_right_side(const char* call, const Dims& matrix_shape, const AnyArray& b) {
  if (b.shape()[0] != matrix_shape[0]) {
    fail("{}: a matrix of shape {} takes a right-hand side of {} rows, not one of shape {}", call,
         to_string(matrix_shape), matrix_shape[0], to_string(b.shape()));
  }
}

void expect_finite(const char* call, const AnyArray& a, std::optional<Index> cholesky_pivot) {
  const PlaceUnlessFinite locate{a.shape()[1], cholesky_pivot.value_or(-1)};
  const Strided& cells = a.state().interior;
  const Index place = with_number(cells.type, [&](auto zero) {
    const auto elements = operand<const decltype(zero)>(cells);
    const auto over = [&](const auto& op, const auto& f, const auto&... operands) {
      return accumulate(call, a.mesh(), a.layout(), op, element_loop(cells.extents, f, operands...));
    };
    return over(Sum(), ZeroIfFinite(), elements) == 0 ? nowhere : over(Min(), locate, elements, flat_indices(a));
  });
  if (place == nowhere) return;
  const Point<2> at = unravel_index(place, a.shape().as_shape<2>());
  const Index pivot = std::min(std::max(at[0], at[1]), a.shape()[1] - 1);
  throw PivotError(
      fmt::format("{}: the matrix is not finite at ({}, {}), which spoils pivot {}", call, at[0], at[1], pivot), pivot);
}

AnyArray as_matrix(const AnyArray& array) {
  if (array.rank() == 2) return array;
  const Sharding sharding(array.mesh(), array.sharding().partition().select({0, -1}));
  return wrap_memory(array.state().memory, array.element_type(), sharding, sharding.layout({array.shape()[0], 1}),
                     array.state().ghosts.select({0, -1}), array.names(), array.state().serial);
}

AnyArray cut_as(const Sharding& sharding, const AnyArray& array) {
  if (equivalent(array.sharding(), sharding, array.shape())) return array;
  AnyArray moved = borrow_array(array.element_type(), array.shape(), sharding);
  move_into(moved, resharding(array));
  return moved;
}

}  // namespace kshard::detail
