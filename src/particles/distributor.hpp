#pragma once

#include "comm/transfer.hpp"

namespace kshard::detail::swarm {

/// Sends rows to some peers, which may include this rank. Those to send lie peer after peer, as do those that arrive.
class Distributor {
 public:
  /// Collective. `ends` says where each peer's rows end, and the arrivals begin at row `first`. Each peer of this rank
  /// has this rank for a peer.
  Distributor(Mesh mesh, const std::vector<int>& peers, const std::vector<Index>& ends, Index first);

  Index arrivals() const { return arrivals_; }

  /// Collective. An element of a field is one row.
  void deliver(std::vector<Field> fields) const;

 private:
  Mesh mesh_;
  CommSchedule rows_;
  Index arrivals_ = 0;
};

}  // namespace kshard::detail::swarm
