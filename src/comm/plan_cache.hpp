#pragma once

#include "comm/transfer.hpp"

#include <map>
#include <string>
#include <string_view>

namespace kshard::detail {

/// The plans that one-shot calls have used most recently. A miss never communicates, so ranks need not agree on what is
/// here.
class PlanCache {
 public:
  static constexpr std::size_t capacity = 64;

  Transfer get(std::string_view key, FunctionRef<Transfer()> make);

  std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Transfer transfer;
    Index last_use;
  };

  std::map<std::string, Entry, std::less<>> entries_;
  Index uses_ = 0;
};

}  // namespace kshard::detail
