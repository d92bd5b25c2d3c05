#include "comm/mesh_state.hpp"
#include "platform/signal_catcher.hpp"

#include <kshard/comm/stop.hpp>

#include <map>

namespace kshard {

struct StopRequest::State {
  Mesh mesh;
  std::map<int, detail::SignalCatcher> catchers{};
  bool is_made_here = false;
  bool is_agreed = false;
};

StopRequest::StopRequest(Mesh mesh, const std::vector<int>& signals)
    : state_(std::make_unique<State>(State{std::move(mesh)})) {
  for (const int signal : signals) state_->catchers.try_emplace(signal, signal);
}

StopRequest::~StopRequest() = default;

void StopRequest::make() { state_->is_made_here = true; }

bool StopRequest::poll() {
  if (state_->is_agreed) return true;
  constexpr Index no_cause = -1;
  Index cause = state_->is_made_here ? 0 : no_cause;  // or the number of a signal
  for (const auto& [signal, catcher] : state_->catchers) {
    if (catcher.has_caught()) cause = signal;
  }
  const detail::Network& network = detail::network_of(state_->mesh);
  const detail::ProfilingRegion region("StopRequest::poll");
  network.enter("StopRequest::poll");
  cause = network.all().largest(cause);
  if (cause == no_cause) return false;
  for (const auto& [signal, catcher] : state_->catchers) {
    if (signal == cause || catcher.has_caught()) catcher.mark_heard();
  }
  return state_->is_agreed = true;
}

}  // namespace kshard
