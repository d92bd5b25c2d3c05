#include "comm/exchange.hpp"
#include "core/strided.hpp"

#include <kshard/core/detail/launch.hpp>

namespace kshard::detail {
namespace {

constexpr Index everything = std::numeric_limits<Index>::max();

/// The rank's own part is copied in steps between those of the messages, so that it fills the time spent waiting.
constexpr Index local_step_bytes = Index{128} << 10;

std::vector<Field> unbound_fields(const std::vector<ElementType>& types) {
  std::vector<Field> fields;
  fields.reserve(types.size());
  for (const ElementType& type : types) fields.push_back({type, {}, {}});
  return fields;
}

Cost traffic_of(const Plan& plan, const std::vector<ElementType>& types) {
  std::vector<Index> bytes;
  bytes.reserve(types.size());
  for (const ElementType& type : types) bytes.push_back(type.bytes);
  return plan.cost(bytes);
}

bool uses_kernels(const Network& network, Space space) {
  return space == Space::device && network.packs_with_kernels();
}

MessageWindow::Options window_options(const Network& network, Payload::Role role, Space space, bool adds) {
  const Space buffer = message_space(network, space);
  const bool works_in_place = buffer != Space::pinned && !(adds && role == Payload::Role::receive);
  return {role, buffer, network.settings().message_bytes, works_in_place};
}

Action arrival_action(const Route& route, const Cost& cost) {
  if (route.adds) return Action::add;
  return route.is_part_of_large ? Action::stream : copy_action(cost.bytes_in + cost.bytes_local);
}

}  // namespace

Space message_space(const Network& network, Space of_arrays) {
  if (!uses_kernels(network, of_arrays)) return Space::host;
  return network.settings().transport == Transport::staged ? Space::pinned : Space::device;
}

Exchange::Side::Side(Network& network, std::vector<Payload> all_payloads, Payload::Role role, Space space, bool adds)
    : payloads(std::move(all_payloads)), window(window_options(network, role, space, adds)) {
  // The ring delivers in no fixed order among peers, so adds keep off it.
  Ring* const ring = adds ? nullptr : network.ring();
  for (const Payload& payload : payloads) {
    all.push_back(&payload);
    Pipe* const pipe = ring == nullptr               ? nullptr
                       : role == Payload::Role::send ? ring->to(payload.peer)
                                                     : ring->from(payload.peer);
    if (pipe == nullptr) {
      off_ring.push_back(&payload);
    } else {
      flows.emplace_back(payload, role, *pipe, std::min(ring->slot_bytes(), network.settings().message_bytes));
    }
  }
}

Exchange::Exchange(std::shared_ptr<Network> network, const Plan& plan, const std::vector<ElementType>& types,
                   Route route)
    : network_(std::move(network)),
      route_(route),
      fields_(unbound_fields(types)),
      cost_(traffic_of(plan, types)),
      packer_(network_->context().queue(), fields_, uses_kernels(*network_, route.source),
              uses_kernels(*network_, route.target), arrival_action(route, cost_)),
      sends_(*network_, make_payloads(plan.sends, fields_, Payload::Role::send), Payload::Role::send, route.source,
             route.adds),
      receives_(*network_, make_payloads(plan.receives, fields_, Payload::Role::receive), Payload::Role::receive,
                route.target, route.adds),
      locals_(make_payloads(plan.locals, fields_, Payload::Role::local)),
      clears_(make_payloads(plan.clears, fields_, Payload::Role::local)) {
  choose_collective(plan);
}

void Exchange::choose_collective(const Plan& plan) {
  // MPI counts in `int`, and not every GPU-aware MPI has nonblocking collectives for device memory.
  const Index bytes = fields_.front().type.bytes;
  if (!plan.all_gather || route_.adds || uses_kernels(*network_, route_.target) ||
      plan.all_gather->max_elements > std::numeric_limits<int>::max() / bytes) {
    return;
  }
  const std::vector<Index>& bounds = plan.all_gather->bounds;
  collective_ = Collective{plan.all_gather->axes, {}, {}};
  for (std::size_t member = 0; member + 1 < bounds.size(); ++member) {
    collective_->counts.push_back(static_cast<int>((bounds[member + 1] - bounds[member]) * bytes));
    collective_->offsets.push_back(static_cast<int>(bounds[member] * bytes));
  }
  for (Side* side : {&sends_, &receives_}) {
    side->all.clear();
    side->off_ring.clear();
    side->flows.clear();
    side->payloads.clear();
  }
}

void Exchange::bind(int field, Memory source, Memory target) {
  fields_[static_cast<std::size_t>(field)].source = std::move(source);
  fields_[static_cast<std::size_t>(field)].target = std::move(target);
}

void Exchange::prepare(bool all_at_once) {
  for (Side* side : {&sends_, &receives_}) side->window.prepare(side->by_mpi(all_at_once), all_at_once);
}

void Exchange::lend_buffers(std::byte* for_sends, std::byte* for_receives) {
  sends_.window.lend(for_sends);
  receives_.window.lend(for_receives);
}

bool Exchange::divert_to(Sink sink) {
  const bool is_one_span =
      locals_.empty() && receives_.payloads.size() == 1 && receives_.payloads.front().is_contiguous();
  if (!is_one_span || receives_.flows.empty()) return false;
  receives_.flows.front().divert_to(std::move(sink));
  return true;
}

Index Exchange::workspace_bytes(Payload::Role role, bool all_at_once) const {
  const Side& side = role == Payload::Role::send ? sends_ : receives_;
  return side.window.workspace_bytes(side.by_mpi(all_at_once), all_at_once);
}

Cost Exchange::cost(bool all_at_once) const {
  Cost cost = cost_;
  cost.workspace_bytes =
      workspace_bytes(Payload::Role::send, all_at_once) + workspace_bytes(Payload::Role::receive, all_at_once);
  return cost;
}

bool Exchange::reads_source() const {
  const bool has_locals = !locals_.empty() && locals_copied_ < locals_.front().bytes();
  return is_running_ && (has_locals || !sends_.window.is_done() || !sends_.are_flows_done());
}

void Exchange::start(bool all_at_once, Index max_workspace) {
  const Communicator* const members = collective_ ? &network_->along(collective_->axes) : nullptr;
  tag_ = network_->next_tag();
  is_running_ = is_driven_ = true;
  ++network_->plans_to_drive;
  network_->bytes_sent += cost_.bytes_out;
  network_->bytes_received += cost_.bytes_in;
  locals_copied_ = 0;
  if (network_->settings().transport != Transport::staged) access_.emplace();

  for (Side* side : {&sends_, &receives_}) {
    const bool fits = all_at_once && side->window.workspace_bytes(side->all, true) <= max_workspace;
    side->window.open(side->by_mpi(all_at_once), fits);
    if (all_at_once) continue;
    for (RingFlow& flow : side->flows) flow.open(network_->log().traffic());
  }
  advance_messages();
  const bool is_alone = sends_.all.empty() && receives_.all.empty();
  if (all_at_once || is_alone || route_.adds || network_->packs_with_kernels()) copy_locals(everything);
  if (members != nullptr) {
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, fields_.front().target.data(), collective_->counts.data(),
                    collective_->offsets.data(), MPI_BYTE, members->comm(), &collective_->request);
  }
  keep_advancing(shared_from_this());
}

