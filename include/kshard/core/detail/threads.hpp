#pragma once

// Starts kernels on the host's threads, and on the device's.

#include <kshard/core/detail/profiling.hpp>
#include <kshard/core/detail/queue.hpp>

namespace kshard::detail {

/// Whether loops run as a GPU's kernels. On a CPU only the page-protected build compiles those, since they would double
/// the time that each functor takes to compile.
inline bool has_gpu_loops(const Queue& queue) { return is_asynchronous && queue.tuning().gpu_kernels; }

/// A CPU's kernel: it runs `body(thread, begin, end)` for a share of [0, count) on each thread, before it returns.
inline void on_threads(Queue& queue, const std::string& label, Index count, FunctionRef<void(int, Index, Index)> body) {
  const Queue::Immediate immediate(queue);
  queue.on_host_threads(label, count, body);
}

/// Without this hint, a functor over 512 bytes goes through constant memory, and its launch waits for the last one.
template <class Policy>
auto by_argument(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

template <class Integer, class Kernel>
void run_each(const void* kernel, Index begin, Index end, Index /*scratch_bytes*/) {
  const Kernel local = untracked_copy(*static_cast<const Kernel*>(kernel));
  for (Index i = begin; i < end; ++i) local(static_cast<Integer>(i));
}

/// Queues `kernel(i)` for each `i` in [0, count), which fits an `Integer`.
template <class Integer = Index, class Kernel>
void launch_each(Queue& queue, const std::string& label, Index count, const Kernel& kernel) {
  if (count == 0) return;
  if constexpr (on_gpu) {
    using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Integer>>;
    Kokkos::parallel_for(label, by_argument(Policy(queue.instance(), 0, static_cast<Integer>(count))), kernel);
  } else {
    queue.launch_on_host(label, count, {&kernel, sizeof kernel, run_each<Integer, Kernel>, 0});
  }
}

}  // namespace kshard::detail
