#include "comm/network.hpp"
#include "core/fail.hpp"
#include "core/job.hpp"

namespace kshard::detail {
namespace {

Team private_team(MPI_Comm parent) {
  if (!mpi_is_running()) fail("Mesh: MPI is not running; use kshard::run, or call MPI_Init first");
  if (parent == MPI_COMM_NULL) fail("Mesh: the communicator is MPI_COMM_NULL");
  int is_inter = 0;
  MPI_Comm_test_inter(parent, &is_inter);
  if (is_inter != 0) fail("Mesh: the communicator is an intercommunicator; merge it first");
  Team team = Team::duplicate(parent);
  MPI_Comm_set_errhandler(team.comm(), MPI_ERRORS_ARE_FATAL);
  return team;
}

Grid agreed_grid(const Team& all, FunctionRef<Grid(int)> make_grid) {
  std::optional<Grid> grid;
  all.agree("Mesh", [&] { grid = make_grid(all.size()); });
  return *grid;
}

Settings agreed_settings(const Team& all, const Grid& grid, const MeshOptions& options) {
  Abilities abilities = own_abilities();
  if (abilities.has_gpu) abilities.mpi_reads_gpu_memory = all.all(abilities.mpi_reads_gpu_memory);
  Settings settings;
  all.agree("Mesh", [&] { settings = resolve(options, abilities); });
  all.expect_same(fmt::format("Mesh({}) with transport {}, messages of {} bytes, KSHARD_CHECK={:d}", to_string(grid),
                              to_string(settings.transport), settings.message_bytes,
                              settings.check_seconds.has_value()));
  return settings;
}

}  // namespace

Network::Network(MPI_Comm parent, FunctionRef<Grid(int)> make_grid, const MeshOptions& options)
    : all_(private_team(parent)),
      grid_(agreed_grid(all_, make_grid)),
      settings_(agreed_settings(all_, grid_, options)),
      for_users_(Team::duplicate(parent)),
      node_(Team::on_node(all_.comm())) {
  for (int axis = 0; axis < static_cast<int>(grid_.axes().size()); ++axis) along({axis});
  if (settings_.transport == Transport::shared_memory) {
    ring_ = Ring::open(all_, node_);
    if (!ring_) settings_.transport = Transport::mpi;
  }
}

const Team& Network::along(const AxisList& axes) {
  const auto found = along_.find(axes);
  if (found != along_.end()) return found->second;
  call_and_wait(MPI_Ibarrier, all_.comm());  // a split blocks, and would not drive the started plans meanwhile
  const int rank = all_.rank();
  return along_.emplace(axes, Team::split(all_.comm(), grid_.with_block(rank, axes, 0), grid_.block_of(rank, axes)))
      .first->second;
}

}  // namespace kshard::detail