bool Exchange::advance_messages() {
  bool moved = receives_.window.retire(packer_);
  moved = sends_.window.retire(packer_) || moved;
  const bool has_sends = sends_.window.admit(packer_);
  const bool has_receives = receives_.window.admit(packer_);
  packer_.flush();
  if (!has_sends && !has_receives) return moved;
  unconverted_queue().synchronize(
      WaitFor::other);  // kernels may still be filling the buffers to send, or reading those to receive into
  receives_.window.post(network_->all().comm(), tag_);
  sends_.window.post(network_->all().comm(), tag_);
  return true;
}

bool Exchange::copy_locals(Index bytes) {
  if (locals_.empty() || locals_copied_ == locals_.front().bytes()) return false;
  const Payload& payload = locals_.front();
  const Index end = locals_copied_ + std::min(bytes, payload.bytes() - locals_copied_);
  if (uses_kernels(*network_, route_.source) == uses_kernels(*network_, route_.target)) {
    packer_.copy_local(payload, locals_copied_, end);
    packer_.flush();
  } else {
    payload.for_each_block(locals_copied_, end, [&](const Payload::Part& part, const Block& block) {
      copy_across(unconverted_queue(), block, {fields_[part.field].source.data(), fields_[part.field].target.data()},
                  route_.target);
    });
  }
  locals_copied_ = end;
  return true;
}

bool Exchange::needs_driving() const {
  const auto is_posted = [](const Side& side) { return side.window.is_all_posted() && side.are_flows_done(); };
  return !is_posted(sends_) || !is_posted(receives_);
}

bool Exchange::advance() {
  if (!is_running_) return false;
  bool moved = advance_messages();
  for (Side* side : {&sends_, &receives_}) {
    for (RingFlow& flow : side->flows) moved = flow.advance(packer_) || moved;
  }
  const bool has_copied = copy_locals(local_step_bytes * unconverted_queue().tuning().host_threads);
  if (is_driven_ && !needs_driving()) {
    is_driven_ = false;
    --network_->plans_to_drive;
  }
  int has_gathered = 1;
  if (collective_) MPI_Test(&collective_->request, &has_gathered, MPI_STATUS_IGNORE);
  if (!is_driven_ && !has_copied && has_gathered != 0 && sends_.window.is_done() && receives_.window.is_done()) end();
  return moved || has_copied || !is_running_;
}

void Exchange::end() {
  for (const Payload& payload : clears_) packer_.clear(payload);
  packer_.flush();
  sends_.window.close();
  receives_.window.close();
  for (Field& field : fields_) field.source = field.target = {};
  access_.reset();
  is_running_ = false;
}

void Exchange::abandon() {
  receives_.window.cancel();
  if (std::exchange(is_driven_, false)) --network_->plans_to_drive;
  access_.reset();
  is_running_ = false;
}

bool Exchange::progress() const {
  // Bounded, so that a fast peer cannot keep this rank from its own work.
  for (int step = 0; step < 16 && advance_all(); ++step) {
  }
  return !is_running_;
}

void Exchange::copy_own_part() { copy_locals(everything); }

bool Exchange::finish(double seconds) {
  network_->all().group().throw_if_stopped();
  // After this the caller may block in its own MPI call, while another rank waits for a plan that was started with
  // this.
  return wait_until([&] { return !is_running_ && network_->plans_to_drive == 0; }, seconds);
}

}  // namespace kshard::detail
