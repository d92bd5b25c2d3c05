#include "comm/deferred_checks.hpp"
#include "platform/job.hpp"

#include <kshard/core/detail/queue.hpp>

#include <algorithm>

namespace kshard::detail {

struct DeferredChecks::Check {
  Queue& queue;
  std::string call;
  std::string cause;
  ErrorCode code;
  Memory flag;

  bool has_failed() const { return *flag.as<volatile int>() != 0; }
};

namespace {

struct ChecksOfQueue {
  explicit ChecksOfQueue(Queue& /*queue*/) {}

  ~ChecksOfQueue() {
    for (const auto& check : checks) {
      check->queue.synchronize(WaitFor::other);
      if (check->has_failed()) abort_job(check->call + ": " + check->cause);
    }
  }

  std::vector<std::shared_ptr<DeferredChecks::Check>> checks;
};

}  // namespace

int* DeferredChecks::flag(Queue& queue, std::string_view call, std::string_view cause, ErrorCode code) {
  for (const auto& known : checks_) {
    const auto check = known.lock();
    if (check && &check->queue == &queue && check->call == call && check->cause == cause) return check->flag.as<int>();
  }
  const auto check = std::make_shared<Check>(
      Check{queue, std::string(call), std::string(cause), code, workspace(Space::pinned, sizeof(int))});
  *check->flag.as<int>() = 0;
  queue.handle<ChecksOfQueue>().checks.push_back(check);
  checks_.erase(std::remove_if(checks_.begin(), checks_.end(), [](const auto& c) { return c.expired(); }),
                checks_.end());
  checks_.push_back(check);
  return check->flag.as<int>();
}

bool DeferredChecks::has_failed() const {
  return std::any_of(checks_.begin(), checks_.end(), [](const auto& known) {
    const auto check = known.lock();
    return check && check->has_failed();
  });
}

std::optional<Error> DeferredChecks::take_error(std::string_view place) {
  std::optional<Error> error;
  for (const auto& known : checks_) {
    const auto check = known.lock();
    if (!check) continue;
    check->queue.synchronize(WaitFor::other);
    if (!error && check->has_failed())
      error.emplace(fmt::format("{}: {}{}", check->call, place, check->cause), check->code);
    *check->flag.as<int>() = 0;
  }
  return error;
}

}  // namespace kshard::detail
