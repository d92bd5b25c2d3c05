#include "bench/peers.hpp"
#include "bench/scalapack.hpp"

#include <mpi.h>

namespace kshard::bench {
namespace {

/// All ranks in one row, or in one column.
class BlacsLine {
 public:
  explicit BlacsLine(bool is_column) : is_column_(is_column) {
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    Cblacs_get(-1, 0, &context_);
    Cblacs_gridinit(&context_, "R", is_column ? ranks_ : 1, is_column ? 1 : ranks_);
  }

  /// A column-major matrix with one block on each rank.
  Descriptor cut(int m, int n) const {
    return is_column_ ? describe(m, n, m / ranks_, n) : describe(m, n, m, n / ranks_);
  }
  Descriptor on_rank_0(int m, int n) const { return describe(m, n, m, n); }

 private:
  Descriptor describe(int m, int n, int mb, int nb) const { return {1, context_, m, n, mb, nb, 0, 0, mb}; }

  bool is_column_;
  int ranks_ = 0;
  int context_ = 0;
};

}  // namespace

Work scalapack_matvec(float* y, const float* a, const float* x, int rows, int cols, bool is_row_major) {
  // The vectors lie along the matrix's own cuts, so that ScaLAPACK need not move them.
  const BlacsLine line(is_row_major);
  const int m = is_row_major ? cols : rows;
  const int n = is_row_major ? rows : cols;
  const Descriptor of_a = line.cut(m, n);
  const Descriptor of_x = is_row_major ? line.cut(cols, 1) : line.cut(1, cols);
  const Descriptor of_y = is_row_major ? line.on_rank_0(1, rows) : line.on_rank_0(rows, 1);
  return [=] {
    const int first = 1;
    const float one = 1;
    const float zero = 0;
    psgemv_(is_row_major ? "T" : "N", &m, &n, &one, a, &first, &first, of_a.data(), x, &first, &first, of_x.data(),
            &first, &zero, y, &first, &first, of_y.data(), &first);
  };
}

Work scalapack_reshard(double* columns, const double* rows, int n) {
  // ScaLAPACK sees the transpose, whose columns are our rows.
  const Descriptor from = BlacsLine(false).cut(n, n);
  const Descriptor to = BlacsLine(true).cut(n, n);
  return [=] { Cpdgemr2d(n, n, rows, 1, 1, from.data(), columns, 1, 1, to.data(), from[1]); };
}

}  // namespace kshard::bench
