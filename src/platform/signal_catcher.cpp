#include "core/fail.hpp"
#include "platform/signal_catcher.hpp"

#include <atomic>
#include <csignal>
#include <ctime>
#include <optional>

namespace kshard::detail {
namespace {

constexpr int grace_seconds = 3;

struct SignalState {
  std::atomic<int> caught{0};
  int catchers = 0;
  bool is_heard = false;
  struct sigaction earlier {};
  std::optional<timer_t> timer;  // sends the signal again
  timespec end_of_grace{};
};

SignalState signal_states[NSIG];
static_assert(std::atomic<int>::is_always_lock_free, "a signal handler may not take a lock");

void count_signal(int signal) { ++signal_states[signal].caught; }

/// A handler that gives the signal its default effect, at the end of the grace or at once if that is over.
void delay_signal(int signal) {
  const SignalState& state = signal_states[signal];
  const itimerspec once{{}, state.end_of_grace};
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const bool is_early = std::pair(now.tv_sec, now.tv_nsec) < std::pair(once.it_value.tv_sec, once.it_value.tv_nsec);
  if (is_early && state.timer && timer_settime(*state.timer, TIMER_ABSTIME, &once, nullptr) == 0) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

bool set_handler(int signal, void (*handler)(int), struct sigaction* earlier) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;  // or a write to a file might fail halfway
  return sigaction(signal, &action, earlier) == 0;
}

void start_grace(int signal) {
  SignalState& state = signal_states[signal];
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  if (timer_t timer{}; !state.timer && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) state.timer = timer;
  clock_gettime(CLOCK_MONOTONIC, &state.end_of_grace);
  state.end_of_grace.tv_sec += grace_seconds;
  set_handler(signal, delay_signal, nullptr);
}

}  // namespace

SignalCatcher::SignalCatcher(int signal) : signal_(signal) {
  if (signal <= 0 || signal >= NSIG) fail("StopRequest: signal {} cannot be caught", signal);
  SignalState& state = signal_states[signal];
  count_before_ = state.caught;
  if (state.catchers == 0 && !set_handler(signal, count_signal, &state.earlier)) {
    fail("StopRequest: signal {} cannot be caught", signal);
  }
  if (state.catchers++ == 0) state.is_heard = false;
}

SignalCatcher::~SignalCatcher() {
  SignalState& state = signal_states[signal_];
  if (--state.catchers > 0) return;
  const bool would_kill = state.earlier.sa_handler == SIG_DFL || state.earlier.sa_handler == delay_signal;
  if (would_kill && (state.is_heard || has_caught())) {
    start_grace(signal_);
  } else {
    sigaction(signal_, &state.earlier, nullptr);
  }
  if (has_caught() && !state.is_heard) std::raise(signal_);  // nobody has acted on it
}

void SignalCatcher::mark_heard() const { signal_states[signal_].is_heard = true; }

bool SignalCatcher::has_caught() const { return signal_states[signal_].caught != count_before_; }

}  // namespace kshard::detail
