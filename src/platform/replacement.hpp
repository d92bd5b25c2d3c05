#pragma once

#include "platform/path_lock.hpp"

namespace kshard::detail {

/// A temporary file that takes the place of `path` when it is whole, and is removed if it never is. It has the
/// permissions, group and extended attributes of the file that it replaces.
class Replacement : NonCopyable {
 public:
  /// Waits a few seconds for another process that is replacing the same file.
  explicit Replacement(const std::string& path);
  ~Replacement();

  /// Whether it could stand in for a file in every respect: in its owner, its group, and all its names.
  static bool can_stand_in_for(const std::filesystem::path& file);

  const std::filesystem::path& temporary() const { return temporary_; }
  const Descriptor& file() const { return file_; }

  /// Syncs it to the disk, and renames it.
  void commit();

 private:
  std::shared_ptr<const PathLock> lock_;
  std::filesystem::path temporary_;
  Descriptor file_;
};

}  // namespace kshard::detail
