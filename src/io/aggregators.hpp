#pragma once

#include "comm/network.hpp"

namespace kshard::detail {

/// The ranks that touch the file in parallel mode: at most `limit`, and `wanted` or for `automatic` one on each node. A
/// node has a second only if all have one. If there is just one, it is `root`. Collective.
std::vector<int> choose_aggregators(const Network& network, int wanted, Index limit, int root);

}  // namespace kshard::detail
