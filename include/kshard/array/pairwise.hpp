#pragma once

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/detail/broadcast.hpp>
#include <kshard/array/line.hpp>

#include <optional>

namespace kshard {
namespace detail {

/// Collective. Calls `compute(cells, x_rows, y_rows)` for the parts of a new matrix's shard. The rows are dense.
AnyArray pairwise(const ElementType& type, const AnyArray& x, const AnyArray& y,
                  const std::optional<Sharding>& sharding,
                  FunctionRef<void(const Strided&, const Strided&, const Strided&)> compute);

template <class T, int Rank>
struct DenseRows {
  using Row = std::conditional_t<Rank == 1, T, Line<const T>>;

  explicit DenseRows(const Strided& rows) : first(operand<const T>(rows).first), width(rows.extents[Rank - 1]) {}

  KOKKOS_FORCEINLINE_FUNCTION Row operator[](Index row) const {
    if constexpr (Rank == 1) {
      return first[row];
    } else {
      return {first + row * width, width, 1};
    }
  }

  const T* first;
  Index width;
};

template <class R, class F, class X, class Y>
struct StorePair {
  R* out;
  Index row_stride;
  F f;
  X x;
  Y y;

  KOKKOS_FORCEINLINE_FUNCTION Assignment<R> operator()(Index i, Index j) const {
    return {out + i * row_stride + j, f(x[i], y[j])};
  }
};

}  // namespace detail

/// The matrix of `f(x[i], y[j])`, as a new array of the type that `f` returns. The rows go where they are needed, in
/// panels no larger than a shard. Collective.
/// @param f Takes an element of a vector, or a row of a matrix as a `Line<const T>`, on the device.
/// @param x,y Vectors or matrices, on any shardings over the same processes.
/// @param sharding That of the result. By default its rows are cut as those of `x`, and its columns by the other mesh
///   axes that cut `x` or `y`.
template <class F, class T, int XRank, class U, int YRank>
auto pairwise(const F& f, const Array<T, XRank>& x, const Array<U, YRank>& y,
              const std::optional<Sharding>& sharding = {}) {
  static_assert(XRank <= 2 && YRank <= 2, "kshard: pairwise takes vectors or matrices; reshape first");
  using X = detail::DenseRows<std::remove_const_t<T>, XRank>;
  using Y = detail::DenseRows<std::remove_const_t<U>, YRank>;
  using Checked = detail::Invocation<F, typename X::Row, typename Y::Row>;
  using R = typename Checked::Result;
  static_assert(Checked::has_result,
                "kshard: the functor must return a value for two rows: T of a vector, and Line<const T> of a matrix");
  const auto compute = [&](const detail::Strided& out, const detail::Strided& xs, const detail::Strided& ys) {
    if constexpr (Checked::has_result) {
      using Kernel = detail::StorePair<R, F, X, Y>;
      const Kernel kernel{detail::operand<R>(out).first, out.strides[0], f, X(xs), Y(ys)};
      detail::launch(detail::queue_of(sharding ? sharding->mesh() : x.mesh()), "kshard::pairwise",
                     detail::BoxLoop<2, Kernel>({{0, 0}, out.extents.as_shape<2>()}, kernel));
    }
  };
  return Array<R, 2>(detail::pairwise(element_type<R>(), x.erased(), y.erased(), sharding, compute));
}

}  // namespace kshard
