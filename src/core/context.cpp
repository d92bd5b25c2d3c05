#include "core/context.hpp"
#include "core/fail.hpp"
#include "core/late_work.hpp"
#include "vendor/device.hpp"

#include <kshard/core/runtime.hpp>

#include <algorithm>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace kshard::detail {
namespace {

std::vector<std::weak_ptr<Context>>& all_contexts() {
  static auto& contexts = *new std::vector<std::weak_ptr<Context>>;  // never destroyed: Kokkos may be finalised at exit
  return contexts;
}

}  // namespace

Context::Context(const ExecutionSpace& instance) : tuning_(instance, is_asynchronous) {
  arrays_ = std::make_shared<ArrayPool>(queue_.emplace(*this, instance));
}

std::shared_ptr<Context> Context::make(const ExecutionSpace& instance) {
  auto& contexts = all_contexts();
  if (contexts.empty()) Kokkos::push_finalize_hook([] { for_each([](Context& context) { context.stop(); }); });
  std::shared_ptr<Context> context(new Context(instance));
  const auto free = std::find_if(contexts.begin(), contexts.end(), [](const auto& other) { return other.expired(); });
  (free == contexts.end() ? contexts.emplace_back() : *free) = context;
  return context;
}

const std::shared_ptr<Context>& Context::on_default_instance() {
  expect_kokkos();
  static const auto& context = *new std::shared_ptr<Context>(make(ExecutionSpace()));
  return context;
}

std::shared_ptr<Context> Context::on(const ExecutionSpace& instance) {
  on_default_instance();
  for (const auto& known : all_contexts()) {
    auto context = known.lock();
    if (context && device::is_same_instance(context->queue().instance(), instance)) return context;
  }
  if (device::gpu_number(instance) != device::gpu_number(ExecutionSpace())) {
    fail(ErrorCode::unsupported,
         "the execution instance is on another GPU than this rank's; start a rank for each GPU");
  }
  return make(instance);
}

void Context::for_each(FunctionRef<void(Context&)> f) {
  // NOLINTNEXTLINE(modernize-loop-convert): `f` may make a context
  for (std::size_t number = 0; number < all_contexts().size(); ++number) {
    if (const auto context = all_contexts()[number].lock()) f(*context);
  }
}

Queue& Context::queue() {
  if (!queue_) fail(ErrorCode::invalid_state, "Kokkos has been finalized");
  return *queue_;
}

Queue& Context::second_queue() {
  if (second_queue_) return *second_queue_;
  second_instance_ = device::make_instance(queue().instance());
  if (LateWork* const work = second_queue_.emplace(*this, *second_instance_).late_work()) work->is_shared = false;
  return *second_queue_;
}

void Context::set_tuning(const Tuning& tuning) {
  if (second_queue_) second_queue_->synchronize(WaitFor::other);
  queue().synchronize(WaitFor::other);
  tuning_ = tuning;
}

Memory Context::allocate(Index bytes, const std::string& label) {
  return queue().tuning().array_pool_bytes > 0 ? arrays_->take(bytes, label) : Memory(Space::device, bytes, label);
}

void Context::release_idle_arrays() {
  if (arrays_) arrays_->clear();
}

void Context::release_unused_memory() {
  release_idle_arrays();
  if (queue_) queue_->release_workspace();
  if (second_queue_) second_queue_->release_workspace();
}

void Context::stop() {
  arrays_.reset();
  second_queue_.reset();
  second_instance_.reset();
  queue_.reset();
}

}  // namespace kshard::detail

void kshard::release_unused_memory() {
  detail::Context::for_each([](detail::Context& context) { context.release_unused_memory(); });
#ifdef __GLIBC__
  // Some libraries, such as the SuperLU_DIST that PETSc links, make malloc keep all that is freed.
  malloc_trim(0);
#endif
}
