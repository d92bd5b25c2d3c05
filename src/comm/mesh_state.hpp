#pragma once

#include "comm/network.hpp"
#include "comm/transfer.hpp"

#include <kshard/comm/mesh.hpp>
#include <kshard/core/detail/profiling.hpp>
#include <kshard/layout/detail/planner.hpp>

namespace kshard::detail {

/// The schedules that one-shot calls have used most recently. A miss never communicates, so ranks need not agree on
/// what is here.
class ScheduleCache {
 public:
  static constexpr std::size_t capacity = 64;

  Transfer get(std::string_view key, FunctionRef<Transfer()> make);

  std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Transfer transfer;
    Index last_use;
  };

  std::map<std::string, Entry, std::less<>> entries_;
  Index uses_ = 0;
};

/// It holds no Views, so a mesh may outlive Kokkos.
struct MeshState {
  Index id;  ///< No other mesh of the process has had it.
  std::shared_ptr<Network> network;
  ScheduleCache schedules;
  std::vector<int> periods = {};  ///< Those of a Cartesian communicator. Without any, every axis is periodic.
};

inline Network& network_of(const Mesh& mesh) { return *mesh.state().network; }

bool have_one_context(const Mesh& a, const Mesh& b);

/// For a call whose kernels would read arrays of both meshes, in the order of only one.
void expect_one_context(std::string_view call, const Mesh& a, const Mesh& b);

/// Whether two meshes hold the same processes, and whether in the same order.
enum class Congruence { same_order, other_order, other_processes };

Congruence congruence(const Mesh& a, const Mesh& b);

/// Both throw unless the meshes hold the same processes. Neither is collective.
Congruence expect_same_processes(const Mesh& source, const Mesh& target);
RankOrder rank_order(const Mesh& source, const Mesh& target);

}  // namespace kshard::detail
