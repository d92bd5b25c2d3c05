#pragma once

// Finds the words that would stand at given places if the sorted runs of several ranks were merged. All are found at
// once, a digit at a time, from the sums of the ranks' counts below each candidate. The result is exact, so a sort
// sends each word straight to its last place, however many keys are equal.

#include "array/sort_keys.hpp"
#include "array/storage.hpp"
#include "comm/axis_ranks.hpp"
#include "comm/mesh_state.hpp"
#include "comm/vector_sum.hpp"
#include "core/search.hpp"
#include "core/strided.hpp"

#include <kshard/core/detail/threads.hpp>

namespace kshard::detail {

/// Equal keys are told apart by their place in the ranks' runs, laid end to end.
struct Splitter {
  std::uint64_t key = 0;
  std::uint64_t place = 0;
};

struct SplitterDigit {
  static constexpr int bits = 4;
  static constexpr int candidates = (1 << bits) - 1;  ///< 0 needs no count.

  bool is_of_key = true;
  int shift = 0;

  KOKKOS_FORCEINLINE_FUNCTION Splitter set_in(Splitter splitter, Index value) const {
    const std::uint64_t digit = static_cast<std::uint64_t>(value) << shift;
    return {splitter.key | (is_of_key ? digit : 0), splitter.place | (is_of_key ? 0 : digit)};
  }
};

template <class Word>
struct SortedRun {
  const Word* words;
  Index count;
  Index first_place = 0;

  KOKKOS_FORCEINLINE_FUNCTION Index count_below(const Splitter& splitter) const {
    return partition_point(count, [&](Index i) {
      const std::uint64_t key = key_in(words[i]);
      return key < splitter.key ||
             (key == splitter.key && static_cast<std::uint64_t>(first_place + i) < splitter.place);
    });
  }
};

template <class Word>
struct CountBelow {
  SortedRun<Word> run;
  const Splitter* splitters;
  Index* counts;
  SplitterDigit digit{};
  int candidates = 1;  ///< For each splitter. With one, it is the splitter itself.

  KOKKOS_FUNCTION void operator()(Index i) const {
    counts[i] = run.count_below(digit.set_in(splitters[i / candidates], candidates == 1 ? 0 : i % candidates + 1));
  }
};

struct ChooseDigit {
  Splitter* splitters;
  const Index* counts;
  const Index* wanted;
  SplitterDigit digit;

  KOKKOS_FUNCTION void operator()(Index j) const {
    const Index* const own = counts + j * SplitterDigit::candidates;
    const Index value = partition_point(SplitterDigit::candidates, [&](Index c) { return own[c] <= wanted[j]; });
    splitters[j] = digit.set_in(splitters[j], value);
  }
};

/// Collective. For each wanted count, in device memory, the largest splitter with no more words below it. With 0 for
/// `places`, the total of the runs, only the keys are found.
template <class Word>
Memory find_splitters(const AxisRanks& ranks, const SortedRun<Word>& run, const std::vector<Index>& wanted,
                      Index places) {
  Queue& queue = queue_of(ranks.mesh);
  const auto count = static_cast<Index>(wanted.size());
  Memory splitters = uploaded(queue, std::vector<Splitter>(wanted.size()));
  const Memory goals = uploaded(queue, wanted);
  const Memory counts = queue.borrow(Space::device, count * SplitterDigit::candidates * Index{sizeof(Index)});
  const auto find_digits = [&](bool is_of_key, Index bits) {
    for (Index shift = round_up(bits, SplitterDigit::bits); (shift -= SplitterDigit::bits) >= 0;) {
      const SplitterDigit digit{is_of_key, static_cast<int>(shift)};
      launch_each(
          queue, "kshard::sort::count", count * SplitterDigit::candidates,
          CountBelow<Word>{run, splitters.as<Splitter>(), counts.as<Index>(), digit, SplitterDigit::candidates});
      all_reduce_sum(network_of(ranks.mesh), ranks.axes, counts, element_type<Index>());
      launch_each(queue, "kshard::sort::choose", count,
                  ChooseDigit{splitters.as<Splitter>(), counts.as<Index>(), goals.as<Index>(), digit});
    }
  };
  find_digits(true, 8 * sizeof(KeyIn<Word>));
  find_digits(false, ceil_log2(places + 1));
  return splitters;
}

/// How many words of this rank lie below each of the splitters.
template <class Word>
std::vector<Index> counts_below(Queue& queue, const SortedRun<Word>& run, const Memory& splitters) {
  const Index count = splitters.bytes() / Index{sizeof(Splitter)};
  const Memory counts = queue.borrow(Space::device, count * Index{sizeof(Index)});
  launch_each(queue, "kshard::sort::count", count, CountBelow<Word>{run, splitters.as<Splitter>(), counts.as<Index>()});
  return downloaded<Index>(queue, counts, WaitFor::count);
}

}  // namespace kshard::detail
