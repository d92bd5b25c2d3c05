#pragma once

// BLAS on one rank's matrices, which may be row-major or column-major, of any size, and empty.

#include "core/numbers.hpp"
#include "linalg/local/submatrix.hpp"

#include <kshard/linalg/detail/operands.hpp>
#include <kshard/linalg/form.hpp>

namespace kshard::detail {

/// A matrix in the form in which it is to be multiplied. It keeps its cells row-major.
struct MatrixOperand {
  MatrixOperand(const Strided& matrix, Form its_form = Form::plain)
      : cells(is_column_major(matrix) ? flipped(matrix) : matrix),
        form(form_of(transposes(its_form) != is_column_major(matrix), conjugates(its_form) && !is_real(matrix.type))) {}

  MatrixOperand transposed() const { return {cells, form_of(!transposes(form), conjugates(form))}; }

  Index rows() const { return cells.extents[transposes(form) ? 1 : 0]; }
  Index columns() const { return cells.extents[transposes(form) ? 0 : 1]; }

  MatrixOperand part(Span of_rows, Span of_columns) const {
    if (transposes(form)) std::swap(of_rows, of_columns);
    return {submatrix(cells, of_rows, of_columns), form};
  }

  Strided cells;
  Form form;
};

/// BLAS counts in `int`.
inline constexpr Index max_for_blas = std::numeric_limits<int>::max() / 2;

/// `c = alpha a b + beta c`, in tiles of at most `max_extent` elements of `c` and summed indices. A `beta` of zero
/// means that `c` is not read.
void gemm(Queue& queue, const Strided& c, const MatrixOperand& a, const MatrixOperand& b, const Number& alpha = 1,
          const Number& beta = 0, Index max_extent = max_for_blas);

/// The same for the row-major matrices in the last two axes. An operand repeats along its other axes of extent 1.
void gemm_batch(Queue& queue, const Strided& c, const Strided& a, Form form_a, const Strided& b, Form form_b,
                const Number& alpha, const Number& beta);

/// How to read a triangular matrix.
struct Triangular {
  Triangle triangle = Triangle::lower;
  Form form = Form::plain;
  bool unit_diagonal = false;

  /// Whether, in its form, its zeros lie above the diagonal.
  bool is_lower() const { return (triangle == Triangle::lower) != transposes(form); }
};

/// `b = t^-1 b`.
void solve_left(Queue& queue, const Strided& t, const Triangular& how, const Strided& b);

}  // namespace kshard::detail
