#include "comm/plan_cache.hpp"

namespace kshard::detail {

Transfer PlanCache::get(std::string_view key, FunctionRef<Transfer()> make) {
  auto entry = entries_.find(key);
  if (entry == entries_.end()) {
    if (entries_.size() == capacity) {
      entries_.erase(std::min_element(entries_.begin(), entries_.end(), [](const auto& a, const auto& b) {
        return a.second.last_use < b.second.last_use;
      }));
    }
    entry = entries_.emplace(key, Entry{make(), 0}).first;
  }
  entry->second.last_use = ++uses_;
  return entry->second.transfer;
}

}  // namespace kshard::detail
