#include "core/fail.hpp"
#include "platform/path_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <sstream>
#include <thread>

namespace kshard::detail {
namespace {

namespace fs = std::filesystem;

std::map<fs::path, std::weak_ptr<const PathLock>>& held_locks() {
  static auto& locks = *new std::map<fs::path, std::weak_ptr<const PathLock>>;  // a static file may close at any time
  return locks;
}

std::string this_host() {
  char host[256] = {};
  gethostname(host, sizeof host - 1);
  return host;
}

/// What a lock file says.
struct Holder {
  explicit Holder(const Descriptor& file) { std::istringstream(file.read(0, 300)) >> process >> host; }

  bool is_known_dead() const { return process > 0 && host == this_host() && kill(process, 0) != 0 && errno == ESRCH; }
  std::string name() const { return host.empty() ? "another process" : fmt::format("process {} on {}", process, host); }

  pid_t process = 0;
  std::string host;
};

bool is_at(const Descriptor& file, const fs::path& location) {
  struct stat there {};
  return lstat(location.c_str(), &there) == 0 && there.st_ino == file.status().st_ino;
}

}  // namespace

std::shared_ptr<const PathLock> PathLock::acquire(const std::string& path, int seconds) {
  const fs::path target = real_path(path);
  if (const auto held = held_locks().find(target); held != held_locks().end()) return held->second.lock();
  std::shared_ptr<const PathLock> lock(new PathLock(target, path, seconds));
  if (lock->file_) held_locks()[target] = lock;
  return lock;
}

PathLock::PathLock(fs::path target, std::string shown, int seconds)
    : target_(std::move(target)), shown_(std::move(shown)), location_(hidden_beside(target_, "lock")) {
  if (access(target_.parent_path().c_str(), W_OK) != 0) {
    // Nothing can be made or replaced there, so a file needs only the lock on itself. A folder has its lock inside.
    if (access((target_ / ".").c_str(), W_OK) != 0) return;
    location_ = target_ / ".kshard.lock";
  }
  constexpr int tries_per_second = 100;
  for (int tries = 0; const std::optional<std::string> rival = try_once(); ++tries) {
    if (tries > seconds * tries_per_second) fail(ErrorCode::file_access, "'{}' is being written by {}", shown_, *rival);
    std::this_thread::sleep_for(std::chrono::milliseconds(1000 / tries_per_second));
  }
  unlink(hidden_beside(target_, "tmp").c_str());
}

std::optional<std::string> PathLock::try_once() {
  file_.reset();
  const bool is_new = !failure_of([&] { file_.emplace(location_, O_RDWR | O_CREAT | O_EXCL, shown_); });
  const bool is_foreign = !is_new && access(location_.c_str(), W_OK) != 0 && errno == EACCES;
  if (!is_new) file_.emplace(location_, O_NOFOLLOW | (is_foreign ? O_RDONLY : O_RDWR | O_CREAT), shown_);

  if (flock(file_->number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return Holder(*file_).name();
    // The file system has no locks, so the lock belongs to whoever has made the file.
    if (!is_new) {
      const Holder holder(*file_);
      if (holder.is_known_dead()) unlink(location_.c_str());
      return fmt::format("{}; if that has ended, remove '{}'", holder.name(), location_.string());
    }
  }
  if (!is_at(*file_, location_)) return "another process";  // its last holder has removed it meanwhile
  failure_of([&] { file_->write(0, fmt::format("{} {}\n", getpid(), this_host())); });
  return std::nullopt;
}

PathLock::~PathLock() {
  if (!file_) return;
  unlink(location_.c_str());
  held_locks().erase(target_);
}

}  // namespace kshard::detail
