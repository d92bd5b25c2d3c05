#pragma once

// A "loop" evaluates a functor at each of its `size()` cells, and is reached in either of two ways.
//
// A CPU thread takes rows of `row_length()`, in a plain inner loop that the compiler can vectorise:
//   loop.row(flat, body)    calls `body(at)`, where `at(j)` evaluates cell `flat + j` of the same row.
//
// A GPU thread takes a column of a `ThreadMap<Loop::axes>` over `extents()`:
//   loop.cursor(index)      finds a cell, and `loop.advance(cursor, step)` moves on along the first axis.
//   loop(cursor)            evaluates one cell.
//   loop.batch(cursor, step, use, sequence)
//                           calls `use` with the results of a whole column, if `can_batch(step)`. No store comes
//                           between their loads, so all of those are in flight at once.
//   loop.start_at(corner)   on the host, makes indices count from there.

#include <kshard/core/detail/thread_map.hpp>
#include <kshard/core/detail/threads.hpp>
#include <kshard/layout/detail/slabs.hpp>

#include <algorithm>
#include <utility>

namespace kshard::detail {

/// A store that a functor leaves to the launcher, which may then compute other cells first.
template <class T>
struct Assignment {
  T* target;
  T value;
};

/// The size of the value that a functor gives.
template <class Result>
inline constexpr std::size_t value_bytes = sizeof(Result);
template <class T>
inline constexpr std::size_t value_bytes<Assignment<T>> = sizeof(T);
template <>
inline constexpr std::size_t value_bytes<void> = 0;

/// How many cells a GPU thread computes at once: enough for 32 bytes of loads, and few enough for its registers.
/// `input_bytes` is 0 where the loads are not known.
template <class Result>
constexpr int batch_size_for(std::size_t input_bytes) {
  constexpr std::size_t bytes = value_bytes<Result>;
  if (bytes == 0 || bytes > 16 || input_bytes > 64) return 1;
  if (input_bytes > 32) return 2;
  return (input_bytes > 0 ? input_bytes : bytes) < 8 ? 8 : 4;
}

/// Calls `body(flat, count)` for the parts of rows that make up [begin, end).
template <class Body>
void for_each_row(Index row_length, Index begin, Index end, const Body& body) {
  for (Index room = row_length - begin % row_length; begin < end; room = row_length) {
    const Index count = std::min(room, end - begin);
    body(begin, count);
    begin += count;
  }
}

/// Calls `body(flat - begin, value)` for the cells of a loop from `begin` to `end`, in order, on this thread.
template <class Loop, class Body>
void for_each_in_range(const Loop& loop, Index begin, Index end, const Body& body) {
  for_each_row(loop.row_length(), begin, end, [&](Index flat, Index count) {
    loop.row(flat, [&](const auto& at) {
      for (Index j = 0; j < count; ++j) body(flat - begin + j, at(j));
    });
  });
}

/// Divides a loop that is not empty among the host threads, and calls `body(thread, at, count)` for each part of a row.
template <class Loop, class Body>
void on_rows(Queue& queue, const std::string& label, const Loop& loop, const Body& body) {
  on_threads(queue, label, loop.size(), [&](int thread, Index begin, Index end) {
    // The compiler knows that no store can change a local copy, so it keeps pointers and strides in registers.
    const Loop local = untracked_copy(loop);
    for_each_row(local.row_length(), begin, end,
                 [&](Index flat, Index count) { local.row(flat, [&](const auto& at) { body(thread, at, count); }); });
  });
}

/// How many batches a column may have. Several share the cost of its index, which suits a reduction: its threads take
/// many cells anyway.
enum class Batches { one, several };

/// Calls `visit` with each result of a column.
template <Batches Length = Batches::one, class Loop, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void visit_column(const Loop& loop, const ThreadMap<Loop::axes>& map, unsigned thread,
                                              const Visit& visit) {
  const auto column = map.column(thread);
  auto cursor = loop.cursor(column.first);
  int left = column.cells;
  if constexpr (Loop::batch_size > 1) {
    const auto visit_all = [&](const auto&... results) { (visit(results), ...); };
    KSHARD_NO_UNROLL
    for (; left >= Loop::batch_size && loop.can_batch(map.step()); left -= Loop::batch_size) {
      loop.batch(cursor, map.step(), visit_all, std::make_integer_sequence<int, Loop::batch_size>());
      if (Length == Batches::one) return;
      loop.advance(cursor, Loop::batch_size * map.step());
    }
  }
  KSHARD_NO_UNROLL
  for (; left > 0; --left) {
    if constexpr (std::is_void_v<typename Loop::Result>) {
      loop(cursor);
    } else {
      visit(loop(cursor));
    }
    loop.advance(cursor, map.step());
  }
}

/// The part of a loop that one launch takes.
template <class Loop, Batches Length = Batches::one>
struct LoopPart {
  LoopPart(const Tuning& tuning, const Loop& whole, const Region& region)
      : loop(whole), map(map_for(tuning, region.shape())) {
    loop.start_at(region.lo);
  }

  /// Calls `visit` with each result of the columns `first`, `first + stride` and so on.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void visit_columns(unsigned first, unsigned stride, const Visit& visit) const {
    KSHARD_NO_UNROLL
    for (unsigned thread = first; thread < map.threads(); thread += stride)
      visit_column<Length>(loop, map, thread, visit);
  }

  Loop loop;
  ThreadMap<Loop::axes> map;

 private:
  /// Columns grow only while they leave threads for several waves on the device.
  static ThreadMap<Loop::axes> map_for(const Tuning& tuning, const Dims& extents) {
    constexpr int longest = Loop::batch_size == 1 ? 16 : Loop::batch_size * (Length == Batches::several ? 8 : 1);
    int cells = Loop::batch_size;
    while (cells < longest && extents.size() / cells >= 8 * tuning.resident_threads) cells *= 2;
    return {extents.begin(), extents.rank(), cells};
  }
};

template <class Loop>
using PartToReduce = LoopPart<Loop, Batches::several>;

/// Divides a box into the regions that one launch each can take. They are contiguous in row-major order.
inline Slabs launches_over(const Tuning& tuning, const Dims& extents) { return {extents, tuning.cells_per_launch}; }

}  // namespace kshard::detail
