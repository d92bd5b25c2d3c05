#pragma once

#include <kshard/layout/cost.hpp>
#include <kshard/layout/dims.hpp>
#include <kshard/layout/grid.hpp>

#include <vector>

namespace kshard::detail {

/// Where a piece lies in a shard's storage, in elements.
struct PieceSide {
  Index offset = 0;
  Dims strides;
};

/// A box of elements that moves between this rank and one peer.
struct Piece {
  int peer = 0;
  int field = 0;  ///< Which array, when a schedule moves several.
  bool negate = false;
  Dims extents;
  PieceSide source;
  PieceSide target;
};

/// One rank's part in a movement of data.
///
/// Both ends list the pieces that pass between them in the same order. Peers are in order of their distance around the
/// ring of ranks, forwards for sends and backwards for receives, which spreads the load and lets a bounded window of
/// messages advance without deadlock.
struct CommSchedule {
  int rank = 0;
  int ranks = 1;
  std::vector<Piece> sends;
  std::vector<Piece> receives;
  std::vector<Piece> locals;
  std::vector<Piece> clears;  ///< Their targets are set to zero once all else is done.

  /// Puts the peers in order, and keeps the order of each peer's pieces.
  void sort();

  /// Adds the pieces of `other`, as those of array number `field`.
  void append(const CommSchedule& other, int field);

  /// The schedule that carries every element back to where it came from.
  CommSchedule reversed() const;

  /// Everything but the workspace, given the size of an element of each array.
  Cost cost(const std::vector<Index>& element_bytes) const;
};

}  // namespace kshard::detail
