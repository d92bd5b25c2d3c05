#pragma once

#include "comm/mesh_state.hpp"

#include <kshard/core/detail/memory.hpp>

#include <vector>

namespace kshard::detail::swarm {

/// The rows of one field: those to send, peer after peer, and the memory where others arrive.
struct Buffer {
  Index row_bytes;
  Memory source;
  Memory target;
};

/// How many rows go to each of some peers and come from each. The peers may include this rank.
class Distributor {
 public:
  /// Collective. `ends` says where each peer's rows end. Each peer of this rank has this rank for a peer.
  Distributor(Mesh mesh, std::vector<int> peers, std::vector<Index> ends);

  Index arrivals() const;

  /// Collective. The arrivals follow each other in the order of the peers, from row `first` of the targets on.
  void deliver(const std::vector<Buffer>& buffers, Index first) const;

 private:
  Mesh mesh_;
  std::vector<int> peers_;
  std::vector<Index> sent_;
  std::vector<Index> received_;
};

}  // namespace kshard::detail::swarm
