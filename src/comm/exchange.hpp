#pragma once

#include "comm/message_window.hpp"
#include "comm/network.hpp"
#include "comm/ring_flow.hpp"
#include "comm/transfer.hpp"
#include "core/protection.hpp"

#include <functional>
#include <limits>
#include <optional>

namespace kshard::detail {

/// Where the buffers of MPI's messages lie, for arrays in a space.
Space message_space(const Network& network, Space of_arrays);

/// Carries out a plan, any number of times. Making one does not communicate.
class Exchange final : public Operation, public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(std::shared_ptr<Network> network, const Plan& plan, const std::vector<ElementType>& types, Route route);

  /// Gives the memory of array number `field` for the next run, which keeps it alive until it is done.
  void bind(int field, Memory source, Memory target);

  /// After these two, the next run allocates nothing. The buffers are in `message_space`, and of `workspace_bytes`.
  void prepare(bool all_at_once);
  void lend_buffers(std::byte* for_sends, std::byte* for_receives);

  /// If all that the target gets is one span through the ring, hands that to `sink` instead, and returns true. It is
  /// for runs that are not `all_at_once`.
  bool divert_to(Sink sink);

  /// Collective, and waits for nobody. With `all_at_once` it packs and posts everything, so that MPI needs no further
  /// calls to deliver it; the workspace is then as large as the messages. Failure aborts the job.
  ///
  /// A rank that would need more than `max_workspace` for that goes on in bounded steps, whatever its peers do.
  void start(bool all_at_once = false, Index max_workspace = std::numeric_limits<Index>::max());

  /// Waits for this plan, and until no other plan of the mesh needs this rank to call again. Returns false if nothing
  /// moves for `seconds`.
  bool finish(double seconds = no_time_limit);

  /// Moves all started plans along without waiting, and says whether this one is done.
  bool progress() const;

  /// After `start`: completes what this rank sends to itself.
  void copy_own_part();

  void run() {
    start();
    finish();
  }

  /// After `start(true)`: whether the target is complete. Sends may still be under way.
  bool has_arrived() const { return !is_running_ || (!collective_ && clears_.empty() && receives_.window.is_done()); }

  /// Whether the source must still stay as it is.
  bool reads_source() const;

  Cost cost(bool all_at_once = false) const;
  Index workspace_bytes(Payload::Role role, bool all_at_once) const;

  bool advance() override;
  bool is_running() const override { return is_running_; }
  void abandon() override;

 private:
  /// The payloads in one direction, and the ways that they take.
  struct Side {
    Side(Network& network, std::vector<Payload> all_payloads, Payload::Role role, Space space, bool adds);

    const std::vector<const Payload*>& by_mpi(bool all_at_once) const { return all_at_once ? all : off_ring; }
    bool are_flows_done() const { return std::all_of(flows.begin(), flows.end(), std::mem_fn(&RingFlow::is_done)); }

    std::vector<Payload> payloads;
    std::vector<const Payload*> all;
    std::vector<const Payload*> off_ring;
    std::vector<RingFlow> flows;
    MessageWindow window;
  };

  /// The arguments of MPI's all-gather.
  struct Collective {
    AxisList axes;
    std::vector<int> counts;
    std::vector<int> offsets;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void choose_collective(const Plan& plan);
  bool advance_messages();
  bool copy_locals(Index bytes);
  bool needs_driving() const;
  void end();

  std::shared_ptr<Network> network_;
  Route route_;
  std::vector<Field> fields_;
  Cost cost_;
  Packer packer_;
  Side sends_;
  Side receives_;
  std::vector<Payload> locals_;  // at most one of each
  std::vector<Payload> clears_;
  std::optional<Collective> collective_;

  std::optional<DeviceAccess> access_;
  Index locals_copied_ = 0;
  int tag_ = 0;
  bool is_running_ = false;
  bool is_driven_ = false;
};

}  // namespace kshard::detail
