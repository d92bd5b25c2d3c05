#include "core/context.hpp"
#include "core/event.hpp"
#include "core/late_work.hpp"

#include <kshard/layout/cuts.hpp>

#include <array>
#include <cstring>
#include <list>
#include <map>
#include <typeindex>

namespace kshard::detail {
namespace {

struct RunShare {
  const Cuts* shares;
  FunctionRef<void(int, Index, Index)> body;

  void operator()(int thread) const { body(thread, shares->begin(thread), shares->end(thread)); }
};

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

std::vector<CacheLine> copy_of(const void* source, std::size_t bytes) {
  std::vector<CacheLine> lines(bytes / sizeof(CacheLine) + 1);
  std::memcpy(lines.data(), source, bytes);
  return lines;
}

}  // namespace

struct Queue::State {
  /// No vendor promises to have read pageable memory when its asynchronous copy returns.
  struct Upload {
    std::string source;
    Event done;
  };

  /// It is kept, since making one allocates in Kokkos 4.
  Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::IndexType<int>> threads;
  std::array<WorkspacePool, 3> workspace{};  // for each `Space`
  std::map<std::type_index, std::shared_ptr<void>> handles{};
  Event latest{};
  std::list<Upload> uploads{};  // to a GPU, which may still be under way
};

Queue::Queue(Context& context, const ExecutionSpace& instance)
    : context_(context),
      tuning_(context.tuning()),
      instance_(instance),
      late_work_(LateWork::make()),
      state_(new State{{host_instance_of(instance), 0, tuning_.host_threads}}) {}

Queue::~Queue() {
  if (!state_->uploads.empty() && Kokkos::is_initialized()) instance_.fence();
  if (late_work_) late_work_->run_all();
}

Memory Queue::borrow(Space space, Index bytes) {
  return state_->workspace[static_cast<std::size_t>(space)].borrow(space, bytes, context_.spare_bytes(bytes));
}

bool Queue::has_workspace(Space space, Index bytes) const {
  return bytes == 0 || state_->workspace[static_cast<std::size_t>(space)].find_idle(bytes) != nullptr;
}

void Queue::release_workspace() {
  for (WorkspacePool& pool : state_->workspace) pool.release_idle();
}

void Queue::copy(void* target, const void* source, Index bytes) {
  if (bytes == 0) return;
  if (on_gpu) return device::copy(instance_, target, source, bytes);
  submit(*this, [=] { std::memcpy(target, source, static_cast<std::size_t>(bytes)); });
}

void Queue::upload(void* target, const void* source, Index bytes) {
  if (!is_asynchronous || bytes == 0) return copy(target, source, bytes);
  const auto size = static_cast<std::size_t>(bytes);
  if (!on_gpu) return submit(*this, [=, kept = copy_of(source, size)] { std::memcpy(target, kept.data(), size); });
  std::list<State::Upload>& uploads = state_->uploads;
  while (!uploads.empty() && uploads.front().done.is_reached()) uploads.pop_front();
  uploads.push_back({std::string(static_cast<const char*>(source), size), {}});
  copy(target, uploads.back().source.data(), bytes);
  uploads.back().done.record(*this);
}

void Queue::wait_for(const Event& event) {
  if (event.context_ == nullptr) return;
  device::hold_back(instance_, event.handle_);
  if (!event.late_work_ || event.late_work_ == late_work_ || event.late_work_->finished() >= event.tasks_before_)
    return;
  submit(*this, [work = event.late_work_, count = event.tasks_before_] { work->run_until(count); });
}

void Queue::wait_for(Queue& other) {
  if (!is_asynchronous || &other == this) return;
  other.state_->latest.record(other);
  wait_for(other.state_->latest);
}

void Queue::synchronize(WaitFor reason) {
  context_.count_wait(reason);
  if constexpr (on_gpu) instance_.fence();
  state_->uploads.clear();
  if (late_work_) late_work_->run_all();
}

void Queue::on_host_threads(const std::string& label, Index count, FunctionRef<void(int, Index, Index)> body) {
  const Cuts shares = Cuts::even(count, tuning_.host_threads);
  const LateWork::OwnKernel own;
  Kokkos::parallel_for(label, state_->threads, RunShare{&shares, body});
}

void Queue::launch_on_host(const std::string& label, Index count, const Kernel& kernel) {
  const auto run = [this, count, kernel](const std::string& name, const void* object) {
    on_host_threads(name, count,
                    [&](int, Index begin, Index end) { kernel.run(object, begin, end, kernel.scratch_bytes); });
  };
  if (!runs_late(*this)) return submit(*this, [&] { run(label, kernel.object); });
  submit(*this, [run, label, object = copy_of(kernel.object, kernel.bytes)] { run(label, object.data()); });
}

std::shared_ptr<void>& Queue::handle_slot(const std::type_info& type) { return state_->handles[type]; }

void Queue::count_immediate(int change) { late_work_->count_immediate(change); }

std::shared_ptr<Queue> queue_on(const ExecutionSpace& instance) {
  const std::shared_ptr<Context> context = Context::on(instance);
  return {context, &context->queue()};
}

DefaultQueue::DefaultQueue() : queue_(Context::on_default_instance()->queue()) {
  if (is_asynchronous) Context::for_each([&](Context& other) { queue_.wait_for(other.queue()); });
}

DefaultQueue::~DefaultQueue() {
  if (is_asynchronous) Context::for_each([&](Context& other) { other.queue().wait_for(queue_); });
}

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

}  // namespace kshard::detail
