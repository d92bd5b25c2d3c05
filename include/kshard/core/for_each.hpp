#pragma once

#include <kshard/core/detail/box_loop.hpp>
#include <kshard/core/detail/launch.hpp>

#include <string>

namespace kshard {

/// Runs `f(i, j, ...)` on the device for each index of `box`, in any order and at once. Not collective.
///
/// The last index is the one that a CPU vectorises over and that neighbouring GPU threads differ in.
/// @param label The kernel's name for Kokkos Tools.
/// @param instance Where it is queued, such as `mesh.execution_space()`.
/// @param box The indices.
/// @param f A functor for the device that takes `Rank` indices.
template <int Rank, class F>
void for_each(const std::string& label, const ExecutionSpace& instance, const Box<Rank>& box, const F& f) {
  if constexpr (detail::is_index_functor<F, Rank, detail::Returns::anything>()) {
    detail::launch(*detail::queue_on(instance), label, detail::BoxLoop<Rank, F>(box, f));
  }
}

/// `for_each` on the default instance. It is ordered with the work of all meshes, whichever instances they have.
/// @param label The kernel's name for Kokkos Tools.
/// @param box The indices.
/// @param f A functor for the device that takes `Rank` indices.
template <int Rank, class F>
void for_each(const std::string& label, const Box<Rank>& box, const F& f) {
  if constexpr (detail::is_index_functor<F, Rank, detail::Returns::anything>()) {
    detail::launch(detail::DefaultQueue().get(), label, detail::BoxLoop<Rank, F>(box, f));
  }
}

/// `for_each` for a kernel with much arithmetic. On a CPU it inlines all that `f` calls, and runs the copy of that
/// which is compiled for the processor's widest vectors. Rounding may then differ from one processor to another. On a
/// GPU each thread takes one cell and not several, which leaves its registers to `f`.
/// @param label The kernel's name for Kokkos Tools.
/// @param instance Where it is queued, such as `mesh.execution_space()`.
/// @param box The indices.
/// @param f A functor for the device that takes `Rank` indices.
template <int Rank, class F>
void for_each_simd(const std::string& label, const ExecutionSpace& instance, const Box<Rank>& box, const F& f) {
  if constexpr (detail::is_index_functor<F, Rank, detail::Returns::anything>()) {
    detail::launch_simd(*detail::queue_on(instance), label, detail::BoxLoop<Rank, F>(box, f));
  }
}

/// `for_each_simd` on the default instance. It is ordered with the work of all meshes, whichever instances they have.
/// @param label The kernel's name for Kokkos Tools.
/// @param box The indices.
/// @param f A functor for the device that takes `Rank` indices.
template <int Rank, class F>
void for_each_simd(const std::string& label, const Box<Rank>& box, const F& f) {
  if constexpr (detail::is_index_functor<F, Rank, detail::Returns::anything>()) {
    detail::launch_simd(detail::DefaultQueue().get(), label, detail::BoxLoop<Rank, F>(box, f));
  }
}

}  // namespace kshard
