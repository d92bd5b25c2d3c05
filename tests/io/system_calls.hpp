#pragma once

// The test program has its own versions of some calls of the C library, by which it watches them or makes them fail.
// Each class acts for its lifetime.

#include <kshard/core/index.hpp>

#include <functional>

namespace kshard::test {

/// On rank 0, calls `f` before each write, truncation and renaming, and once more in the middle of each write.
class AtEachWrite {
 public:
  explicit AtEachWrite(std::function<void()> f);
  AtEachWrite(const AtEachWrite&) = delete;
  AtEachWrite& operator=(const AtEachWrite&) = delete;
  ~AtEachWrite();
};

/// On rank 0, one read fails after `count` have passed.
class FailingRead {
 public:
  explicit FailingRead(Index count);
  FailingRead(const FailingRead&) = delete;
  FailingRead& operator=(const FailingRead&) = delete;
  ~FailingRead();
};

/// On rank 0, one write finds the disk full after `count` have passed.
class FailingWrite {
 public:
  explicit FailingWrite(Index count);
  FailingWrite(const FailingWrite&) = delete;
  FailingWrite& operator=(const FailingWrite&) = delete;
  ~FailingWrite();
};

/// `flock` fails as on a file system without locks.
class WithoutLocks {
 public:
  WithoutLocks();
  WithoutLocks(const WithoutLocks&) = delete;
  WithoutLocks& operator=(const WithoutLocks&) = delete;
  ~WithoutLocks();
};

/// How many reads this process has made.
Index read_count();

}  // namespace kshard::test
