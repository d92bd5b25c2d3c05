#include "linalg/local/blas.hpp"
#include "linalg/local/elementwise.hpp"
#include "vendor/linalg/routines.hpp"

#include <optional>

namespace kshard::detail {
namespace {

constexpr Index smallest_triangle = 16;

char letter_of(Form form) {
  if (form == Form::plain) return 'N';
  return form == Form::adjoint ? 'C' : 'T';
}

bool is_contiguous_column(const Strided& x) { return x.extents[1] == 1 && is_dense(x); }

/// BLAS conjugates only what it also transposes. For the other case this makes a conjugated `copy`.
MatrixOperand unconjugated(Queue& queue, const MatrixOperand& a, std::optional<Scratch>& copy) {
  if (a.form != Form::conjugated) return a;
  conjugate_into(queue, copy.emplace(queue, a.cells.type, a.rows(), a.columns()).cells, a.cells);
  return copy->cells;
}

bool is_for_gemv(const Strided& c, const MatrixOperand& a, const MatrixOperand& b) {
  return is_contiguous_column(c) && is_contiguous_column(b.cells) && b.form == Form::plain && a.form != Form::adjoint;
}

/// The vendor sees each row-major matrix as its column-major transpose.
void gemm_tile(Queue& queue, const Strided& c, const MatrixOperand& left, const MatrixOperand& right,
               const Number& alpha, const Number& beta) {
  if (is_for_gemv(c, left, right)) {
    return vendor::blas().gemv(queue, letter_of(left.transposed().form), alpha, flipped(left.cells), right.cells, beta,
                               c);
  }
  std::optional<Scratch> copies[2];
  const MatrixOperand a = unconjugated(queue, left, copies[0]);
  const MatrixOperand b = unconjugated(queue, right, copies[1]);
  vendor::blas().gemm(queue, letter_of(b.form), letter_of(a.form), alpha, flipped(b.cells), flipped(a.cells), beta,
                      flipped(c));
}

/// The most rows, columns and summed indices of one call to BLAS.
Dims tile_for(const Tuning& tuning, const Strided& c, const MatrixOperand& a, const MatrixOperand& b,
              Index max_extent) {
  Dims tile = Dims::filled(3, max_extent);
  const auto fit = [&](const MatrixOperand& x, int rows_dim, int columns_dim) {
    if (transposes(x.form)) std::swap(rows_dim, columns_dim);
    if (x.form == Form::conjugated && !is_for_gemv(c, a, b)) {
      for (const int dim : {rows_dim, columns_dim}) tile[dim] = std::min<Index>(tile[dim], 1024);
    }
    if (x.cells.strides[0] > max_extent) tile[rows_dim] = 1;  // the distance between rows is an `int` too
  };
  // BLAS would pack a long run of narrow rows to memory and read it back. A strip stays in cache.
  if (const Index width = std::max(b.columns(), a.columns());
      tuning.blocks_for_cache && b.columns() > 1 && width <= 256) {
    tile[0] = std::min(max_extent, (Index{512} << 10) * tuning.host_threads / (width * c.type.bytes));
  }
  // Given many rows, OpenBLAS's gemv reads a short piece of each. Given four, it reads them from end to end.
  const Index row_bytes = a.columns() * c.type.bytes;
  const bool has_long_rows = a.form == Form::plain && row_bytes >= Index{32} << 10 && row_bytes <= Index{512} << 10;
  if (b.columns() == 1 && has_long_rows && tuning.blocks_for_cache && tuning.host_threads == 1) tile[0] = 4;
  fit(c, 0, 1);
  fit(a, 0, 2);
  fit(b, 2, 1);
  // Kokkos Kernels counts the elements of the result in an `int` too.
  tile[0] = std::min(tile[0], max_extent / std::clamp<Index>(c.extents[1], 1, tile[1]));
  return tile;
}

/// The vendor sees the transpose of `t`, and that of a row-major `b`.
Form form_for_trsm(const MatrixOperand& t, const Strided& b) {
  return is_column_major(b) ? t.transposed().form : t.form;
}

/// Solves for one right-hand side in each thread. Strides count elements, and a negative pair turns an upper triangle
/// into a lower one.
template <class T>
struct ForwardSubstitution {
  const T* t;
  T* b;
  Index t_strides[2];
  Index b_strides[2];
  Index order;
  bool conjugates;
  bool unit_diagonal;

