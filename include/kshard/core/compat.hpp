#pragma once

// The one header that knows how Kokkos versions and backends differ.

#include <kshard/core/index.hpp>

#include <Kokkos_Core.hpp>

#include <type_traits>

#if defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL) || defined(KOKKOS_ENABLE_OPENMPTARGET) || \
    defined(KOKKOS_ENABLE_HPX)
#error "kshard supports the Serial, OpenMP, Threads and CUDA backends of Kokkos"
#endif

// Keeps a loop of a GPU kernel rolled, where copies of a user's functor would only cost registers and compile time.
#ifdef __CUDA_ARCH__
#define KSHARD_NO_UNROLL _Pragma("unroll 1")
#else
#define KSHARD_NO_UNROLL
#endif

namespace kshard {

/// Where kernels run: Kokkos's default execution space. A mesh has one instance of it.
using ExecutionSpace = Kokkos::DefaultExecutionSpace;

/// Where arrays live, which is called device memory on a CPU too.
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

/// The 64-bit integer that Kokkos adds with one instruction of a GPU. The other takes a compare-and-swap loop.
using AtomicWord = std::conditional_t<KOKKOS_VERSION >= 30700, std::uint64_t, unsigned long long>;

/// Whether a View's subscript has something to check here: its bounds, or that the host does not touch a GPU's memory.
KOKKOS_FORCEINLINE_FUNCTION constexpr bool views_check_access() {
#if defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK) || (defined(KOKKOS_ENABLE_CUDA) && !defined(__CUDA_ARCH__))
  return true;
#else
  return false;
#endif
}

/// The scratch memory of a team that has reserved `bytes + 16` of it, aligned to 16. Kokkos's own accessor computes an
/// address that nvcc computes again at each use, so under CUDA this starts at the space for Kokkos's team reductions.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION void* scratch_of([[maybe_unused]] const Member& team, [[maybe_unused]] int bytes) {
#ifdef __CUDA_ARCH__
  extern __shared__ double2 kshard_scratch[];
  return kshard_scratch;
#else
  return team.team_scratch(0).get_shmem_aligned(bytes, 16);
#endif
}

/// Kokkos 4's atomics are in assembly, which hides from nvcc that an address is in scratch memory.
KOKKOS_FORCEINLINE_FUNCTION unsigned fetch_add_in_scratch(unsigned* counter, unsigned amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(counter, amount);
#else
  return Kokkos::atomic_fetch_add(counter, amount);
#endif
}

inline constexpr const char* threads_flag = KOKKOS_VERSION >= 30700 ? "--kokkos-num-threads" : "--kokkos-threads";

/// Whether Kokkos's device id is a place in KOKKOS_VISIBLE_DEVICES, and not CUDA's own number.
inline constexpr bool knows_visible_devices = KOKKOS_VERSION >= 30700;

/// The instance whose threads do the host's work for `instance`.
template <class Instance>
Kokkos::DefaultHostExecutionSpace host_instance_of([[maybe_unused]] const Instance& instance) {
  if constexpr (std::is_same_v<Instance, Kokkos::DefaultHostExecutionSpace>) return instance;
  return {};
}

/// The host backends of Kokkos 3 have one instance.
template <class Instance>
bool is_same_host_instance([[maybe_unused]] const Instance& a, [[maybe_unused]] const Instance& b) {
  if constexpr (KOKKOS_VERSION >= 40000) return a == b;
  return true;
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

/// Whether a copy of a View that this thread makes now counts as a reference.
inline bool counts_references() {
  return static_cast<bool>(Kokkos::Impl::SharedAllocationRecord<void, void>::tracking_enabled());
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
