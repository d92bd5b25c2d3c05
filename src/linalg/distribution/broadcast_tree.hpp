#pragma once

#include <kshard/layout/detail/schedule.hpp>

#include <algorithm>

namespace kshard::detail {

/// How the replicas along one axis of a grid come by the same dense elements. The first few, counted from the root, get
/// them from the source. In each further stage those that have them pass them to as many more, as in a binomial tree.
class BroadcastTree {
 public:
  /// One that has no stages, and leaves a schedule as it is.
  BroadcastTree() = default;

  BroadcastTree(const Grid& grid, int axis, int root)
      : stride_(grid.stride(axis)), size_(grid.size(axis)), root_(root) {}

  CommSchedule from_source(CommSchedule schedule) const {
    std::vector<Piece>& sends = schedule.sends;
    const auto is_far = [&](const Piece& piece) { return place_of(piece.peer) >= direct; };
    sends.erase(std::remove_if(sends.begin(), sends.end(), is_far), sends.end());
    if (place_of(schedule.rank) >= direct) schedule.receives = schedule.locals = {};
    return schedule;
  }

  /// Each stage, for a rank whose replica has `count` elements.
  std::vector<CommSchedule> stages(int rank, int ranks, Index count) const {
    std::vector<CommSchedule> result;
    const int place = place_of(rank);
    const auto piece_with = [&](int other) {
      const int peer = rank + ((other + root_) % size_ - (place + root_) % size_) * stride_;
      return Piece{peer, 0, false, {count}, {0, {1}}, {0, {1}}};
    };
    for (int served = direct; served < size_; served *= 2) {
      CommSchedule& stage = result.emplace_back();
      stage.rank = rank;
      stage.ranks = ranks;
      if (count == 0 || place >= 2 * served) continue;
      if (place >= served) stage.receives.push_back(piece_with(place - served));
      if (place < served && place + served < size_) stage.sends.push_back(piece_with(place + served));
    }
    return result;
  }

 private:
  /// Only the source's own messages travel while the ranks compute, so it serves a few.
  static constexpr int direct = 4;

  int place_of(int rank) const { return (rank / stride_ % size_ - root_ + size_) % size_; }

  int stride_ = 1;
  int size_ = 1;
  int root_ = 0;
};

}  // namespace kshard::detail
