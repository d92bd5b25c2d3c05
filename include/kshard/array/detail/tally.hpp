#pragma once

// Counts the values of a loop in the bins of a histogram, on one rank. The loop gives doubles, or `Sample`s.

#include <kshard/core/detail/convert.hpp>
#include <kshard/core/detail/loop.hpp>
#include <kshard/core/detail/thread_block.hpp>

namespace kshard::detail {

struct Sample {
  double value;
  double weight;
};

KOKKOS_FORCEINLINE_FUNCTION Sample as_sample(double value) { return {value, 1}; }
KOKKOS_FORCEINLINE_FUNCTION Sample as_sample(const Sample& sample) { return sample; }

struct MakeSample {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& value) const {
    return Convert<double>()(value);
  }

  template <class T, class W>
  KOKKOS_FORCEINLINE_FUNCTION Sample operator()(const T& value, const W& weight) const {
    return {Convert<double>()(value), Convert<double>()(weight)};
  }
};

/// Several copies of a histogram in device memory, so that threads seldom contend for one counter. On a GPU their
/// number is a power of two.
struct Tally {
  const double* edges;
  double* sums;
  int bins;
  int copies;
  double bins_per_unit;
  double bin_of_zero;

  /// `bins` for a value that lies in none.
  KOKKOS_FORCEINLINE_FUNCTION int bin_of(double value) const {
    // The guess is right for equal bins, but for rounding. The edges have the last word.
    const int guess = truncated_within(value * bins_per_unit + bin_of_zero, bins - 1);
    const double lower = edges[guess];
    const double upper = edges[guess + 1];
    if (value >= lower && value < upper) return guess;
    if (!(value >= edges[0] && value <= edges[bins])) return bins;
    int bin = 0;
    for (int end = bins; end - bin > 1;) {
      const int middle = (bin + end) / 2;
      (value < edges[middle] ? end : bin) = middle;
    }
    return bin;
  }

  KOKKOS_FORCEINLINE_FUNCTION double* copy_for(unsigned thread) const {
    return sums + Index{thread & static_cast<unsigned>(copies - 1)} * bins;
  }
};

/// Each block counts in scratch memory, and adds its counts to the tally once. The threads of a warp have copies of
/// their own as far as there is room, and so banks of their own. One more bin takes the values that lie in none.
template <class Loop>
struct CountInScratch {
  static constexpr int max_counters = 8192;

  Tally tally;
  PartToReduce<Loop> part;
  unsigned blocks;
  unsigned copies;

  static unsigned copies_for(int bins) {
    unsigned count = warp_threads;
    while (count > 1 && Index{count} * bins > max_counters / 2) count /= 2;
    return count;
  }

  template <class Block>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Block& block) const {
    auto* const counters = block.template scratch<unsigned>();
    const auto bins = static_cast<unsigned>(tally.bins);
    block.for_each_thread([&](unsigned thread) {
      for (unsigned i = thread; i < (bins + 1) * copies; i += block_threads) counters[i] = 0;
    });
    block.for_each_thread([&](unsigned thread) {
      const unsigned own = thread & (copies - 1);
      part.visit_columns(block.index() * block_threads + thread, blocks * block_threads, [&](double value) {
        block.fetch_add(counters + (static_cast<unsigned>(tally.bin_of(value)) * copies + own), 1);
      });
    });
    block.for_each_thread([&](unsigned thread) {
      for (unsigned bin = thread; bin < bins; bin += block_threads) {
        unsigned count = 0;
        for (unsigned turn = 0; turn < copies; ++turn)
          count += counters[bin * copies + ((turn + thread) & (copies - 1))];
        if (count > 0) Kokkos::atomic_add(tally.copy_for(block.index()) + bin, static_cast<double>(count));
      }
    });
  }
};

/// For weights, which scratch memory could add only by compare-and-swap, and for more bins than it holds.
template <class Loop>
struct TallyAtomically {
  Tally tally;
  PartToReduce<Loop> part;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int number) const {
    const auto thread = static_cast<unsigned>(number);
    double* const sums = tally.copy_for(thread);
    visit_column<Batches::several>(part.loop, part.map, thread, [&](const auto& result) {
      const Sample sample = as_sample(result);
      if (const int bin = tally.bin_of(sample.value); bin < tally.bins) Kokkos::atomic_add(sums + bin, sample.weight);
    });
  }
};

template <class Loop>
void tally_as_gpu(Queue& queue, const std::string& label, const Tally& tally, const PartToReduce<Loop>& part) {
  if constexpr (std::is_same_v<typename Loop::Result, double>) {
    using Kernel = CountInScratch<Loop>;
    if (tally.bins <= Kernel::max_counters) {
      const auto blocks = static_cast<unsigned>(blocks_for_reduction(queue.tuning(), part.map.threads()));
      const unsigned copies = Kernel::copies_for(tally.bins);
      return launch_blocks(queue, label, blocks, Index{sizeof(unsigned)} * copies * (tally.bins + 1),
                           Kernel{tally, part, blocks, copies});
    }
  }
  launch_each<int>(queue, label, part.map.threads(), TallyAtomically<Loop>{tally, part});
}

template <class Loop>
void tally_loop(Queue& queue, const Tally& tally, const Loop& loop) {
  static const std::string label = "kshard::histogram";
  if (loop.size() == 0) return;
  if constexpr (is_asynchronous) {
    if (has_gpu_loops(queue)) {
      const Queue::Immediate immediate(queue);
      const Slabs regions = launches_over(queue.tuning(), loop.extents());
      for (Index number = 0; number < regions.count(); ++number)
        tally_as_gpu(queue, label, tally, PartToReduce<Loop>(queue.tuning(), loop, regions[number]));
      return;
    }
  }
  if constexpr (!on_gpu) {
    on_rows(queue, label, loop, [&](int thread, const auto& at, Index count) {
      const Tally local = tally;  // which no store can change
      double* const sums = local.sums + Index{thread} * local.bins;
      for (Index j = 0; j < count; ++j) {
        const Sample sample = as_sample(at(j));
        if (const int bin = local.bin_of(sample.value); bin < local.bins) sums[bin] += sample.weight;
      }
    });
  }
}

}  // namespace kshard::detail
