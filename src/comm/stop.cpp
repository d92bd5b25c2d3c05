#include "comm/mesh_state.hpp"
#include "core/fail.hpp"

#include <kshard/comm/stop.hpp>

#include <atomic>

namespace kshard {
namespace detail {
namespace {

std::atomic<int> signals_caught[NSIG];
static_assert(std::atomic<int>::is_always_lock_free, "a signal handler may not take a lock");

}  // namespace

/// Counts a signal while it lives.
class SignalCatcher {
 public:
  explicit SignalCatcher(int signal) : signal_(signal) {
    struct sigaction action {};
    action.sa_handler = [](int number) { ++signals_caught[number]; };
    action.sa_flags = SA_RESTART;  // or a write to a file might fail halfway
    if (signal > 0 && signal < NSIG) count_before_ = signals_caught[signal];
    if (signal >= NSIG || sigaction(signal, &action, &earlier_) != 0) {
      fail("StopRequest: signal {} cannot be caught", signal);
    }
  }
  SignalCatcher(const SignalCatcher&) = delete;
  SignalCatcher& operator=(const SignalCatcher&) = delete;
  ~SignalCatcher() { sigaction(signal_, &earlier_, nullptr); }

  bool has_caught() const { return signals_caught[signal_] != count_before_; }

  void never_kill() {
    if (earlier_.sa_handler == SIG_DFL) earlier_.sa_handler = SIG_IGN;
  }

 private:
  int signal_;
  int count_before_ = 0;
  struct sigaction earlier_ {};
};

}  // namespace detail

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

StopRequest::~StopRequest() {
  for (auto& [signal, catcher] : state_->catchers) {
    if (state_->is_agreed || catcher.has_caught()) catcher.never_kill();
  }
}

void StopRequest::make() { state_->is_made_here = true; }

bool StopRequest::poll() {
  if (state_->is_agreed) return true;
  for (const auto& [signal, catcher] : state_->catchers) {
    if (catcher.has_caught()) make();
  }
  const detail::Network& network = detail::network_of(state_->mesh);
  network.enter("StopRequest::poll");
  return state_->is_agreed = !network.all().all(!state_->is_made_here);
}

}  // namespace kshard
