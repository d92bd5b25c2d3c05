#pragma once

// What saving needs of the file system, whatever the format.

#include <kshard/core/detail/noncopyable.hpp>
#include <kshard/core/index.hpp>

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace kshard::detail {

/// Throws `ErrorCode::file_access` with the system's cause. That says nothing about what the file holds.
[[noreturn]] void fail_on_file(std::string_view doing, const std::string& path, int error = errno);

/// Throws unless the path is a regular file that may be read, and if asked written. Only here is a missing one
/// `not_found`.
void expect_access(const std::string& path, bool to_write);

/// Whether saving to a path starts a file, because nothing or an empty file is there.
bool is_vacant(const std::string& path);

/// Where a file that is written through `path` ends up, even if it is a link to nothing yet.
std::filesystem::path real_path(const std::string& path);

/// The hidden name beside a file that kshard keeps for one purpose, such as "lock".
std::filesystem::path hidden_beside(const std::filesystem::path& file, std::string_view purpose);

/// A file's device and inode.
using FileIdentity = std::pair<dev_t, ino_t>;

enum class FileSystem { memory, nfs, other };

/// An open file. Every failure is that of `fail_on_file`.
class Descriptor {
 public:
  /// `flags` are those of POSIX's `open`, and `shown` is the path for messages.
  Descriptor(const std::filesystem::path& file, int flags, std::string shown);
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), shown_(std::move(other.shown_)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  const std::string& shown() const { return shown_; }
  struct stat status() const;
  Index size() const { return status().st_size; }
  FileIdentity identity() const;
  FileSystem file_system() const;

  /// Returns how many bytes there were before the end of the file.
  Index read(Index offset, void* data, Index bytes) const;

  /// The same bytes as a string, which is shorter at the end of the file.
  std::string read(Index offset, Index bytes) const;

  void write(Index offset, const void* data, Index bytes) const;
  void write(Index offset, std::string_view bytes) const;
  void resize(Index bytes) const;

  /// Throws unless the file can grow by so much, and holds the room until `resize` where the file system can.
  void reserve(Index bytes) const;

  /// Returns once all that was written is on the disk.
  void sync() const;

 private:
  int number_;
  std::string shown_;
};

}  // namespace kshard::detail
