#include "core/event.hpp"
#include "core/fail.hpp"

#include <kshard/core/stopwatch.hpp>

#include <list>

namespace kshard {

struct Stopwatch::State {
  struct Stretch {
    detail::Event start = detail::Event::timed();
    detail::Event stop = detail::Event::timed();
  };

  std::shared_ptr<detail::Queue> queue;
  std::list<Stretch> stopped;  // and not yet counted, the oldest first
  std::list<Stretch> spare;    // the first is the one that is running
  bool is_running = false;
  double seconds = 0;

  void count_oldest() {
    seconds += stopped.front().stop.seconds_since(stopped.front().start);
    spare.splice(spare.end(), stopped, stopped.begin());
  }
};

Stopwatch::Stopwatch() = default;

Stopwatch::Stopwatch(const ExecutionSpace& instance) : state_(std::make_unique<State>()) {
  state_->queue = detail::queue_on(instance);
}

Stopwatch::Stopwatch(Stopwatch&& other) noexcept = default;
Stopwatch& Stopwatch::operator=(Stopwatch&& other) noexcept = default;
Stopwatch::~Stopwatch() = default;

void Stopwatch::start() {
  if (!state_) *this = Stopwatch(ExecutionSpace());
  while (!state_->stopped.empty() && state_->stopped.front().stop.is_reached()) state_->count_oldest();
  if (state_->spare.empty()) state_->spare.emplace_back();
  state_->spare.front().start.record(*state_->queue);
  state_->is_running = true;
}

void Stopwatch::stop() {
  if (!state_ || !state_->is_running) detail::fail(ErrorCode::invalid_state, "Stopwatch: stop must follow start");
  state_->spare.front().stop.record(*state_->queue);
  state_->stopped.splice(state_->stopped.end(), state_->spare, state_->spare.begin());
  state_->is_running = false;
}

double Stopwatch::seconds() const {
  if (!state_) return 0;
  while (!state_->stopped.empty()) state_->count_oldest();
  return state_->seconds;
}

}  // namespace kshard
