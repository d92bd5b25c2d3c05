#pragma once

// The one header that knows how Kokkos versions and backends differ.

#include <kshard/core/index.hpp>

#include <Kokkos_Core.hpp>

#include <type_traits>

#if defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL) || defined(KOKKOS_ENABLE_OPENMPTARGET) || \
    defined(KOKKOS_ENABLE_HPX)
#error "kshard supports the Serial, OpenMP, Threads and CUDA backends of Kokkos"
#endif

namespace kshard {

/// Where kernels run and where arrays live.
using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using MemorySpace = ExecutionSpace::memory_space;

namespace detail {

inline constexpr bool on_gpu = !std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

#ifdef KOKKOS_ENABLE_CUDA
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

/// Whether device memory comes from `cudaMallocAsync`, which GPU-aware MPI cannot share between processes.
#ifdef KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC
inline constexpr bool pools_device_memory = true;
#else
inline constexpr bool pools_device_memory = false;
#endif

inline constexpr const char* threads_flag = KOKKOS_VERSION >= 30700 ? "--kokkos-num-threads" : "--kokkos-threads";

/// Waits for the kernels on the default instance. On a CPU they are over when their launch returns.
inline void fence() {
  if constexpr (on_gpu) ExecutionSpace().fence();
}

/// Whether `fence` would return at once. It leaves any error for that to report.
inline bool is_device_idle() {
#ifdef KOKKOS_ENABLE_CUDA
  return cudaStreamQuery(ExecutionSpace().cuda_stream()) != cudaErrorNotReady;
#else
  return true;
#endif
}

/// A counted reference to a Kokkos allocation, of any type and space.
using Owner = Kokkos::Impl::SharedAllocationTracker;

template <class View>
Owner owner_of(const View& view) {
  return view.impl_track();
}

/// Makes a View that wraps a pointer keep an allocation alive. Kokkos has no public way to view an allocation as
/// another type or rank without dropping the count.
template <class View>
View with_owner(View view, const Owner& owner) {
  const_cast<Owner&>(view.impl_track()) = owner;
  return view;
}

/// Copies a functor as Kokkos does for a kernel: the Views in the copy, and their own copies, count no references.
template <class F>
F untracked_copy(const F& f) {
  using Record = Kokkos::Impl::SharedAllocationRecord<void, void>;
  struct Pause {
    Pause() { Record::tracking_disable(); }
    ~Pause() { Record::tracking_enable(); }
  } const pause;
  return f;
}

}  // namespace detail
}  // namespace kshard
