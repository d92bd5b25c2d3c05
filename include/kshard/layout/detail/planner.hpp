#pragma once

#include <kshard/layout/detail/index_map.hpp>
#include <kshard/layout/detail/schedule.hpp>
#include <kshard/layout/ghosts.hpp>
#include <kshard/layout/layout.hpp>

#include <vector>

namespace kshard::detail {

/// Whether every rank holds all of the array.
inline bool is_replicated(const Layout& layout) { return layout.replicas() == layout.grid().size(); }

/// How an array is stored: each shard is dense and row-major, with ghosts around it.
struct Storage {
  const Layout& layout;
  Ghosts ghosts;

  /// The global indices of the cells that `rank` stores: those that it owns, and its ghosts.
  Region cells(int rank) const;
};

/// How two meshes over the same processes number them. Empty lists mean that they agree.
struct RankOrder {
  std::vector<int> target_of_source;
  std::vector<int> source_of_target;

  int to_target(int rank) const { return translate(target_of_source, rank); }
  int to_source(int rank) const { return translate(source_of_target, rank); }

 private:
  static int translate(const std::vector<int>& table, int rank) {
    return table.empty() ? rank : table[static_cast<std::size_t>(rank)];
  }
};

// Every planner takes time and memory in proportion to the peers of `rank`. Ranks are those of the source's mesh, and
// replicated data comes from the replica nearest to the receiver.

/// Moves elements to the owned cells of the target, as `map` says.
CommSchedule plan_transfer(const Storage& source, const Storage& target, const IndexMap& map, int rank,
                           const RankOrder& order = {});

/// Moves every element to the same index in the target.
CommSchedule plan_reshard(const Storage& source, const Storage& target, int rank, const RankOrder& order = {});

/// Moves owned cells to the ghosts that lie within `widths` of each shard, as `map` says. Without `corners`, a ghost
/// that is outside its shard on several axes is left out.
CommSchedule plan_ghosts(const Storage& storage, const IndexMap& map, const Ghosts& widths, bool corners, int rank);

}  // namespace kshard::detail
