#include "core/fail.hpp"
#include "platform/affinity.hpp"
#include "platform/node.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace kshard::detail {

std::vector<int> visible_devices(std::optional<std::string_view> list, int device_count) {
  std::vector<int> devices;
  for (int device = 0; !list && device < device_count; ++device) devices.push_back(device);
  for (std::size_t first = 0; list && device_count > 0 && first < list->size();) {
    const std::size_t last = std::min(list->find(',', first), list->size());
    first = std::min(list->find_first_not_of(' ', first), last);
    int device = -1;
    std::from_chars(list->data() + first, list->data() + last, device);
    if (device < 0 || device >= device_count) {
      fail("KOKKOS_VISIBLE_DEVICES is '{}', but must list GPUs from 0 to {}", *list, device_count - 1);
    }
    devices.push_back(device);
    first = last + 1;
  }
  return devices;
}

std::vector<int> choose_gpus(const std::vector<std::vector<std::string>>& visible) {
  // Those with the least choice go first, so that nobody takes the only GPU of another.
  std::multimap<std::size_t, std::size_t> order;
  for (std::size_t rank = 0; rank < visible.size(); ++rank) {
    if (!visible[rank].empty()) order.emplace(visible[rank].size(), rank);
  }
  std::map<std::string, int> users;
  std::vector<int> choices(visible.size(), -1);
  for (const auto& [count, rank] : order) {
    const std::vector<std::string>& gpus = visible[rank];
    const auto idlest =
        std::min_element(gpus.begin(), gpus.end(), [&](const auto& a, const auto& b) { return users[a] < users[b]; });
    ++users[*idlest];
    choices[rank] = static_cast<int>(idlest - gpus.begin());
  }
  return choices;
}

Share share_of_cores(const std::vector<CoreSet>& allowed, int me, const std::vector<int>& cores) {
  const auto overlaps = [&](const CoreSet& set) { return (set & allowed[static_cast<std::size_t>(me)]).any(); };
  const auto before = static_cast<int>(std::count_if(allowed.begin(), allowed.begin() + me, overlaps));
  const auto ranks = static_cast<int>(std::count_if(allowed.begin(), allowed.end(), overlaps));
  return {std::max(static_cast<int>(cores.size()) / ranks, 1), ranks > 1, part_of_cores(cores, before, ranks)};
}

int threads_on_cores(const std::vector<CoreSet>& allowed, const std::vector<int>& threads, int me) {
  double total = 0;
  for (std::size_t rank = 0; rank < allowed.size(); ++rank) {
    const CoreSet common = allowed[rank] & allowed[static_cast<std::size_t>(me)];
    total += threads[rank] * static_cast<double>(common.count()) / static_cast<double>(allowed[rank].count());
  }
  return static_cast<int>(std::ceil(total - 1e-6));
}

}  // namespace kshard::detail
