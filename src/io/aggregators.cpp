#include "io/aggregators.hpp"

#include <kshard/layout/cuts.hpp>

#include <algorithm>

namespace kshard::detail {

std::vector<int> choose_aggregators(const Network& network, int wanted, Index limit, int root) {
  const Communicator& all = network.all();
  const Communicator& node = network.node();
  const int is_first = node.rank() == 0 ? 1 : 0;
  int nodes = 0;
  call_and_wait(MPI_Iallreduce, &is_first, &nodes, 1, MPI_INT, MPI_SUM, all.comm());
  const Index most = Index{nodes} * all.largest(node.size());
  const auto count = static_cast<int>(std::min<Index>({limit, wanted == automatic ? nodes : wanted, most}));
  if (count <= 1) return {root};

  int node_number = 0;
  call_and_wait(MPI_Iscan, &is_first, &node_number, 1, MPI_INT, MPI_SUM, all.comm());
  call_and_wait(MPI_Ibcast, &node_number, 1, MPI_INT, 0, node.comm());
  const Cuts places = Cuts::even(count, nodes);
  const Index first = places.begin(node_number - 1);
  const Index here = std::min<Index>(places.end(node_number - 1) - first, node.size());

  std::vector<int> ranks(static_cast<std::size_t>(count), -1);
  for (Index i = 0; i < here; ++i) {
    if (i * node.size() / here == node.rank()) ranks[static_cast<std::size_t>(first + i)] = all.rank();
  }
  call_and_wait(MPI_Iallreduce, MPI_IN_PLACE, ranks.data(), count, MPI_INT, MPI_MAX, all.comm());
  ranks.erase(std::remove(ranks.begin(), ranks.end(), -1), ranks.end());
  return ranks;
}

}  // namespace kshard::detail
