#include "core/copier.hpp"
#include "core/copy_kernels.hpp"
#include "core/strided.hpp"

#include <utility>

namespace kshard::detail {
namespace {

template <class T, int Count = 1>
struct __attribute__((may_alias)) Word {
  alignas(Count * sizeof(T)) T parts[Count];
};

template <class F>
void with_word(Index bytes, const F& f) {
  if (bytes == 16) return f(Word<std::uint64_t, 2>());
  if (bytes == 8) return f(Word<std::uint64_t>());
  if (bytes == 4) return f(Word<std::uint32_t>());
  if (bytes == 2) return f(Word<std::uint16_t>());
  f(Word<std::uint8_t>());
}

/// The widest word that every address of a copy is aligned to.
Index word_bytes(const BlockCopy& job) {
  Index bits = 16 | job.block.run | reinterpret_cast<std::intptr_t>(job.copy.source) |
               reinterpret_cast<std::intptr_t>(job.copy.target);
  for (int d = 0; d < job.block.rank; ++d) bits |= job.block.axes[d].source | job.block.axes[d].target;
  return bits & -bits;
}

bool computes(const Copy& copy) { return copy.action >= Action::negate; }

/// Blocks of one kind can share a kernel. Words of 4 bytes keep the memory busy, so wider ones may join them.
std::pair<int, Index> kind_of(const BlockCopy& job) {
  if (computes(job.copy)) return {1, static_cast<Index>(job.copy.scalar)};
  return {0, std::min<Index>(word_bytes(job), 4)};
}

/// Blocks of one kind and length can share a table.
Index length_in_table(const BlockCopy& job) { return job.block.rank == 0 && !computes(job.copy) ? job.block.run : 0; }

using Jobs = BlockCopy*;

Index common_word_bytes(Jobs first, Jobs last) {
  Index bytes = 16;
  std::for_each(first, last, [&](const BlockCopy& job) { bytes = std::min(bytes, word_bytes(job)); });
  return bytes;
}

template <class Column>
void launch_as(Queue& queue, Jobs first, Jobs last) {
  while (first != last) {
    CopyBlocks<Column> kernel;
    static_assert(sizeof kernel <= 3900, "Kokkos adds its policy to the arguments");
    while (first != last && !kernel.is_full()) kernel.add(*first++);
    launch_each(queue, copy_label, kernel.threads(), kernel);
  }
}

void launch_in_batches(Queue& queue, Jobs first, Jobs last) {
  if (first == last) return;
  if (computes(first->copy)) {
    return with_arithmetic_type(first->copy.scalar,
                                [&](auto zero) { launch_as<ActOnColumn<decltype(zero)>>(queue, first, last); });
  }
  with_word(common_word_bytes(first, last),
            [&](auto word) { launch_as<MoveColumn<decltype(word)>>(queue, first, last); });
}

void launch_by_table(Queue& queue, Jobs first, Jobs last) {
  std::vector<Copy> runs;
  std::transform(first, last, std::back_inserter(runs), [](const BlockCopy& job) { return job.copy; });
  const auto count = static_cast<Index>(runs.size());
  const Memory table = queue.borrow(Space::device, count * Index{sizeof(Copy)});
  queue.upload(table.data(), runs.data(), table.bytes());
  with_word(common_word_bytes(first, last), [&](auto word) {
    using Type = decltype(word);
    const Index words = first->block.run / Index{sizeof word};
    const ThreadMap<1> map(&words, 1, words_per_thread<Type>);
    const Index runs_per_launch = std::max<Index>(queue.tuning().cells_per_launch / words, 1);
    for (Index done = 0; done < count; done += runs_per_launch) {
      launch_each<int>(queue, copy_label, std::min(runs_per_launch, count - done) * map.threads(),
                       CopyRuns<Type>{table.as<Copy>() + done, map, Divisor32(map.threads())});
    }
  });
}

/// For blocks of one kind, in order of `length_in_table`.
void launch_kind(Queue& queue, Jobs first, Jobs last) {
  constexpr Index min_for_table = 64;  // fewer take less time in batches than the table takes to send
  Jobs rest = first;
  for (Jobs begin = first; begin != last;) {
    const Index length = length_in_table(*begin);
    Jobs end = std::find_if(begin, last, [&](const BlockCopy& job) { return length_in_table(job) != length; });
    if (length > 0 && end - begin >= min_for_table) {
      launch_by_table(queue, begin, end);
    } else {
      rest = rest == begin ? end : std::move(begin, end, rest);
    }
    begin = end;
  }
  launch_in_batches(queue, first, rest);
}

void launch_transposition(Queue& queue, const BlockCopy& job) {
  with_word(word_bytes(job), [&](auto word) {
    const TransposeTiles<decltype(word)> kernel(job);
    launch_blocks(queue, copy_label, kernel.blocks(), kernel.scratch_bytes(), kernel);
  });
}

BlockCopy bound(Block block, Copy copy) {
  copy.source += std::exchange(block.source, 0);
  copy.target += std::exchange(block.target, 0);
  return {block, copy};
}

/// Cuts a block into parts that one launch each can take. Launches those that are transposed, and gives `f` the others.
template <class F>
void for_plain_parts(Queue& queue, const Block& block, const Copy& copy, const F& f) {
  const Index word = word_bytes(bound(block, copy));
  const Index narrowest = computes(copy) ? 1 : std::min<Index>(word, 4);  // that its kernel may have
  const Index max_bytes = round_up(queue.tuning().cells_per_launch * narrowest, word);
  for (Index begin = 0; begin < block.bytes(); begin += max_bytes) {
    for_each_part(block, begin, std::min(begin + max_bytes, block.bytes()), [&](const Block& part) {
      if (copy.action <= Action::stream && is_transposition(part, word))
        return launch_transposition(queue, bound(part, copy));
      f(bound(part, copy));
    });
  }
}

}  // namespace

void copy_by_kernel(Queue& queue, const Block& block, const Copy& copy) {
  for_plain_parts(queue, block, copy, [&](BlockCopy job) { launch_in_batches(queue, &job, &job + 1); });
}

Copier::Copier(Queue& queue, bool uses_kernels) : queue_(queue), uses_kernels_(uses_kernels) {
  if (uses_kernels) waiting_.reserve(32);  // enough for a halo in three dimensions
}

void Copier::add(const Block& block, const Copy& copy) {
  if (!uses_kernels_) return copy_on_host(queue_, block, copy);
  if (copy.action < Action::add)
    return for_plain_parts(queue_, block, copy, [&](const BlockCopy& job) { waiting_.push_back(job); });
  // Adds may fall on one cell, and a kernel each keeps them in order.
  flush();
  copy_by_kernel(queue_, block, copy);
}

void Copier::flush() {
  std::sort(waiting_.begin(), waiting_.end(), [](const BlockCopy& a, const BlockCopy& b) {
    return std::pair(kind_of(a), length_in_table(a)) < std::pair(kind_of(b), length_in_table(b));
  });
  for (Jobs first = waiting_.data(), end = first + waiting_.size(); first != end;) {
    Jobs last = std::find_if(first, end, [&](const BlockCopy& job) { return kind_of(job) != kind_of(*first); });
    launch_kind(queue_, first, last);
    first = last;
  }
  waiting_.clear();
}

}  // namespace kshard::detail
