#pragma once

#include <kshard/layout/detail/planner.hpp>

#include <algorithm>

namespace kshard::detail {

/// Decides which replica of the source sends a piece to which replicas of the target.
class Routing {
 public:
  Routing(const Layout& source, const Layout& target, const RankOrder& order)
      : source_(source), target_(target), order_(order), spread_(target.replica_axes()) {
    // Along an axis that replicates the source too, the only receiver is at the sender's own coordinate, and skipping
    // the search keeps the time in step with the peers.
    if (!order.target_of_source.empty() || source.grid() != target.grid()) return;
    for (const int shared : source.replica_axes()) {
      spread_.erase(std::remove(spread_.begin(), spread_.end(), shared), spread_.end());
    }
  }

  /// `holder` is one rank of the target that holds the piece.
  void add_sends(CommSchedule& schedule, Piece piece, int holder) const {
    const Grid& grid = target_.grid();
    for (int replica = 0; replica < grid.block_count(spread_); ++replica) {
      piece.peer = order_.to_source(grid.with_block(holder, spread_, replica));
      if (piece.peer != schedule.rank && source_.replica(piece.peer) == source_.replica(schedule.rank)) {
        schedule.sends.push_back(piece);
      }
    }
  }

  /// `holder` is the rank of the source that holds the piece in this rank's own replica.
  static void add_receive(CommSchedule& schedule, Piece piece, int holder) {
    piece.peer = holder;
    (holder == schedule.rank ? schedule.locals : schedule.receives).push_back(piece);
  }

 private:
  const Layout& source_;
  const Layout& target_;
  const RankOrder& order_;
  AxisList spread_;  // along which to look for the receivers of a block
};

}  // namespace kshard::detail
