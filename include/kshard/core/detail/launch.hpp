#pragma once

// Runs a loop for its effects.

#include <kshard/core/detail/instruction_sets.hpp>
#include <kshard/core/detail/loop.hpp>

#if KSHARD_GCC
#define KSHARD_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define KSHARD_INDEPENDENT_ITERATIONS
#endif

namespace kshard::detail {

/// Carries out an `Assignment`, and ignores any other result.
struct Commit {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Assignment<T>& assignment) const {
    *assignment.target = assignment.value;
  }

  template <class Result>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Result& /*result*/) const {}
};

template <class Loop>
struct RunColumn {
  LoopPart<Loop> part;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int thread) const {
    visit_column(part.loop, part.map, static_cast<unsigned>(thread), Commit());
  }
};

template <class Loop>
void launch_by_column(Queue& queue, const std::string& label, const Loop& loop) {
  const Queue::Immediate immediate(queue);
  const Slabs regions = launches_over(queue.tuning(), loop.extents());
  for (Index number = 0; number < regions.count(); ++number) {
    const RunColumn<Loop> kernel{{queue.tuning(), loop, regions[number]}};
    launch_each<int>(queue, label, kernel.part.map.threads(), kernel);
  }
}

/// Gives each thread one cell. In a loop over a column, each address of a large functor would keep two registers.
template <class Loop>
struct RunCell {
  Loop loop;
  Unravel<Loop::axes> unravel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int thread) const {
    loop(loop.cursor(unravel(static_cast<unsigned>(thread))));
  }
};

template <class Loop>
void launch_by_cell(Queue& queue, const std::string& label, const Loop& loop) {
  const Queue::Immediate immediate(queue);
  const Slabs regions = launches_over(queue.tuning(), loop.extents());
  for (Index number = 0; number < regions.count(); ++number) {
    const Dims extents = regions[number].shape();
    RunCell<Loop> kernel{loop, {extents.begin(), extents.rank()}};
    kernel.loop.start_at(regions[number].lo);
    launch_each<int>(queue, label, extents.size(), kernel);
  }
}

template <class At>
void run_row(const At& at, Index count) {
  KSHARD_INDEPENDENT_ITERATIONS
  for (Index j = 0; j < count; ++j) {
    if constexpr (std::is_void_v<decltype(at(j))>) {
      at(j);
    } else {
      Commit()(at(j));
    }
  }
}

/// Evaluates every cell of a loop.
template <class Loop>
void launch(Queue& queue, const std::string& label, const Loop& loop) {
  if (loop.size() == 0) return;
  if constexpr (is_asynchronous) {
    if (has_gpu_loops(queue)) return launch_by_column(queue, label, loop);
  }
  if constexpr (!on_gpu)
    on_rows(queue, label, loop, [](int /*thread*/, const auto& at, Index count) { run_row(at, count); });
}

/// Runs the rows of a loop from `begin` to `end` on this thread.
template <class Loop>
void run_rows(const Loop& loop, Index begin, Index end) {
  for_each_row(loop.row_length(), begin, end,
               [&](Index flat, Index count) { loop.row(flat, [&](const auto& at) { run_row(at, count); }); });
}

template <class Loop>
__attribute__((flatten)) void run_rows_inlined(const Loop& loop, Index begin, Index end) {
  const Loop untracked = untracked_copy(loop);
  run_rows(untracked, begin, end);
}

/// The same as `launch`, for a functor whose arguments are cheap only once it is inlined.
template <class Loop>
void launch_inlined(Queue& queue, const std::string& label, const Loop& loop) {
  if (loop.size() == 0) return;
  if constexpr (is_asynchronous) {
    if (has_gpu_loops(queue)) return launch_by_column(queue, label, loop);
  }
  if constexpr (!on_gpu) {
    on_threads(queue, label, loop.size(),
               [&](int /*thread*/, Index begin, Index end) { run_rows_inlined(loop, begin, end); });
  }
}

/// The same for a large functor that stores for itself. A CPU runs it by `with_best_instructions`.
template <class Loop>
void launch_simd(Queue& queue, const std::string& label, const Loop& loop) {
  if (loop.size() == 0) return;
  if constexpr (is_asynchronous) {
    if (has_gpu_loops(queue)) return launch_by_cell(queue, label, loop);
  }
  if constexpr (!on_gpu) {
    on_threads(queue, label, loop.size(), [&](int /*thread*/, Index begin, Index end) {
      const Loop untracked = untracked_copy(loop);
      with_best_instructions([&] { run_rows(untracked, begin, end); });
    });
  }
}

}  // namespace kshard::detail
