#include "linalg/blas.hpp"
#include "linalg/elementwise.hpp"
#include "linalg/vendor.hpp"

#include <kshard/core/detail/launch.hpp>

#include <optional>

namespace kshard::detail {
namespace {

char letter_of(Form form) {
  if (form == Form::plain) return 'N';
  return form == Form::adjoint ? 'C' : 'T';
}

bool is_contiguous_column(const Strided& x) { return x.extents[1] == 1 && is_dense(x); }

/// BLAS conjugates only what it also transposes. For the other case this holds a conjugated copy.
class Unconjugated {
 public:
  explicit Unconjugated(const Formed& a) : matrix_(a) {
    if (a.form != Form::conjugated) return;
    copy_.emplace(a.cells.type, a.rows(), a.columns());
    conjugate_into(copy_->cells, a.cells);
    matrix_ = copy_->cells;
  }

  const Formed* operator->() const { return &matrix_; }

 private:
  Formed matrix_;
  std::optional<Scratch> copy_;
};

void gemm_tile(const Strided& c, const Unconjugated& a, const Unconjugated& b, const Number& alpha,
               const Number& beta) {
  if (is_contiguous_column(c) && is_contiguous_column(b->cells) && b->form == Form::plain && a->form != Form::adjoint) {
    return vendor::gemv(a->form == Form::plain ? 'T' : 'N', alpha, flipped(a->cells), b->cells, beta, c);
  }
  vendor::gemm(letter_of(b->form), letter_of(a->form), alpha, flipped(b->cells), flipped(a->cells), beta, flipped(c));
}

void solve_triangle(bool from_left, const Strided& t, const Triangular& how, const Strided& b) {
  if (b.extents.size() == 0) return;
  const Index n = t.extents[0];
  // A CPU's trsm runs well below its gemm, so only small triangles are left to it.
  if (gpu_style() || n <= 32) {
    return vendor::trsm(from_left ? 'R' : 'L', how.triangle == Triangle::lower ? 'U' : 'L', letter_of(how.form),
                        how.unit_diagonal ? 'U' : 'N', flipped(t), flipped(b));
  }
  Span first{0, round_up(n / 2, 16)};
  Span second{first.end, n};
  if (how.is_lower() != from_left) std::swap(first, second);
  const auto part = [&](Span span) { return from_left ? row_range(b, span) : column_range(b, span); };
  const Formed formed(t, how.form);
  solve_triangle(from_left, submatrix(t, first, first), how, part(first));
  if (from_left) {
    gemm(part(second), formed.part(second, first), part(first), -1, 1);
  } else {
    gemm(part(second), part(first), formed.part(first, second), -1, 1);
  }
  solve_triangle(from_left, submatrix(t, second, second), how, part(second));
}

}  // namespace

void gemm(const Strided& c, const Formed& a, const Formed& b, const Number& alpha, const Number& beta, Index most) {
  const Dims extents{c.extents[0], c.extents[1], a.columns()};
  if (extents[2] == 0 || alpha == 0.0) return rescale(c, beta);
  Dims tile = Dims::filled(3, most);
  const auto fit = [&](const Formed& x, int rows_dim, int columns_dim) {
    if (transposes(x.form)) std::swap(rows_dim, columns_dim);
    if (x.form == Form::conjugated) {
      for (const int dim : {rows_dim, columns_dim}) tile[dim] = std::min<Index>(tile[dim], 1024);
    }
    if (x.cells.strides[0] > most) tile[rows_dim] = 1;  // the distance between rows is an `int` too
  };
  fit(c, 0, 1);
  fit(a, 0, 2);
  fit(b, 2, 1);
  const auto span = [&](int dim, Index begin) { return Span{begin, std::min(begin + tile[dim], extents[dim])}; };
  for (Span i = span(0, 0); i.size() > 0; i = span(0, i.end)) {
    for (Span j = span(1, 0); j.size() > 0; j = span(1, j.end)) {
      for (Span k = span(2, 0); k.size() > 0; k = span(2, k.end)) {
        gemm_tile(submatrix(c, i, j), Unconjugated(a.part(i, k)), Unconjugated(b.part(k, j)), alpha,
                  k.begin == 0 ? beta : Number(1));
      }
    }
  }
}

void subtract_gram(const Strided& c, const Strided& a) {
  if (a.extents.size() > 0) vendor::herk(flipped(a), flipped(c));
}

void solve_left(const Strided& t, const Triangular& how, const Strided& b) { solve_triangle(true, t, how, b); }
void solve_right(const Strided& t, const Triangular& how, const Strided& b) { solve_triangle(false, t, how, b); }

}  // namespace kshard::detail
