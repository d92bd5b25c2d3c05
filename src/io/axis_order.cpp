#include "core/fail.hpp"
#include "io/axis_order.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace kshard::detail {

Dims axes_by_position(int array_rank, bool is_reversed, bool has_steps) {
  Dims axes = has_steps ? Dims{-1} : Dims();
  for (int d = 0; d < array_rank; ++d) axes.push_back(is_reversed ? array_rank - 1 - d : d);
  return axes;
}

Dims axes_by_name(const Dims& by_position, const AxisNames& of_dataset, const AxisNames& of_array) {
  Dims axes = by_position;
  std::vector<int> unmatched;
  std::vector<Index> spare(by_position.begin(), by_position.end());
  for (int d = 0; d < axes.rank(); ++d) {
    if (by_position[d] < 0) continue;
    const std::string name = d < static_cast<int>(of_dataset.size()) ? of_dataset[static_cast<std::size_t>(d)] : "";
    const auto found = name.empty() ? of_array.end() : std::find(of_array.begin(), of_array.end(), name);
    if (found == of_array.end()) {
      unmatched.push_back(d);
    } else {
      axes[d] = found - of_array.begin();
      spare.erase(std::find(spare.begin(), spare.end(), axes[d]));
    }
  }
  const auto keeps_its_place = [&](int d) { return std::count(spare.begin(), spare.end(), by_position[d]) > 0; };
  if (std::all_of(unmatched.begin(), unmatched.end(), keeps_its_place)) return axes;
  if (unmatched.size() > 1) {
    fail(
        "the dataset's axes are named {} and the array's {}, which leaves their order in doubt; give both the same "
        "names",
        of_dataset, of_array);
  }
  axes[unmatched.front()] = spare.back();
  return axes;
}

}  // namespace kshard::detail
