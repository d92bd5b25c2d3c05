#include "core/context.hpp"
#include "core/event.hpp"
#include "core/late_work.hpp"

namespace kshard::detail {

Event Event::timed() {
  Event event;
  event.handle_ = device::make_event(true);
  return event;
}

void Event::record(Queue& queue) {
  context_ = &queue.context();
  if (on_gpu && !handle_) handle_ = device::make_event(false);
  if (handle_) submit(queue, [handle = handle_, &queue] { device::record(handle, queue.instance()); });
  if (queue.late_work() == nullptr) return;
  late_work_ = queue.late_work_;
  tasks_before_ = late_work_->added();
  polls_ = 0;
}

bool Event::is_reached() const {
  if (!late_work_) return !on_gpu || context_ == nullptr || device::is_reached(handle_);
  constexpr int polls_before_running = 3;
  if (late_work_->finished() < tasks_before_ && ++polls_ > polls_before_running) late_work_->run_until(tasks_before_);
  return late_work_->finished() >= tasks_before_;
}

void Event::wait(WaitFor reason) const {
  if (context_ == nullptr) return;
  context_->count_wait(reason);
  device::wait(handle_);
  if (late_work_) late_work_->run_until(tasks_before_);
}

double Event::seconds_since(const Event& earlier) const {
  device::wait(handle_);
  if (late_work_) late_work_->run_until(tasks_before_);
  return device::seconds_between(earlier.handle_, handle_);
}

void Event::hold_back(Queue& queue) const {
  if (context_ == nullptr) return;
  device::hold_back(queue.instance(), handle_);
  if (!late_work_ || late_work_.get() == queue.late_work() || late_work_->finished() >= tasks_before_) return;
  submit(queue, [work = late_work_, count = tasks_before_] { work->run_until(count); });
}

}  // namespace kshard::detail
