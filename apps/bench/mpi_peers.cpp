#include "bench/peers.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

namespace kshard::bench {
namespace {

class Alltoallw {
 public:
  explicit Alltoallw(int n) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int side = n / ranks;
    const int block[] = {side, side};
    const int shapes[2][2] = {{side, n}, {n, side}};
    for (int peer = 0; peer < ranks; ++peer) {
      const int starts[2][2] = {{0, peer * side}, {peer * side, 0}};
      for (int end = 0; end < 2; ++end) {
        MPI_Type_create_subarray(2, shapes[end], block, starts[end], MPI_ORDER_C, MPI_DOUBLE,
                                 &types_[end].emplace_back());
        MPI_Type_commit(&types_[end].back());
      }
    }
    ones_.assign(types_[0].size(), 1);
    zeros_.assign(types_[0].size(), 0);
  }

  Alltoallw(const Alltoallw&) = delete;
  Alltoallw& operator=(const Alltoallw&) = delete;

  ~Alltoallw() {
    for (auto& types : types_) {
      for (MPI_Datatype& type : types) MPI_Type_free(&type);
    }
  }

  void run(double* columns, const double* rows) const {
    MPI_Alltoallw(rows, ones_.data(), zeros_.data(), types_[0].data(), columns, ones_.data(), zeros_.data(),
                  types_[1].data(), MPI_COMM_WORLD);
  }

 private:
  std::vector<MPI_Datatype> types_[2];
  std::vector<int> ones_;
  std::vector<int> zeros_;
};

class HandWrittenHalo {
 public:
  explicit HandWrittenHalo(const HaloProblem& problem) : shard_(problem.shard), width_(problem.width) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    const int rows = problem.grid[0];
    const int cols = problem.grid[1];
    owned_ = {problem.n / rows, problem.n / cols, problem.n};
    for (std::size_t side = 0; side < 2; ++side) {
      const int step = side == 0 ? -1 : 1;
      neighbors_[0][side] = (rank_ / cols + step + rows) % rows * cols + rank_ % cols;
      neighbors_[1][side] = rank_ / cols * cols + (rank_ % cols + step + cols) % cols;
      neighbors_[2][side] = rank_;
    }
  }

  void operator()() {
    for (std::size_t axis = 3; axis-- > 0;) neighbors_[axis][0] == rank_ ? wrap(axis) : exchange(axis);
  }

 private:
  using Triple = std::array<long, 3>;

  /// Calls `f(cell, length)` for the rows of the layer that begins at `start` on an axis. Later axes have their ghosts.
  template <class F>
  void for_rows(std::size_t axis, long start, const F& f) const {
    Triple lo{};
    Triple hi{};
    for (std::size_t d = 0; d < 3; ++d) {
      lo[d] = d == axis ? start : d < axis ? width_ : 0;
      hi[d] = lo[d] + (d == axis ? width_ : d < axis ? owned_[d] : padded(d));
    }
    for (long i = lo[0]; i < hi[0]; ++i) {
      for (long j = lo[1]; j < hi[1]; ++j) f(shard_ + (i * padded(1) + j) * padded(2) + lo[2], hi[2] - lo[2]);
    }
  }

  long padded(std::size_t axis) const { return owned_[axis] + 2 * width_; }

  void wrap(std::size_t axis) const {
    const long stride = axis == 2 ? 1 : axis == 1 ? padded(2) : padded(1) * padded(2);
    const long period = owned_[axis] * stride;
    const long depth = width_ * stride;
    for_rows(axis, 0, [&](double* row, long length) {
      for (long k = 0; k < length; ++k) row[k] = row[k + period];
      for (long k = 0; k < length; ++k) row[k + depth + period] = row[k + depth];
    });
  }

  void exchange(std::size_t axis) {
    const long count = width_ * padded(2) * (axis == 0 ? padded(1) : owned_[0]);
    if (buffer_.size() < static_cast<std::size_t>(4 * count)) buffer_.resize(static_cast<std::size_t>(4 * count));
    MPI_Request requests[4];
    for (int side = 0; side < 2; ++side) {
      const int neighbor = neighbors_[axis][static_cast<std::size_t>(side)];
      MPI_Irecv(buffer_.data() + (2 + side) * count, static_cast<int>(count), MPI_DOUBLE, neighbor, 1 - side,
                MPI_COMM_WORLD, &requests[2 + side]);
      double* packed = buffer_.data() + side * count;
      for_rows(axis, side == 0 ? width_ : owned_[axis],
               [&](const double* row, long length) { packed = std::copy_n(row, length, packed); });
      MPI_Isend(packed - count, static_cast<int>(count), MPI_DOUBLE, neighbor, side, MPI_COMM_WORLD, &requests[side]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    const double* packed = buffer_.data() + 2 * count;
    for (const long start : {0L, owned_[axis] + width_}) {
      for_rows(axis, start, [&](double* row, long length) {
        std::copy_n(packed, length, row);
        packed += length;
      });
    }
  }

  double* shard_;
  long width_;
  int rank_ = 0;
  Triple owned_{};
  std::array<std::array<int, 2>, 3> neighbors_{};
  std::vector<double> buffer_;
};

}  // namespace

Work alltoallw_reshard(double* columns, const double* rows, int n) {
  return [columns, rows, plan = std::make_shared<Alltoallw>(n)] { plan->run(columns, rows); };
}

Work hand_written_halo(const HaloProblem& problem) {
  return [halo = std::make_shared<HandWrittenHalo>(problem)] { (*halo)(); };
}

}  // namespace kshard::bench
