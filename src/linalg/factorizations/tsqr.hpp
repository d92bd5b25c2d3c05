#pragma once

#include "comm/transfer.hpp"
#include "linalg/local/submatrix.hpp"

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

/// The QR factorisation of a tall matrix. Each rank factors a block of rows, and the triangles are stacked and factored
/// in pairs up a binary tree, whose root is rank 0. Everything here is collective.
class Tsqr {
 public:
  /// Column `j` of `a` is first multiplied by 2^`exponents[j]`, as is that of `b` below.
  Tsqr(const char* call, const AnyArray& a, const AnyArray& exponents);

  /// Column-major, and meaningful on the root alone.
  Strided r() const { return flipped(r_.cells); }

  /// The transpose of `q^H b`, on the root.
  Scratch adjoint_q_times(const AnyArray& b, const AnyArray& exponents) const;

  /// Sets `target` to `q` times a square matrix, whose transpose the root gives.
  void q_times(const Scratch& square, const AnyArray& target) const;

 private:
  /// A factored pair of triangles, on the rank that took them in. Elsewhere it is empty.
  struct Node {
    int distance;
    Scratch reflectors;
    Memory factors;
  };

  AnyArray in_blocks(const AnyArray& matrix, const AnyArray& exponents) const;
  Scratch pair_for(int distance, Index width) const;
  Transfer stacking(int distance, const Scratch& top, const Scratch& pair) const;

  const char* call_;
  Queue& queue_;
  Index n_;
  int leaves_;
  Sharding sharding_;  // of a transpose, which holds each block column-major
  AnyArray reflectors_;
  Memory factors_;
  std::vector<Node> nodes_;
  Scratch r_;
};

}  // namespace kshard::detail
