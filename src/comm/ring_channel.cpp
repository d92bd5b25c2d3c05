#include "comm/channel.hpp"

#include <chrono>

namespace kshard::detail {
namespace {

/// Passes one payload through one end of a pipe, a slot at a time.
class RingChannel final : public Channel {
 public:
  RingChannel(const Network& network, Packer& packer, const Payload& payload, Pipe& pipe)
      : log_(network.log()),
        packer_(packer),
        payload_(payload),
        pipe_(pipe),
        chunk_bytes_(std::min(network.ring()->slot_bytes(), network.settings().message_bytes)) {}

  void start(ChannelStart& /*run*/) override {
    stamp_ = log_.traffic();
    ticket_ = pipe_.reserve(ceil_div(payload_.bytes(), chunk_bytes_));
    offset_ = 0;
  }

  bool advance() override {
    if (status() == Status::done) return false;
    std::byte* const slot = packer_.sends() ? pipe_.to_fill(ticket_) : pipe_.to_empty(ticket_, stamp_);
    if (slot == nullptr) return false;
    const Index end = std::min(offset_ + chunk_bytes_, payload_.bytes());
    if (packer_.sends()) {
      fill(slot, end);
      pipe_.mark_filled(ticket_++, stamp_);
    } else {
      packer_.unpack(payload_, offset_, end, slot);
      pipe_.mark_emptied(ticket_++);
    }
    offset_ = end;
    return true;
  }

  Status status() const override { return offset_ == payload_.bytes() ? Status::done : Status::needs_calls; }

 private:
  void fill(std::byte* slot, Index end) {
    constexpr Index min_to_time = Index{16} << 10;
    if (end - offset_ < min_to_time) return packer_.pack(payload_, offset_, end, slot);
    const auto before = std::chrono::steady_clock::now();
    packer_.pack(payload_, offset_, end, slot, pipe_.stores.streams() ? Action::stream : Action::copy);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - before;
    pipe_.stores.record(time.count() / static_cast<double>(end - offset_));
  }

  const CallLog& log_;
  Packer& packer_;
  const Payload& payload_;
  Pipe& pipe_;
  Index chunk_bytes_;
  Index offset_ = 0;
  Index ticket_ = 0;
  std::uint64_t stamp_ = 0;
};

}  // namespace

std::unique_ptr<Channel> make_ring_channel(const Network& network, Packer& packer, const Payload& payload) {
  Ring* const ring = network.ring();
  Pipe* const pipe = ring == nullptr ? nullptr : packer.sends() ? ring->to(payload.peer) : ring->from(payload.peer);
  return pipe == nullptr ? nullptr : std::make_unique<RingChannel>(network, packer, payload, *pipe);
}

}  // namespace kshard::detail
