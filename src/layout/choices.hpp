#pragma once

#include <vector>

namespace kshard::detail {

/// Calls `f` with every choice of one item per list, as a vector of pointers, in lexicographic order.
template <class Item, class F>
void for_each_choice(const std::vector<std::vector<Item>>& lists, const F& f) {
  std::vector<const Item*> choice;
  for (const auto& items : lists) {
    if (items.empty()) return;
    choice.push_back(items.data());
  }
  for (;;) {
    f(choice);
    std::size_t a = lists.size();
    for (; a > 0 && choice[a - 1] == &lists[a - 1].back(); --a) choice[a - 1] = lists[a - 1].data();
    if (a == 0) return;
    ++choice[a - 1];
  }
}

}  // namespace kshard::detail
