#pragma once

// Kernels that choose, order and move the rows of one rank. All pointers are to device memory.

#include <kshard/core/detail/launch.hpp>
#include <kshard/particles/detail/store.hpp>

#include <cstdint>
#include <limits>

namespace kshard::detail::swarm {

/// The number of a particle on its rank.
using Row = std::int32_t;
inline constexpr Index max_rows = std::numeric_limits<Row>::max();

/// Rows in some order.
class RowList {
 public:
  RowList() = default;
  explicit RowList(Index size)
      : memory_(unconverted_queue().borrow(Space::device, size * Index{sizeof(Row)})), size_(size) {}

  Row* data() const { return memory_.as<Row>(); }
  Index size() const { return size_; }
  void truncate(Index size) { size_ = size; }

 private:
  Memory memory_;
  Index size_ = 0;
};

/// The first `i` in [0, count) at which `is_below(i)` is false, where it is true for all before and none after.
template <class Predicate>
KOKKOS_FORCEINLINE_FUNCTION Index partition_point(Index count, const Predicate& is_below) {
  Index first = 0;
  while (first < count) {
    const Index middle = (first + count) / 2;
    if (is_below(middle)) {
      first = middle + 1;
    } else {
      count = middle;
    }
  }
  return first;
}

/// Takes eight marks at a time, since most are not set.
template <class Predicate>
struct Select {
  using value_type = Row;

  const std::uint64_t* marks;
  Index count;
  Predicate is_chosen;
  Row* chosen;

  KOKKOS_FUNCTION void operator()(Index word, Row& place, bool is_final) const {
    Index row = 8 * word;
    for (std::uint64_t rest = marks[word]; rest != 0 && row < count; rest >>= 8U, ++row) {
      if ((rest & 0xFFU) == 0 || !is_chosen(row)) continue;
      if (is_final) chosen[place] = static_cast<Row>(row);
      ++place;
    }
  }
};

using RowRange = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Index>>;

/// The marked rows for which the predicate holds, in rising order. It may be asked twice about each. `marks` has a bool
/// for each row, and room up to a multiple of eight.
template <class Predicate>
RowList select(const Memory& marks, Index count, const Predicate& is_chosen) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first mark must be its lowest byte");
  RowList list(count);
  Row total = 0;
  if (count > 0) {
    Kokkos::parallel_scan("kshard::particles::select", RowRange(0, ceil_div(count, 8)),
                          Select<Predicate>{marks.as<std::uint64_t>(), count, is_chosen, list.data()}, total);
  }
  list.truncate(total);
  return list;
}

/// The rows in rising order of their keys, which lie from `least` to `most`. Equal keys keep their order.
RowList sort_by_key(const Index* keys, Index count, Index least, Index most);

/// For each of the `limits`, how many keys lie below it. `order` is that of `sort_by_key`.
std::vector<Index> count_below(const Index* keys, const RowList& order, const std::vector<Index>& limits);

/// `target[i] = source[from[i]]`, for rows of `row_bytes`.
void gather_rows(std::byte* target, const std::byte* source, Index row_bytes, const Row* from, Index count);

/// Takes `count` rows, given in rising order, out of `size`, and fills their places with the last of the others.
void close_gaps(const Column& column, Index size, const Row* gone, Index count);

/// The first `size` rows of a column.
Strided cells_of(const Column& column, Index size);

}  // namespace kshard::detail::swarm
