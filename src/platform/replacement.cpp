#include "core/fail.hpp"
#include "platform/replacement.hpp"

#include <fcntl.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <cstring>
#include <vector>

namespace kshard::detail {
namespace {

/// Copies as much as this user may. Access control lists are among the extended attributes.
void copy_metadata(const std::filesystem::path& from, int to) {
  struct stat original {};
  if (stat(from.c_str(), &original) != 0) return;
  [[maybe_unused]] const bool has_group =
      fchown(to, original.st_uid, original.st_gid) == 0 || fchown(to, static_cast<uid_t>(-1), original.st_gid) == 0;
  fchmod(to, original.st_mode & 0777U);
#ifdef __linux__
  std::vector<char> names(XATTR_LIST_MAX);
  std::vector<char> value(XATTR_SIZE_MAX);
  const char* const end = names.data() + std::max<ssize_t>(listxattr(from.c_str(), names.data(), names.size()), 0);
  for (const char* name = names.data(); name < end; name += std::strlen(name) + 1) {
    const ssize_t bytes = getxattr(from.c_str(), name, value.data(), value.size());
    if (bytes >= 0) fsetxattr(to, name, value.data(), static_cast<std::size_t>(bytes), 0);
  }
#endif
}

bool is_own_group(gid_t group) {
  std::vector<gid_t> groups(static_cast<std::size_t>(getgroups(0, nullptr)));
  groups.resize(static_cast<std::size_t>(std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0)));
  return group == getegid() || std::count(groups.begin(), groups.end(), group) > 0;
}

}  // namespace

Replacement::Replacement(const std::string& path)
    : lock_(PathLock::acquire(path, 10)),
      temporary_(hidden_beside(lock_->target(), "tmp")),
      file_(temporary_, O_RDWR | O_CREAT | O_EXCL, path) {
  copy_metadata(lock_->target(), file_.number());
}

Replacement::~Replacement() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

bool Replacement::can_stand_in_for(const std::filesystem::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 && status.st_nlink == 1 && status.st_uid == geteuid() &&
         is_own_group(status.st_gid) && access(file.parent_path().c_str(), W_OK) == 0;
}

void Replacement::commit() {
  file_.sync();
  if (rename(temporary_.c_str(), lock_->target().c_str()) != 0) fail_on_file("create", file_.shown());
  temporary_.clear();
  failure_of([&] { Descriptor(lock_->target().parent_path(), O_RDONLY, "").sync(); });  // not every file system can
}

}  // namespace kshard::detail
