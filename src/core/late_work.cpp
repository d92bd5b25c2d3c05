#include "core/late_work.hpp"

#include <algorithm>
#include <vector>

namespace kshard::detail {
namespace {

struct AllLateWork {
  std::vector<std::weak_ptr<LateWork>> queues;
  std::shared_ptr<const void> suspension = std::make_shared<char>();
  int running_tasks = 0;
};

AllLateWork& all_late_work() {
  static auto& all = *new AllLateWork;  // never destroyed: a static array may be freed at any time
  return all;
}

void run_queues(bool only_shared) {
  if (all_late_work().running_tasks > 0) return;
  for (const auto& queue : all_late_work().queues) {
    if (const auto work = queue.lock(); work && (work->is_shared || !only_shared)) work->run_all();
  }
}

}  // namespace

std::shared_ptr<LateWork> LateWork::make() {
  if (KSHARD_PROTECT_MEMORY == 0) return nullptr;
  auto& queues = all_late_work().queues;
  queues.erase(std::remove_if(queues.begin(), queues.end(), [](const auto& queue) { return queue.expired(); }),
               queues.end());
  auto work = std::make_shared<LateWork>();
  queues.push_back(work);
  return work;
}

void LateWork::run_all_queues() { run_queues(false); }

void LateWork::run_shared_queues() {
  if (own_kernels == 0) run_queues(true);
}

std::shared_ptr<const void> LateWork::suspend() {
  run_all_queues();
  return all_late_work().suspension;
}

bool LateWork::puts_off() const {
  return immediate_scopes_ == 0 && !is_running_ && all_late_work().suspension.use_count() == 1;
}

void LateWork::count_immediate(int change) {
  if (change > 0) run_all();
  immediate_scopes_ += change;
}

void LateWork::add(std::function<void()> task) {
  constexpr Index max_tasks = 1024;  // a GPU too makes the host wait when its queue is full
  tasks_.push_back(std::move(task));
  if (added() - finished_ > max_tasks) run_until(finished_ + max_tasks / 2);
}

void LateWork::run_until(Index count) {
  if (is_running_ || finished_ >= count) return;
  const DeviceAccess access(nullptr);
  is_running_ = true;
  ++all_late_work().running_tasks;
  for (; finished_ < count; ++finished_, tasks_.pop_front()) tasks_.front()();
  --all_late_work().running_tasks;
  is_running_ = false;
}

}  // namespace kshard::detail
