#pragma once

#include "platform/files.hpp"

#include <memory>
#include <optional>

namespace kshard::detail {

/// Keeps other processes from writing to a path. It locks a hidden file beside it, since the file itself may not exist
/// yet, or may be replaced. The lock ends with the process, however that ends.
class PathLock : NonCopyable {
 public:
  /// A process shares one lock on a path. Throws if another process still has it after `seconds`. It removes the
  /// temporary file that a killed writer has left.
  static std::shared_ptr<const PathLock> acquire(const std::string& path, int seconds = 0);

  ~PathLock();

  /// As from `real_path`.
  const std::filesystem::path& target() const { return target_; }

 private:
  PathLock(std::filesystem::path target, std::string shown, int seconds);

  /// Returns who is in the way, unless it has taken the lock.
  std::optional<std::string> try_once();

  std::filesystem::path target_;
  std::string shown_;
  std::filesystem::path location_;
  std::optional<Descriptor> file_;
};

}  // namespace kshard::detail
