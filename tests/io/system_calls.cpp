#include "io/system_calls.hpp"
#include "support/ranks.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace kshard::test {
namespace {

struct Faults {
  std::function<void()> at_write;
  std::atomic<Index> reads = 0;
  std::atomic<Index> reads_to_pass = -1;
  std::atomic<Index> writes_to_pass = -1;
  bool has_locks = true;
};

Faults& faults() {
  static auto& all = *new Faults;  // libraries make these calls before `main`, and after it
  return all;
}

void tell_of_write() {
  std::function<void()> f = std::exchange(faults().at_write, nullptr);
  if (f) f();
  faults().at_write = std::move(f);
}

long fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

AtEachWrite::AtEachWrite(std::function<void()> f) { faults().at_write = world_rank() == 0 ? std::move(f) : nullptr; }
AtEachWrite::~AtEachWrite() { faults().at_write = nullptr; }

FailingRead::FailingRead(Index count) { faults().reads_to_pass = world_rank() == 0 ? count : -1; }
FailingRead::~FailingRead() { faults().reads_to_pass = -1; }

FailingWrite::FailingWrite(Index count) { faults().writes_to_pass = world_rank() == 0 ? count : -1; }
FailingWrite::~FailingWrite() { faults().writes_to_pass = -1; }

WithoutLocks::WithoutLocks() { faults().has_locks = false; }
WithoutLocks::~WithoutLocks() { faults().has_locks = true; }

Index read_count() { return faults().reads; }

// These take the places of the C library's. It has a second name for those that take an offset.
extern "C" {
ssize_t watched_read(int file, void* data, size_t bytes, off_t offset) __asm__("pread");
ssize_t watched_read64(int file, void* data, size_t bytes, off_t offset) __asm__("pread64");
ssize_t watched_write(int file, const void* data, size_t bytes, off_t offset) __asm__("pwrite");
ssize_t watched_write64(int file, const void* data, size_t bytes, off_t offset) __asm__("pwrite64");
int watched_truncate(int file, off_t bytes) __asm__("ftruncate");
int watched_truncate64(int file, off_t bytes) __asm__("ftruncate64");
int watched_rename(const char* from, const char* to) __asm__("rename");
int watched_lock(int file, int operation) __asm__("flock");
int skipped_sync(int file) __asm__("fsync");

ssize_t watched_read(int file, void* data, size_t bytes, off_t offset) {
  ++faults().reads;
  return faults().reads_to_pass-- == 0 ? fail_with(EIO) : syscall(SYS_pread64, file, data, bytes, offset);
}

ssize_t watched_write(int file, const void* data, size_t bytes, off_t offset) {
  if (faults().writes_to_pass-- == 0) return fail_with(ENOSPC);
  if (faults().at_write) {
    tell_of_write();
    syscall(SYS_pwrite64, file, data, bytes / 2, offset);
    tell_of_write();
  }
  return syscall(SYS_pwrite64, file, data, bytes, offset);
}

int watched_truncate(int file, off_t bytes) {
  tell_of_write();
  return static_cast<int>(syscall(SYS_ftruncate, file, bytes));
}

int watched_rename(const char* from, const char* to) {
  tell_of_write();
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int watched_lock(int file, int operation) {
  return static_cast<int>(faults().has_locks ? syscall(SYS_flock, file, operation) : fail_with(524));
}

// It matters only when a machine crashes, and would take most of the tests' time.
int skipped_sync(int /*file*/) { return 0; }

ssize_t watched_read64(int file, void* data, size_t bytes, off_t offset) {
  return watched_read(file, data, bytes, offset);
}

ssize_t watched_write64(int file, const void* data, size_t bytes, off_t offset) {
  return watched_write(file, data, bytes, offset);
}

int watched_truncate64(int file, off_t bytes) { return watched_truncate(file, bytes); }
}

}  // namespace kshard::test
