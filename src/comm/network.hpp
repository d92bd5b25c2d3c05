#pragma once

#include "comm/ring.hpp"
#include "comm/settings.hpp"
#include "comm/team.hpp"

#include <kshard/layout/grid.hpp>

#include <map>

namespace kshard::detail {

/// The ranks of a mesh, and the means by which they talk.
class Network {
 public:
  /// Collective. `make_grid` gets the number of ranks. Throws on every rank if it does on one, or the ranks differ.
  Network(MPI_Comm parent, FunctionRef<Grid(int)> make_grid, const MeshOptions& options);

  const Grid& grid() const { return grid_; }
  const Settings& settings() const { return settings_; }

  /// All ranks, for kshard's messages alone.
  const Team& all() const { return all_; }
  const Team& node() const { return node_; }
  const Team& for_users() const { return for_users_; }

  /// The ranks that differ from this one only along `axes`, in order of block. Only collectives may use it. The first
  /// call for a list of several axes is collective over all ranks; nothing is ever evicted, so all agree on which it
  /// is.
  const Team& along(const AxisList& axes);

  /// Null unless the transport is `shared_memory`.
  Ring* ring() const { return ring_.get(); }

  /// Whether kernels do the packing, rather than loops on the host.
  bool packs_with_kernels() const {
    return settings_.transport == Transport::staged || settings_.transport == Transport::gpu_aware;
  }

  /// The tag of the next plan to start. Ranks start plans in the same order.
  int next_tag() { return tag_ = (tag_ + 1) % 32768; }

  bool is_checking() const { return settings_.check_seconds.has_value(); }

  /// Begins a collective call. With KSHARD_CHECK, throws unless `describe()` gives the same on every rank.
  template <class Describe>
  void check(const Describe& describe) const {
    if (settings_.check_seconds) all_.expect_same(describe(), *settings_.check_seconds);
  }

  Index bytes_sent = 0;
  Index bytes_received = 0;
  int plans_to_drive = 0;  ///< Started plans that MPI could not finish by itself.

 private:
  Team all_;
  Grid grid_;
  Settings settings_;
  Team for_users_;
  Team node_;
  std::map<AxisList, Team> along_;
  std::unique_ptr<Ring> ring_;
  int tag_ = 0;
};

}  // namespace kshard::detail
