#include "core/context.hpp"
#include "core/late_work.hpp"
#include "support/probes.hpp"

#include <Kokkos_Core.hpp>

namespace kshard::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;

KokkosEvents events;
tools::EventSet previous;  // those of the page-protected build

void on_kernel(const char* name, std::uint32_t device, std::uint64_t* id) {
  events.kernels.emplace_back(name);
  if (previous.begin_parallel_for != nullptr) previous.begin_parallel_for(name, device, id);
}

void on_region(const char* name) {
  events.regions.emplace_back(name);
  if (previous.push_region != nullptr) previous.push_region(name);
}

void on_allocation(Kokkos::Tools::SpaceHandle /*space*/, const char* name, const void* /*data*/, std::uint64_t bytes) {
  events.allocations.emplace_back(name);
  events.allocated_bytes += static_cast<Index>(bytes);
}

void on_deep_copy(Kokkos::Tools::SpaceHandle to, const char* to_name, const void* target,
                  Kokkos::Tools::SpaceHandle from, const char* from_name, const void* source, std::uint64_t bytes) {
  events.fences.emplace_back("deep_copy");
  if (previous.begin_deep_copy != nullptr)
    previous.begin_deep_copy(to, to_name, target, from, from_name, source, bytes);
}

/// Kokkos 3.4 reports none. Later ones report their own, for these very callbacks, and those of single instances.
void on_fence(const char* name, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  if (std::string_view(name).find("Global Fence") != std::string_view::npos) events.fences.emplace_back(name);
}

}  // namespace

KokkosEvents kokkos_events_of(detail::FunctionRef<void()> f) {
  { const detail::DeviceAccess installs_the_callbacks_of_protection(nullptr); }
  detail::LateWork::run_all_queues();
  detail::Context::on_default_instance()->release_idle_arrays();  // or a new array might not show
  events = {};
  previous = tools::get_callbacks();
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_push_region_callback(on_region);
  tools::set_allocate_data_callback(on_allocation);
  tools::set_begin_deep_copy_callback(on_deep_copy);
  tools::set_begin_fence_callback(on_fence);
  const auto waits = [](detail::WaitFor reason) {
    Index count = 0;
    detail::Context::for_each([&](const detail::Context& context) { count += context.waits(reason); });
    return count;
  };
  const auto count_waits = [&](int sign) {
    events.waits_for_messages += sign * waits(detail::WaitFor::message);
    events.waits_for_counts += sign * waits(detail::WaitFor::count);
    events.waits_for_results += sign * waits(detail::WaitFor::result);
    events.other_waits += sign * waits(detail::WaitFor::other);
  };
  count_waits(-1);
  f();
  count_waits(1);
  detail::LateWork::run_all_queues();
  tools::set_callbacks(previous);
  return events;
}

}  // namespace kshard::test
