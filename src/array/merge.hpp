#pragma once

// Merges two sorted runs of words on a CPU. Of equal keys, those of the first run come first.

#include "array/sort_keys.hpp"
#include "core/search.hpp"

#include <algorithm>

namespace kshard::detail {

template <class Word>
struct Merge {
  const Word* a;
  const Word* a_end;
  const Word* b;
  const Word* b_end;
  Word* out;

  static bool is_less(const Word& x, const Word& y) { return key_in(x) < key_in(y); }

  /// The part that gives the results from `begin` to `end`, by a search along the merge path.
  Merge part(Index begin, Index end) const {
    const auto from_a = [&](Index results) {
      const Index least = std::max<Index>(results - (b_end - b), 0);
      return least + partition_point(std::min<Index>(results, a_end - a) - least,
                                     [&](Index i) { return !is_less(b[results - least - i - 1], a[least + i]); });
    };
    const Index first = from_a(begin);
    const Index last = from_a(end);
    return {a + first, a + last, b + (begin - first), b + (end - last), out + begin};
  }

  /// Takes four parts in turn and without branches, since each step waits for its load, and no branch could be guessed.
  void run() const {
    const Index size = (a_end - a) + (b_end - b);
    Merge parts[] = {part(0, size / 4), part(size / 4, size / 2), part(size / 2, size - size / 4),
                     part(size - size / 4, size)};
    for (;;) {
      Index steps = size;
      for (const Merge& merge : parts) steps = std::min<Index>({steps, merge.a_end - merge.a, merge.b_end - merge.b});
      if (steps < 8) break;
      for (; steps > 0; --steps) {
        for (Merge& merge : parts) merge.step();
      }
    }
    for (const Merge& rest : parts) std::merge(rest.a, rest.a_end, rest.b, rest.b_end, rest.out, is_less);
  }

  void step() {
    const bool takes_b = is_less(*b, *a);
    *out++ = *(takes_b ? b : a);
    a += takes_b ? 0 : 1;
    b += takes_b ? 1 : 0;
  }
};

}  // namespace kshard::detail
