#pragma once

// Parts of one rank's matrices. A matrix is a `Strided` with two axes, one of which is contiguous.

#include "core/strided.hpp"

namespace kshard::detail {

/// The indices from `begin` up to but excluding `end`.
struct Span {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

inline Strided submatrix(const Strided& a, Span rows, Span columns) {
  return part_of(a, {{rows.begin, columns.begin}, {rows.end, columns.end}});
}

inline Strided row_range(const Strided& a, Span rows) { return submatrix(a, rows, {0, a.extents[1]}); }
inline Strided column_range(const Strided& a, Span columns) { return submatrix(a, {0, a.extents[0]}, columns); }

/// The same elements with the axes swapped. The transpose of a row-major matrix is column-major.
inline Strided flipped(const Strided& a) {
  return {a.data, a.space, a.type, {a.extents[1], a.extents[0]}, {a.strides[1], a.strides[0]}};
}

inline bool is_column_major(const Strided& a) { return a.strides[1] != 1; }

/// A contiguous vector as a matrix of one column.
inline Strided as_column(const Strided& x) { return dense(x.data, x.space, x.type, {x.extents[0], 1}); }

/// The elements on the diagonal of a larger matrix, of which `a` is the part that starts at `origin`.
inline Strided diagonal_within(const Strided& a, const Dims& origin = {0, 0}) {
  const Index first = std::max(origin[0], origin[1]);
  const Index end = std::max(first, std::min(origin[0] + a.extents[0], origin[1] + a.extents[1]));
  const Strided square = submatrix(a, {first - origin[0], end - origin[0]}, {first - origin[1], end - origin[1]});
  return {square.data, a.space, a.type, {end - first}, {a.strides[0] + a.strides[1]}};
}

/// A dense matrix on a queue's workspace.
struct Scratch {
  Scratch(Queue& queue, const ElementType& type, Index rows, Index columns)
      : memory(queue.borrow(Space::device, rows * columns * type.bytes)),
        cells(dense(memory.data(), Space::device, type, {rows, columns})) {}

  static Scratch column_major(Queue& queue, const ElementType& type, Index rows, Index columns) {
    Scratch transposed(queue, type, columns, rows);  // NOLINT(readability-suspicious-call-argument)
    transposed.cells = flipped(transposed.cells);
    return transposed;
  }

  Memory memory;
  Strided cells;
};

}  // namespace kshard::detail
