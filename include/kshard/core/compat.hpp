#pragma once

// The one header that knows how versions of Kokkos differ, and the only one that uses what Kokkos keeps private.

#include <kshard/core/index.hpp>
#include <kshard/vendor/backend.hpp>

#include <type_traits>

namespace kshard {

/// Where kernels run: Kokkos's default execution space. A mesh has one instance of it.
using ExecutionSpace = Kokkos::DefaultExecutionSpace;

/// Where arrays live, which is called device memory on a CPU too.
using MemorySpace = ExecutionSpace::memory_space;

namespace detail {

inline constexpr bool on_gpu = !std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

/// The 64-bit integer that Kokkos adds with one instruction of a GPU. The other takes a compare-and-swap loop.
using AtomicWord = std::conditional_t<KOKKOS_VERSION >= 30700, std::uint64_t, unsigned long long>;

/// The type in which a team policy takes the size of its scratch memory.
using ScratchSize = std::conditional_t<KOKKOS_VERSION >= 30700, std::size_t, int>;

/// Whether a View's subscript has something to check here: its bounds, or that the host does not touch a GPU's memory.
KOKKOS_FORCEINLINE_FUNCTION constexpr bool views_check_access() {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  return true;
#else
  return on_gpu && KSHARD_DEVICE_PASS == 0;
#endif
}

inline constexpr const char* threads_flag = KOKKOS_VERSION >= 30700 ? "--kokkos-num-threads" : "--kokkos-threads";

/// Whether Kokkos's device id is a place in KOKKOS_VISIBLE_DEVICES, and not the vendor's own number.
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
  static_assert(!View::memory_traits::is_unmanaged, "in Kokkos 5 all unmanaged Views share one constant tracker");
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
