#pragma once

#include <kshard/core/compat.hpp>

#include <memory>

/// The calls of the GPU's runtime. Without a GPU they do nothing. Failure aborts the job.
namespace kshard::detail::device {

/// A GPU's, or what a CPU claims when it stands in for one.
Index memory_bytes(const ExecutionSpace& instance);

/// Whether an instance is on the GPU that Kokkos has chosen for this rank.
bool is_on_own_device(const ExecutionSpace& instance);

bool is_same_instance(const ExecutionSpace& a, const ExecutionSpace& b);

/// A stream of high priority that waits for no other unless it is told to. On a CPU it is `beside` itself.
std::shared_ptr<const ExecutionSpace> make_instance(const ExecutionSpace& beside);

void copy(const ExecutionSpace& instance, void* target, const void* source, Index bytes);

/// Or the next launch would report a failure that has been dealt with as its own.
void clear_last_error();

using EventHandle = std::shared_ptr<void>;

EventHandle make_event(bool is_timed);
void record(const EventHandle& event, const ExecutionSpace& instance);
void hold_back(const ExecutionSpace& instance, const EventHandle& event);
bool is_reached(const EventHandle& event);
void wait(const EventHandle& event);
double seconds_between(const EventHandle& earlier, const EventHandle& later);

}  // namespace kshard::detail::device
