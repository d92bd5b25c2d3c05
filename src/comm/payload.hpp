#pragma once

#include "core/copier.hpp"

#include <kshard/core/detail/memory.hpp>
#include <kshard/layout/detail/schedule.hpp>

#include <algorithm>
#include <functional>
#include <vector>

namespace kshard::detail {

/// The storage of one of a schedule's arrays.
struct Field {
  ElementType type;
  Memory source;
  Memory target;
};

/// Takes some bytes that have arrived, and their offset in the target, in place of the target itself.
using Sink = std::function<void(Index offset, const std::byte* data, Index bytes)>;

/// All that a schedule moves to or from one peer, as one sequence of bytes that can be cut anywhere between numbers.
struct Payload {
  enum class Role { send, receive, local };

  struct Part {
    Block block;  ///< The side that is in the payload counts from the payload's start.
    Index begin = 0;
    Index end = 0;
    std::size_t field = 0;
    bool negate = false;
  };

  int peer = 0;
  std::vector<Part> parts;

  Index bytes() const { return parts.back().end; }

  /// Whether it is one span of an array, as it stands.
  bool is_contiguous() const { return parts.size() == 1 && parts[0].block.rank == 0 && !parts[0].negate; }

  /// Calls `f(part, block)` for the blocks that make up the bytes from `begin` to `end`.
  template <class F>
  void for_each_block(Index begin, Index end, const F& f) const {
    auto part = std::partition_point(parts.begin(), parts.end(), [&](const Part& p) { return p.end <= begin; });
    for (; part != parts.end() && part->begin < end; ++part) {
      for_each_part(part->block, std::max(begin, part->begin) - part->begin, std::min(end, part->end) - part->begin,
                    [&](const Block& block) { f(*part, block); });
    }
  }
};

/// One payload for each peer, in the order of the pieces.
std::vector<Payload> make_payloads(const std::vector<Piece>& pieces, const std::vector<Field>& fields,
                                   Payload::Role role);

/// Copies ranges of the payloads of one role between arrays and buffers. Kernels may wait for `flush`.
class Packer {
 public:
  /// `arrival` is what is done with a number in the target: `copy`, `stream` or `add`.
  Packer(Queue& queue, const std::vector<Field>& fields, Payload::Role role, bool uses_kernels, Action arrival)
      : queue_(queue),
        fields_(fields),
        copier_(queue, uses_kernels),
        role_(role),
        uses_kernels_(uses_kernels),
        arrival_(arrival) {}

  Queue& queue() const { return queue_; }
  bool sends() const { return role_ == Payload::Role::send; }
  bool uses_kernels() const { return uses_kernels_; }

  void pack(const Payload& payload, Index begin, Index end, std::byte* buffer, Action action = Action::copy);
  void unpack(const Payload& payload, Index begin, Index end, const std::byte* buffer);
  void copy_local(const Payload& payload, Index begin, Index end);
  void clear(const Payload& payload);
  void flush() { copier_.flush(); }

  /// Gives `sink` what it would unpack. It is for a contiguous payload.
  void divert_to(Sink sink) { sink_ = std::move(sink); }

  /// Whether a transport may use the array itself, and where the payload then lies.
  bool is_in_place(const Payload& payload) const {
    return payload.is_contiguous() && (sends() || arrival_ != Action::add);
  }
  std::byte* in_place(const Payload& payload) const;

 private:
  Copy arrival(const Payload::Part& part, const std::byte* source) const;

  Queue& queue_;
  const std::vector<Field>& fields_;
  Copier copier_;
  Payload::Role role_;
  bool uses_kernels_;
  Action arrival_;
  Sink sink_;
};

}  // namespace kshard::detail
