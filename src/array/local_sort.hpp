#pragma once

// A rank's own sorts. The words are workspace of the queue, and may be another block of it afterwards. Entries with
// equal keys must come in order of position.

#include "array/sort_keys.hpp"

#include <kshard/core/detail/queue.hpp>

#include <vector>

namespace kshard::detail {

/// Throws if one rank cannot sort so many at once.
void expect_sortable(const char* call, const Queue& queue, Index count);

template <class Word>
struct LocalSort {
  /// Sorts each of some lines, which follow each other.
  static void sort_lines(Queue& queue, Memory& words, Index lines, Index length);

  /// Makes one sorted run of several.
  static void merge_runs(Queue& queue, Memory& words, std::vector<Index> ends);
};

}  // namespace kshard::detail
