#pragma once

#include "comm/communicator.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>

namespace kshard::detail {

/// Learns whether the slots of a pipe are better filled through the cache or past it. Between cores that share no
/// cache, taking back the lines that the reader holds is five times slower than writing to memory; and ranks may move.
class StoreChoice {
 public:
  /// Every so often it is the way that was slower, in case that has changed.
  bool streams() const { return prefers_streaming() != (fills_ % 32 == 1); }

  /// Of a fill that was made as `streams` said.
  void record(double seconds_per_byte) {
    double& estimate = streams() ? streaming_ : cached_;
    // An interrupted fill says nothing, so the estimate rises slowly and falls at once.
    estimate = estimate == 0 ? seconds_per_byte : std::min(seconds_per_byte, 1.5 * estimate);
    ++fills_;
  }

 private:
  /// With a margin, since the reader then has to go to memory too.
  bool prefers_streaming() const { return streaming_ > 0 && 1.5 * streaming_ < cached_; }

  double cached_ = 0;
  double streaming_ = 0;
  Index fills_ = 0;
};

/// One end of a few slots of shared memory, which one rank fills and another empties.
///
/// Both ends reserve sequence numbers for their transfers in the same order, and slots pass in that order. Each slot is
/// stamped with the hash of its sender's calls, and a receiver that has made others never takes it.
class Pipe {
 public:
  static constexpr Index slots = 4;

  struct Counts {
    alignas(128) std::atomic<Index> filled;
    std::uint64_t stamps[slots];
    alignas(128) std::atomic<Index> emptied;
  };

  Pipe(std::byte* memory, Index slot_bytes)
      : counts_(reinterpret_cast<Counts*>(memory)), slots_(memory + sizeof(Counts)), slot_bytes_(slot_bytes) {}

  Index slot_bytes() const { return slot_bytes_; }

  /// Returns the first of `count` sequence numbers.
  Index reserve(Index count) { return (reserved_ += count) - count; }

  /// The slot of a sequence, or null if its turn has not come.
  std::byte* to_fill(Index sequence) const {
    const bool is_next = sequence == counts_->filled.load(std::memory_order_relaxed);
    return is_next && sequence < counts_->emptied.load(std::memory_order_acquire) + slots ? slot(sequence) : nullptr;
  }
  std::byte* to_empty(Index sequence, std::uint64_t stamp) const {
    const bool is_next = sequence == counts_->emptied.load(std::memory_order_relaxed);
    const bool is_filled = is_next && sequence < counts_->filled.load(std::memory_order_acquire);
    return is_filled && counts_->stamps[sequence % slots] == stamp ? slot(sequence) : nullptr;
  }

  void mark_filled(Index sequence, std::uint64_t stamp) {
    counts_->stamps[sequence % slots] = stamp;
    counts_->filled.store(sequence + 1, std::memory_order_release);
  }
  void mark_emptied(Index sequence) { counts_->emptied.store(sequence + 1, std::memory_order_release); }

  StoreChoice stores;

 private:
  std::byte* slot(Index sequence) const { return slots_ + sequence % slots * slot_bytes_; }

  Counts* counts_;
  std::byte* slots_;
  Index slot_bytes_;
  Index reserved_ = 0;
};

/// Whether a file system of shared memory, with `free` of its `capacity` left, can spare `bytes` for the ring of so
/// many ranks. MPI keeps its own buffers there without reserving them, and dies of SIGBUS if it finds no room.
bool leaves_room_for_mpi(Index capacity, Index free, Index bytes, int ranks);

/// A pipe each way between all ranks of a node. It is mapped memory without a name, and not an MPI window, so that its
/// release waits for nobody and a killed job leaves nothing behind.
class Ring : NonCopyable {
 public:
  /// Collective over `all`. Returns null on every rank if any node cannot have one.
  static std::unique_ptr<Ring> open(const Communicator& all, const Communicator& node);

  ~Ring();

  /// The pipe to or from a rank of the mesh, or null if that is on another node.
  Pipe* pipe(int rank, bool is_outgoing);

 private:
  Ring() = default;

  bool map(int file, const Communicator& node, const std::vector<int>& members);

  std::map<std::pair<int, bool>, Pipe> pipes_;  // by the arguments of `pipe`
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace kshard::detail
