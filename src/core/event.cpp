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
  if (handle_) {
    const Queue::Immediate now(queue);  // a time that was taken late would say nothing
    device::record(handle_, queue.instance());
  }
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
  return device::seconds_between(earlier.handle_, handle_);
}

void Queue::wait_for(const Event& event) {
  if (event.context_ == nullptr) return;
  device::hold_back(instance_, event.handle_);
  if (!event.late_work_ || event.late_work_ == late_work_ || event.late_work_->finished() >= event.tasks_before_)
    return;
  submit(*this, [work = event.late_work_, count = event.tasks_before_] { work->run_until(count); });
}

}  // namespace kshard::detail
