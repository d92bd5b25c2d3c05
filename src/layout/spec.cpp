#include "layout/words.hpp"

#include <kshard/layout/spec.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

namespace kshard {

bool operator==(const PartitionSpec& a, const PartitionSpec& b) {
  for (int d = 0; d < std::max(a.size(), b.size()); ++d) {
    if (a[d].names != b[d].names) return false;
  }
  return true;
}

std::string to_string(const PartitionSpec& spec) {
  std::string text;
  for (int d = 0; d < std::max(spec.size(), 1); ++d) {
    std::vector<std::string> names = spec[d].names;
    std::transform(names.begin(), names.end(), names.begin(), detail::as_word);
    if (d > 0) text += ',';
    if (names.empty()) names = {"None"};
    text += names.size() > 1 ? fmt::format("({})", fmt::join(names, ",")) : names.front();
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const PartitionSpec& spec) { return out << "P(" << to_string(spec) << ')'; }

}  // namespace kshard