  KOKKOS_FUNCTION T element(Index i, Index j) const {
    const T stored = t[i * t_strides[0] + j * t_strides[1]];
    return conjugates ? conjugate(stored) : stored;
  }

  KOKKOS_FUNCTION void operator()(Index column) const {
    T* const x = b + column * b_strides[1];
    for (Index i = 0; i < order; ++i) {
      T rest = x[i * b_strides[0]];
      for (Index j = 0; j < i; ++j) rest -= element(i, j) * x[j * b_strides[0]];
      x[i * b_strides[0]] = unit_diagonal ? rest : rest / element(i, i);
    }
  }
};

void solve_by_substitution(Queue& queue, const MatrixOperand& t, bool is_lower, bool unit_diagonal, const Strided& b) {
  const Strided cells = transposes(t.form) ? flipped(t.cells) : t.cells;
  const Index first = is_lower ? 0 : t.rows() - 1;
  const Index sign = is_lower ? 1 : -1;
  with_number(b.type, [&](auto zero) {
    using T = decltype(zero);
    launch_each(queue, "kshard::substitute", b.extents[1],
                ForwardSubstitution<T>{operand<const T>(cells).first + first * (cells.strides[0] + cells.strides[1]),
                                       operand<T>(b).first + first * b.strides[0],
                                       {sign * cells.strides[0], sign * cells.strides[1]},
                                       {sign * b.strides[0], b.strides[1]},
                                       t.rows(),
                                       conjugates(t.form),
                                       unit_diagonal});
  });
}

/// `is_lower` describes `t` in its form.
void solve_by_halves(Queue& queue, const MatrixOperand& t, bool is_lower, bool unit_diagonal, const Strided& b) {
  const Tuning& tuning = queue.tuning();
  const bool is_small = t.rows() <= smallest_triangle;
  if (!tuning.has_lapack && is_small) return solve_by_substitution(queue, t, is_lower, unit_diagonal, b);
  // A CPU's trsm runs far below its gemm, so only small triangles are left to it.
  if (tuning.has_lapack && (is_small || !tuning.blocks_for_cache)) {
    const bool from_left = is_column_major(b);
    return vendor::blas().trsm(queue, from_left ? 'L' : 'R', is_lower != transposes(t.form) ? 'U' : 'L',
                               letter_of(form_for_trsm(t, b)), unit_diagonal ? 'U' : 'N', flipped(t.cells),
                               from_left ? b : flipped(b));
  }
  Span first{0, round_up(t.rows() / 2, smallest_triangle)};
  Span second{first.end, t.rows()};
  if (!is_lower) std::swap(first, second);
  solve_by_halves(queue, t.part(first, first), is_lower, unit_diagonal, row_range(b, first));
  gemm(queue, row_range(b, second), t.part(second, first), row_range(b, first), -1, 1);
  solve_by_halves(queue, t.part(second, second), is_lower, unit_diagonal, row_range(b, second));
}

}  // namespace

void gemm(Queue& queue, const Strided& c, const MatrixOperand& a, const MatrixOperand& b, const Number& alpha,
          const Number& beta, Index max_extent) {
  if (is_column_major(c)) return gemm(queue, flipped(c), b.transposed(), a.transposed(), alpha, beta, max_extent);
  const Dims extents{c.extents[0], c.extents[1], a.columns()};
  if (extents[2] == 0 || alpha == 0.0) return rescale(queue, c, beta);
  const Dims tile = tile_for(queue.tuning(), c, a, b, max_extent);
  const auto span = [&](int dim, Index begin) { return Span{begin, std::min(begin + tile[dim], extents[dim])}; };
  for (Span i = span(0, 0); i.size() > 0; i = span(0, i.end)) {
    for (Span j = span(1, 0); j.size() > 0; j = span(1, j.end)) {
      for (Span k = span(2, 0); k.size() > 0; k = span(2, k.end)) {
        gemm_tile(queue, submatrix(c, i, j), a.part(i, k), b.part(k, j), alpha, k.begin == 0 ? beta : Number(1));
      }
    }
  }
}

void gemm_batch(Queue& queue, const Strided& c, const Strided& a, Form form_a, const Strided& b, Form form_b,
                const Number& alpha, const Number& beta) {
  if (c.extents.size() == 0) return;
  const int rank = c.extents.rank() - 2;
  const auto leading = [&](const Dims& values) {
    Dims part;
    for (int d = 0; d < rank; ++d) part.push_back(values[d]);
    return part;
  };
  const auto strides_of = [&](const Strided& x) {
    Dims strides = leading(x.strides);
    for (int d = 0; d < rank; ++d) strides[d] = x.extents[d] == 1 ? 0 : strides[d];
    return strides;
  };
  const auto matrix_at = [&](const Strided& x, Index offset) {
    return Strided{
        x.data + offset * x.type.bytes, x.space, x.type, {x.extents[rank], x.extents[rank + 1]}, {x.strides[rank], 1}};
  };
  const Offsets<3> batch(leading(c.extents), strides_of(a), strides_of(b), strides_of(c));
  for (Index done = 0; done < batch.size();) {
    const auto cursor = batch.locate(done);
    const MatrixOperand left(matrix_at(a, cursor.at[0]), form_a);
    const MatrixOperand right(matrix_at(b, cursor.at[1]), form_b);
    const Strided result = matrix_at(c, cursor.at[2]);
    const auto suits_vendor = [](const MatrixOperand& x) {
      return x.form != Form::conjugated && x.columns() > 0 && x.cells.extents[0] * x.cells.strides[0] <= max_for_blas;
    };
    if (!queue.tuning().has_lapack || alpha == 0.0 || !suits_vendor(left) || !suits_vendor(right) ||
        !suits_vendor(result)) {
      gemm(queue, result, left, right, alpha, beta);
      ++done;
      continue;
    }
    const Index count = std::min(batch.row_length() - done % batch.row_length(), max_for_blas);
    vendor::gemm_batch(queue, letter_of(right.form), letter_of(left.form), alpha, flipped(right.cells),
                       flipped(left.cells), beta, flipped(result),
                       {static_cast<int>(count), batch.row_stride(1), batch.row_stride(0), batch.row_stride(2)});
    done += count;
  }
}

void solve_left(Queue& queue, const Strided& t, const Triangular& how, const Strided& b) {
  if (b.extents.size() == 0) return;
  if (form_for_trsm({t, how.form}, b) == Form::conjugated) {
    const Strided stored = MatrixOperand(b).cells;
    conjugate_into(queue, stored, stored);
    solve_left(queue, t, {how.triangle, form_of(transposes(how.form), false), how.unit_diagonal}, b);
    return conjugate_into(queue, stored, stored);
  }
  // The halving passes over the right-hand sides several times, so it gets as many as stay in cache.
  const Index count = b.extents[1];
  const Index batch = queue.tuning().blocks_for_cache ? Index{512} * queue.tuning().host_threads : count;
  for (Index begin = 0; begin < count; begin += batch) {
    solve_by_halves(queue, {t, how.form}, how.is_lower(), how.unit_diagonal,
                    column_range(b, {begin, std::min(begin + batch, count)}));
  }
}

}  // namespace kshard::detail
