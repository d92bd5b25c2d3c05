#include "comm/mesh_state.hpp"
#include "comm/transfer.hpp"

namespace kshard::detail {

class Transfer::State {
 public:
  Exchange& get() {
    if (!exchange) {
      std::vector<ElementType> types;
      for (const Field& field : fields) types.push_back(field.type);
      exchange = std::make_shared<Exchange>(network, plan, types, route);
    }
    return *exchange;
  }

  std::shared_ptr<Network> network;
  Route route;
  Plan plan{};
  std::vector<Field> fields{};
  std::shared_ptr<Exchange> exchange{};
  std::byte* lent = nullptr;
  Queue* after = nullptr;
  bool all_at_once = false;
};

Transfer::Transfer(const Mesh& mesh, const Plan& plan, const std::vector<ElementType>& types, Route route)
    : state_(std::make_shared<State>(State{mesh.state().network, route})) {
  state_->exchange = std::make_shared<Exchange>(state_->network, plan, types, route);
}

Transfer Transfer::of(const Mesh& mesh, Plan plan, std::vector<Field> fields, Route route) {
  Transfer made;
  made.state_ = std::make_shared<State>(State{mesh.state().network, route, std::move(plan), std::move(fields)});
  return made;
}

Transfer Transfer::reversed() const {
  Transfer made;
  made.state_ = std::make_shared<State>(
      State{state_->network, {state_->route.target, state_->route.source}, state_->plan.reversed(), state_->fields});
  for (Field& field : made.state_->fields) std::swap(field.source, field.target);
  return made;
}

Transfer Transfer::adding_back() const {
  Transfer made = reversed();
  made.state_->route.adds = true;
  return made;
}

void Transfer::bind(int field, Memory source, Memory target) const {
  state_->get().bind(field, std::move(source), std::move(target));
}
void Transfer::prepare(bool all_at_once) const { state_->get().prepare(all_at_once); }
void Transfer::lend(Space space, std::byte* buffer) const {
  if (space == message_space(*state_->network, Space::device)) state_->lent = buffer;
}
Index Transfer::workspace_bytes(Space space, bool all_at_once) const {
  return space == message_space(*state_->network, Space::device) ? cost(all_at_once).workspace_bytes : 0;
}
Cost Transfer::cost(bool all_at_once) const { return state_->get().cost(all_at_once); }
bool Transfer::divert_to(Sink sink) const { return state_->get().divert_to(std::move(sink)); }

void Transfer::start(const StartOptions& options) const {
  Exchange& exchange = state_->get();
  int number = 0;
  for (const Field& field : state_->fields) exchange.bind(number++, field.source, field.target);
  if (std::byte* const lent = std::exchange(state_->lent, nullptr))
    exchange.lend_buffers(lent, lent + exchange.workspace_bytes(Payload::Role::send, options.all_at_once));
  state_->after = options.after;
  state_->all_at_once = options.all_at_once;
  if (options.after != nullptr) state_->network->context().queue().wait_for(*options.after);
  exchange.start(options.all_at_once, options.max_workspace);
}

void Transfer::wait_until_posted() const {}
void Transfer::copy_own_part() const { state_->get().copy_own_part(); }
bool Transfer::progress() const { return !state_ || state_->get().progress(); }

void Transfer::wait_for_arrival() const {
  if (!state_) return;
  wait_until([&] { return !is_running() || (state_->all_at_once && state_->get().has_arrived()); });
  if (state_->after != nullptr) state_->after->wait_for(state_->network->context().queue());
}

bool Transfer::finish(double seconds) const {
  if (state_ && !state_->get().finish(seconds)) return false;
  wait_for_arrival();
  return true;
}

bool Transfer::is_running() const { return state_ && state_->exchange && state_->exchange->is_running(); }
bool Transfer::reads_source() const { return is_running() && state_->exchange->reads_source(); }

}  // namespace kshard::detail
