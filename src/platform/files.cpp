#include "core/fail.hpp"
#include "platform/files.hpp"
#include "platform/fnv.hpp"

#include <kshard/layout/cost.hpp>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

namespace kshard::detail {
namespace {

namespace fs = std::filesystem;

void expect_well_formed(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) fail("the path is empty, or holds a null character");
}

/// Past this limit a write would kill the process with SIGXFSZ.
bool is_within_size_limit(Index bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || static_cast<rlim_t>(bytes) <= limit.rlim_cur;
}

}  // namespace

void fail_on_file(std::string_view doing, const std::string& path, int error) {
  fail(ErrorCode::file_access, "cannot {} '{}': {}", doing, path, std::generic_category().message(error));
}

void expect_access(const std::string& path, bool to_write) {
  expect_well_formed(path);
  struct stat status {};
  const int error = stat(path.c_str(), &status) != 0 ? errno : 0;
  if (error == ENOENT) fail(ErrorCode::not_found, "cannot open '{}': {}", path, std::generic_category().message(error));
  if (error != 0) fail_on_file("open", path, error);
  if (!S_ISREG(status.st_mode))
    fail(ErrorCode::file_access, "cannot open '{}': it is {}", path,
         S_ISDIR(status.st_mode) ? "a folder" : "not a file");
  if (access(path.c_str(), to_write ? R_OK | W_OK : R_OK) != 0) fail_on_file(to_write ? "write to" : "read", path);
}

bool is_vacant(const std::string& path) {
  expect_well_formed(path);
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return S_ISREG(status.st_mode) && status.st_size == 0;
  if (errno != ENOENT) fail_on_file("open", path);
  return true;
}

fs::path real_path(const std::string& path) {
  expect_well_formed(path);
  std::error_code error;
  fs::path file = path;
  for (int depth = 0; depth < 40 && fs::is_symlink(file, error); ++depth)
    file = file.parent_path() / fs::read_symlink(file, error);
  file = fs::weakly_canonical(fs::absolute(file, error), error);
  if (error) fail_on_file("open", path, error.value());
  return file.has_filename() ? file : file.parent_path();
}

fs::path hidden_beside(const fs::path& file, std::string_view purpose) {
  std::string name = file.filename();
  if (name.size() > 128) name = fmt::format("{:016x}", Fnv().add(name).hash());  // names have a limit too
  return file.parent_path() / fmt::format(".kshard-{}.{}", name, purpose);
}

Descriptor::Descriptor(const fs::path& file, int flags, std::string shown)
    : number_(open(file.c_str(), flags | O_CLOEXEC, 0666)), shown_(std::move(shown)) {
  if (number_ < 0) fail_on_file((flags & O_CREAT) != 0 ? "create" : "open", shown_);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

struct stat Descriptor::status() const {
  struct stat status {};
  if (fstat(number_, &status) != 0) fail_on_file("read", shown_);
  return status;
}

FileIdentity Descriptor::identity() const {
  const struct stat found = status();
  return {found.st_dev, found.st_ino};
}

FileSystem Descriptor::file_system() const {
#ifdef __linux__
  struct statfs system {};
  if (fstatfs(number_, &system) != 0) return FileSystem::other;
  if (system.f_type == TMPFS_MAGIC) return FileSystem::memory;
  if (system.f_type == NFS_SUPER_MAGIC) return FileSystem::nfs;
#endif
  return FileSystem::other;
}

Index Descriptor::read(Index offset, void* data, Index bytes) const {
  Index done = 0;
  while (done < bytes) {
    const Index count =
        pread(number_, static_cast<char*>(data) + done, static_cast<std::size_t>(bytes - done), offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_on_file("read", shown_);
    done += std::max<Index>(count, 0);
  }
  return done;
}

std::string Descriptor::read(Index offset, Index bytes) const {
  std::string text(static_cast<std::size_t>(bytes), '\0');
  text.resize(static_cast<std::size_t>(read(offset, text.data(), bytes)));
  return text;
}

void Descriptor::write(Index offset, const void* data, Index bytes) const {
  if (!is_within_size_limit(offset + bytes)) fail_on_file("write to", shown_, EFBIG);
  for (Index done = 0; done < bytes;) {
    const Index count =
        pwrite(number_, static_cast<const char*>(data) + done, static_cast<std::size_t>(bytes - done), offset + done);
    if (count == 0 || (count < 0 && errno != EINTR)) fail_on_file("write to", shown_, count == 0 ? ENOSPC : errno);
    done += std::max<Index>(count, 0);
  }
}

void Descriptor::write(Index offset, std::string_view bytes) const {
  write(offset, bytes.data(), static_cast<Index>(bytes.size()));
}

void Descriptor::resize(Index bytes) const {
  if (bytes > size() && !is_within_size_limit(bytes)) fail_on_file("write to", shown_, EFBIG);
  if (ftruncate(number_, bytes) != 0) fail_on_file("write to", shown_);
}

void Descriptor::reserve(Index bytes) const {
  const auto refuse = [&](int error) {
    fail_on_file(fmt::format("write {} to", bytes_text(static_cast<double>(bytes))), shown_, error);
  };
  const Index end = size();
  if (!is_within_size_limit(end + bytes)) refuse(EFBIG);
  struct statvfs space {};
  const bool knows_space = fstatvfs(number_, &space) == 0 && space.f_blocks > 0;
  if (knows_space && space.f_bavail * space.f_frsize < static_cast<std::uintmax_t>(bytes)) refuse(ENOSPC);
#ifdef __linux__
  // In a memory file system that figure is exact, and reserving would add a third to the time of the write.
  if (file_system() == FileSystem::memory) return;
  // Unlike the figure above, this heeds quotas and other writers. Some file systems lack it.
  const int error = fallocate(number_, FALLOC_FL_KEEP_SIZE, end, bytes) != 0 ? errno : 0;
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) refuse(error);
#endif
}

void Descriptor::sync() const {
  if (fsync(number_) != 0 && errno != EINVAL) fail_on_file("write to", shown_);
}

}  // namespace kshard::detail
