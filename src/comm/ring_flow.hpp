#pragma once

#include "comm/payload.hpp"
#include "comm/ring.hpp"

#include <chrono>
#include <functional>

namespace kshard::detail {

/// Passes one payload through one end of a pipe, a slot at a time.
class RingFlow {
 public:
  RingFlow(const Payload& payload, Payload::Role role, Pipe& pipe, Index chunk_bytes)
      : payload_(&payload), pipe_(&pipe), chunk_bytes_(chunk_bytes), offset_(payload.bytes()), role_(role) {}

  void open(std::uint64_t stamp) {
    stamp_ = stamp;
    ticket_ = pipe_->reserve(ceil_div(payload_->bytes(), chunk_bytes_));
    offset_ = 0;
  }

  /// For a contiguous payload that is received.
  void divert_to(Sink sink) { sink_ = std::move(sink); }

  bool is_done() const { return offset_ == payload_->bytes(); }

  /// Moves one slot if its turn has come. The packer must work on the host.
  bool advance(Packer& packer) {
    if (is_done()) return false;
    const bool sends = role_ == Payload::Role::send;
    std::byte* const slot = sends ? pipe_->to_fill(ticket_) : pipe_->to_empty(ticket_, stamp_);
    if (slot == nullptr) return false;
    const Index end = std::min(offset_ + chunk_bytes_, payload_->bytes());
    if (sends) {
      fill(packer, slot, end);
      pipe_->mark_filled(ticket_++, stamp_);
    } else {
      sink_ ? sink_(payload_->parts.front().block.target + offset_, slot, end - offset_)
            : packer.unpack(*payload_, offset_, end, slot);
      pipe_->mark_emptied(ticket_++);
    }
    offset_ = end;
    return true;
  }

 private:
  void fill(Packer& packer, std::byte* slot, Index end) {
    constexpr Index min_to_time = Index{16} << 10;
    if (end - offset_ < min_to_time) return packer.pack(*payload_, offset_, end, slot);
    const auto start = std::chrono::steady_clock::now();
    packer.pack(*payload_, offset_, end, slot, pipe_->stores.streams() ? Action::stream : Action::copy);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    pipe_->stores.record(time.count() / static_cast<double>(end - offset_));
  }

  const Payload* payload_;
  Pipe* pipe_;
  Index chunk_bytes_;
  Index offset_;
  Index ticket_ = 0;
  std::uint64_t stamp_ = 0;
  Payload::Role role_;
  Sink sink_;
};

}  // namespace kshard::detail
