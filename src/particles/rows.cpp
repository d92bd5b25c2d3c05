#include "core/strided.hpp"
#include "particles/rows.hpp"

namespace kshard::detail::swarm {
namespace {

struct CountBelow {
  const Index* keys;
  const Row* order;
  Index count;
  Index* limits;  // which become the answers

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index limit = limits[i];
    limits[i] = partition_point(count, [&](Index place) { return keys[order[place]] < limit; });
  }
};

template <class Word>
struct CopyRow {
  Word* target;
  const Word* source;
  Index words;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index to, Index from) const {
    for (Index w = 0; w < words; ++w) target[to * words + w] = source[from * words + w];
  }
};

template <class F>
void with_row_copier(std::byte* target, const std::byte* source, Index row_bytes, const F& f) {
  const auto in_words = [&](auto word) {
    using Word = decltype(word);
    f(CopyRow<Word>{reinterpret_cast<Word*>(target), reinterpret_cast<const Word*>(source),
                    row_bytes / Index{sizeof word}});
  };
  if (row_bytes % 4 == 0) return in_words(std::uint32_t{});
  in_words(std::uint8_t{});
}

template <class Copier>
struct GatherRows {
  Copier copy;
  const Row* from;

  KOKKOS_FUNCTION void operator()(Index i) const { copy(i, from[i]); }
};

template <class Copier>
struct CloseGaps {
  Copier copy;
  const Row* gone;
  Index count;
  Index new_size;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index row = new_size + i;
    const Index gone_before = partition_point(count, [&](Index place) { return gone[place] < row; });
    if (gone_before < count && gone[gone_before] == row) return;
    const Index gaps = partition_point(count, [&](Index place) { return gone[place] < new_size; });
    copy(gone[i - (gone_before - gaps)], row);
  }
};

}  // namespace

std::vector<Index> count_below(const Index* keys, const RowList& order, const std::vector<Index>& limits) {
  const auto count = static_cast<Index>(limits.size());
  const Memory shared = unconverted_queue().borrow(Space::pinned, count * Index{sizeof(Index)});
  unconverted_queue().synchronize(WaitFor::other);
  std::copy(limits.begin(), limits.end(), shared.as<Index>());
  launch_each(unconverted_queue(), "kshard::particles::count_below", count,
              CountBelow{keys, order.data(), order.size(), shared.as<Index>()});
  unconverted_queue().synchronize(WaitFor::other);
  return {shared.as<Index>(), shared.as<Index>() + count};
}

void gather_rows(std::byte* target, const std::byte* source, Index row_bytes, const Row* from, Index count) {
  with_row_copier(target, source, row_bytes, [&](auto copy) {
    launch_each(unconverted_queue(), "kshard::particles::gather", count, GatherRows<decltype(copy)>{copy, from});
  });
}

void close_gaps(const Column& column, Index size, const Row* gone, Index count) {
  with_row_copier(column.memory.data(), column.memory.data(), column.row_bytes(), [&](auto copy) {
    launch_each(unconverted_queue(), "kshard::particles::close_gaps", count,
                CloseGaps<decltype(copy)>{copy, gone, count, size - count});
  });
}

Strided cells_of(const Column& column, Index size) {
  Dims extents{size};
  if (column.row.rank() == 1) extents.push_back(column.row[0]);
  return dense(column.memory.data(), Space::device, column.type, extents);
}

}  // namespace kshard::detail::swarm
