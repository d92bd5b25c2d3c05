#pragma once

// Reduces a loop on a GPU: each thread its columns, each block its threads, and a last block the blocks.

#include <kshard/core/detail/box_loop.hpp>
#include <kshard/core/detail/convert.hpp>
#include <kshard/core/detail/memory.hpp>
#include <kshard/core/detail/thread_block.hpp>

namespace kshard::detail {

/// `values` has one for each thread. Combines each `width` of them, a power of two, into the first of those.
template <class Block, class Op, class Value>
KOKKOS_FORCEINLINE_FUNCTION void combine_in_tree(const Block& block, const Op& op, Value* values, unsigned width) {
  KSHARD_NO_UNROLL
  for (unsigned half = width / 2; half > 0; half /= 2) {
    block.for_each_thread([&](unsigned thread) {
      if ((thread & (width - 1)) < half) values[thread] = op.combine(values[thread], values[thread + half]);
    });
  }
}

template <class Value>
inline constexpr bool fits_scratch = sizeof(Value) * block_threads <= max_scratch_bytes &&
                                     alignof(Value) <= scratch_alignment;

/// Leaves one value for each block.
template <class Op, class Loop>
struct ReduceBlock {
  using Value = typename Op::Value;

  Op op;
  PartToReduce<Loop> part;
  unsigned blocks;
  Value* results;
  Value* overflow;  ///< Stands in for scratch memory, where that is too small.

  template <class Block>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Block& block) const {
    const unsigned first = block.index() * block_threads;
    Value* const totals = fits_scratch<Value> ? block.template scratch<Value>() : overflow + first;
    block.for_each_thread([&](unsigned thread) {
      Value total = op.identity;
      part.visit_columns(first + thread, blocks * block_threads,
                         [&](const auto& value) { total = op.combine(total, Convert<Value>()(value)); });
      totals[thread] = total;
    });
    combine_in_tree(block, op, totals, block_threads);
    block.for_each_thread([&](unsigned thread) {
      if (thread == 0) results[block.index()] = totals[0];
    });
  }
};

template <class Op, class Loop>
void reduce_to_blocks(Queue& queue, const std::string& label, const Op& op, const PartToReduce<Loop>& part,
                      Index blocks, typename Op::Value* results) {
  using Value = typename Op::Value;
  constexpr Index bytes = block_threads * Index{sizeof(Value)};
  const Memory overflow = queue.borrow(Space::device, fits_scratch<Value> ? 0 : blocks * bytes);
  launch_blocks(queue, label, blocks, fits_scratch<Value> ? bytes : 0,
                ReduceBlock<Op, Loop>{op, part, static_cast<unsigned>(blocks), results, overflow.as<Value>()});
}

template <class T>
struct StoredValues {
  const T* values;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index i) const { return values[i]; }
};

/// For a loop that is not empty. The last kernel writes `result`.
template <class Op, class Loop>
void reduce_as_gpu(Queue& queue, const std::string& label, const Op& op, const Loop& loop, typename Op::Value* result) {
  using Value = typename Op::Value;
  const Queue::Immediate immediate(queue);
  const Tuning& tuning = queue.tuning();
  const Slabs regions = launches_over(tuning, loop.extents());
  const PartToReduce<Loop> largest(tuning, loop, regions[0]);
  constexpr Index max_blocks = ceil_div(Index{64} << 20, block_threads * Index{sizeof(Value)});  // bounds the overflow
  const Index blocks = std::min(blocks_for_reduction(tuning, largest.map.threads()), max_blocks);
  const Index count = regions.count() * blocks;
  if (count == 1) return reduce_to_blocks(queue, label, op, largest, 1, result);

  const Memory partial = queue.borrow(Space::device, count * Index{sizeof(Value)});
  for (Index number = 0; number < regions.count(); ++number) {
    reduce_to_blocks(queue, label, op, PartToReduce<Loop>(tuning, loop, regions[number]), blocks,
                     partial.as<Value>() + number * blocks);
  }
  using Stored = BoxLoop<1, StoredValues<Value>>;
  const PartToReduce<Stored> stored(tuning, Stored({{0}, {count}}, {partial.as<Value>()}), {{0}, {count}});
  reduce_to_blocks(queue, label, op, stored, 1, result);
}

}  // namespace kshard::detail
