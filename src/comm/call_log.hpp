#pragma once

#include "comm/call.hpp"

namespace kshard::detail {

struct CallRecord {
  Index number = 0;        ///< From 1; 0 stands for no call.
  std::uint64_t hash = 0;  ///< Of this call and all before it.
  Call::Arrays arrays{};
  std::array<char, 56> name{};
};

/// What one rank tells another of its calls. It travels as bytes.
struct CallSummary {
  int world_rank = 0;
  std::array<CallRecord, 16> calls{};  ///< The latest first.
  std::array<char, 1024> text{};       ///< Of the latest, with KSHARD_CHECK.

  const CallRecord& latest() const { return calls.front(); }
};

/// The message for two ranks whose hashes differ. It shows the first call in which they do.
std::string describe_mismatch(const CallSummary& a, const CallSummary& b);

/// The collective calls that this rank has made: a running hash, and a bounded history. Nothing here communicates.
class CallLog {
 public:
  /// Calls that a rank may make alone, but that must have the same arguments where all ranks make them.
  struct OptionalCalls {
    std::uint64_t arrays = 0;
    std::uint64_t arguments = 0;
  };

  void record(const Call& call, Index mesh = 0);
  void record_optional(const Call& call, Index serial);

  /// Those since this was last called.
  OptionalCalls take_optional();

  Index count() const { return count_; }
  std::uint64_t hash() const { return hash_; }
  std::string latest_call() const;

  /// Records that messages are about to go out before the ranks have compared their hashes, and returns `traffic`.
  std::uint64_t record_traffic() { return traffic_ = mix_hash(traffic_, hash_); }

  /// It is the same on two ranks as long as all those messages have matched.
  std::uint64_t traffic() const { return traffic_; }

  /// These number the meshes, and the arrays and sets of particles, that collective calls make, from 1.
  Index next_mesh() { return ++meshes_; }
  Index next_serial() { return ++serials_; }
  Index serials() const { return serials_; }

  /// The calls up to number `last`.
  CallSummary summary(Index last) const;

  /// Whether both ranks have a record of one call number, with different hashes.
  bool contradicts(const CallSummary& other) const;

  /// Puts the ranks in step again, given the largest `count` and `serials` of any.
  void restart(Index count, Index serials);

 private:
  static constexpr Index capacity = 1024;

  const CallRecord* find(Index number) const;

  std::vector<CallRecord> history_;  // circular, and empty until the first call
  std::string latest_text_;
  Index count_ = 0;
  Index meshes_ = 0;
  Index serials_ = 0;
  std::uint64_t hash_ = 0;
  std::uint64_t traffic_ = 0;
  OptionalCalls optional_;
};

}  // namespace kshard::detail
