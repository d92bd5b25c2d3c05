#include "platform/host_memory.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace kshard::detail {
namespace {

/// The number after the word `key` in one of the kernel's tables, or without a key the number that a file starts with.
std::optional<Index> read_number(const std::filesystem::path& file, std::string_view key = {}) {
  std::ifstream in(file);
  for (std::string word; !key.empty() && word != key && in >> word;) {
  }
  Index value = 0;
  return in >> value ? std::optional(value) : std::nullopt;
}

struct GroupFiles {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* cache[2];  // the entries of memory.stat that the kernel can reclaim
};

constexpr GroupFiles version_2{"sys/fs/cgroup", "memory.max", "memory.current", {"active_file", "inactive_file"}};
constexpr GroupFiles version_1{"sys/fs/cgroup/memory",
                               "memory.limit_in_bytes",
                               "memory.usage_in_bytes",
                               {"total_active_file", "total_inactive_file"}};

void tighten(Headroom& room, const std::filesystem::path& group, const GroupFiles& files, Index swap) {
  const std::optional<Index> limit = read_number(group / files.limit);
  if (!limit || *limit > Headroom::unknown / 2) return;
  Index left = *limit + swap - read_number(group / files.usage).value_or(0);
  for (const char* key : files.cache) left += read_number(group / "memory.stat", key).value_or(0);
  struct stat status {};
  if (left < room.group && stat(group.c_str(), &status) == 0) {
    room.group = std::max<Index>(left, 0);
    room.group_id = static_cast<Index>(status.st_ino);
  }
}

}  // namespace

Headroom read_headroom(const std::filesystem::path& root) {
  Headroom room;
  const Index swap = read_number(root / "proc/meminfo", "SwapFree:").value_or(0) * 1024;
  if (const auto available = read_number(root / "proc/meminfo", "MemAvailable:")) room.node = *available * 1024 + swap;

  for (const auto& [resource, usage] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > static_cast<rlim_t>(Headroom::unknown / 2)) continue;
    const Index used = read_number(root / "proc/self/status", usage).value_or(0) * 1024;
    room.process = std::clamp<Index>(static_cast<Index>(limit.rlim_cur) - used, 0, room.process);
  }

  // Each line is "number:controllers:path".
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.rfind("0::", 0) == 0;
    const std::size_t slash = line.find('/');
    if (slash == std::string::npos || (!is_version_2 && line.find(":memory:") == std::string::npos)) continue;
    const GroupFiles& files = is_version_2 ? version_2 : version_1;
    std::filesystem::path group = root / files.mount;
    tighten(room, group, files, swap);
    for (const auto& name : std::filesystem::path(line.substr(slash + 1))) tighten(room, group /= name, files, swap);
  }
  return room;
}

}  // namespace kshard::detail
