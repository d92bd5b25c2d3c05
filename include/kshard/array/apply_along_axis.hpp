#pragma once

#include <kshard/array/array.hpp>
#include <kshard/array/line.hpp>
#include <kshard/core/detail/launch.hpp>

namespace kshard {
namespace detail {

/// Whole lines of an input and of its result.
struct LineBatch {
  Strided out;
  Strided in;
  int axis;
  Operand<Counter> numbers;  ///< Of the lines, in row-major order over the whole array.
};

/// `bounded` is for a kernel that needs workspace in proportion to its batch.
enum class BatchSize { any, bounded };

/// Collective. No batch is empty, and its two ends never overlap.
void for_each_line_batch(const char* call, const AnyArray& out, const AnyArray& in, const Axis& axis, BatchSize size,
                         FunctionRef<void(const LineBatch&)> kernel);

template <class R, class T, int Rank, class Kernel>
struct ApplyToLine {
  Kernel kernel;
  Shape<Rank> lines;
  Index out_size, out_stride, in_size, in_stride;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(R& out_first, T& in_first, [[maybe_unused]] Index number) const {
    const Line<R> out(&out_first, out_size, out_stride);
    const Line<const T> in(&in_first, in_size, in_stride);
    if constexpr (std::is_invocable_v<const Kernel&, Line<R>, Line<const T>>) {
      kernel(out, in);
    } else {
      kernel(out, in, unravel_index(number, lines));
    }
  }
};

}  // namespace detail

/// Runs a kernel on each whole line along an axis. If that is cut, the lines are first dealt out among its ranks, and
/// the results travel back while later ones are computed. Collective.
/// @param out Its other extents are those of `in`, and its ghosts are left alone. It may be `in`, or cut otherwise.
/// @param in A rank holds at least one whole line of it, which for a vector is all of it. Throws if lines are empty.
/// @param axis By number or name.
/// @param kernel `kernel(Line<R> out, Line<const T> in)`, on the device, which sets all of `out`. A third parameter, a
///   `Point<Rank>`, gets the global index of the line's first cell.
template <class R, int Rank, class T, int InRank, class Kernel>
void apply_along_axis(const Array<R, Rank>& out, const Array<T, InRank>& in, const Axis& axis, const Kernel& kernel) {
  using Element = std::remove_const_t<T>;
  constexpr bool takes_lines = std::is_invocable_v<const Kernel&, Line<R>, Line<const T>> ||
                               std::is_invocable_v<const Kernel&, Line<R>, Line<const T>, Point<Rank>>;
  static_assert(takes_lines,
                "kshard: the kernel must take (Line<R> out, Line<const T> in), and may take a Point<Rank>");
  if constexpr (takes_lines) {
    const auto run = [&](const detail::LineBatch& batch) {
      const int d = batch.axis;
      detail::ApplyToLine<R, Element, Rank, Kernel> apply{
          kernel, out.shape(), batch.out.extents[d], batch.out.strides[d], batch.in.extents[d], batch.in.strides[d]};
      apply.lines[axis.in(in.erased())] = 1;
      Dims lines = batch.out.extents;
      lines[d] = 1;
      detail::launch(detail::queue_of(in.mesh()), "kshard::apply_along_axis",
                     detail::element_loop(lines, apply, detail::operand<R>(batch.out),
                                          detail::operand<Element>(batch.in), batch.numbers));
    };
    detail::for_each_line_batch("apply_along_axis", detail::writable(out), detail::of_rank<Rank>(in).erased(), axis,
                                detail::BatchSize::any, run);
  }
}

}  // namespace kshard
