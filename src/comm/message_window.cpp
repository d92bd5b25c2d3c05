#include "comm/message_window.hpp"
#include "comm/waiting.hpp"

namespace kshard::detail {
namespace {

constexpr Index full_messages_in_flight = 4;
constexpr Index messages_in_flight = 64;
constexpr Index alignment = 16;

}  // namespace

Index MessageWindow::capacity(const std::vector<const Payload*>& payloads, bool all_at_once) const {
  Index total = 0;
  for (const Payload* payload : payloads) total += round_up(payload->bytes(), alignment);
  return all_at_once ? total : std::min(total, full_messages_in_flight * options_.message_bytes);
}

Index MessageWindow::workspace_bytes(const std::vector<const Payload*>& payloads, bool all_at_once) const {
  const bool all_in_place = std::all_of(payloads.begin(), payloads.end(), [&](auto* s) { return is_in_place(*s); });
  return all_in_place ? 0 : capacity(payloads, all_at_once);
}

void MessageWindow::prepare(const std::vector<const Payload*>& payloads, bool all_at_once) {
  Index count = 0;
  for (const Payload* payload : payloads) count += ceil_div(payload->bytes(), options_.message_bytes);
  messages_.resize(static_cast<std::size_t>(all_at_once ? count : std::min(count, messages_in_flight)));
}

void MessageWindow::open(const std::vector<const Payload*>& payloads, bool all_at_once) {
  prepare(payloads, all_at_once);
  payloads_ = &payloads;
  capacity_ = capacity(payloads, all_at_once);
  if (buffer_.data() == nullptr)
    buffer_ = unconverted_queue().borrow(options_.buffer_space, workspace_bytes(payloads, all_at_once));
  payload_ = admitted_ = posted_ = retired_ = 0;
  offset_ = 0;
}

bool MessageWindow::admit(Packer& packer) {
  while (payload_ < payloads_->size() && admitted_ - retired_ < messages_.size()) {
    const Payload& payload = *(*payloads_)[payload_];
    const Index end = std::min(offset_ + options_.message_bytes, payload.bytes());
    const Index bytes = round_up(end - offset_, alignment);
    const bool is_empty = admitted_ == retired_;
    Index place = is_empty ? 0 : free_place_;
    if (place % capacity_ + bytes > capacity_) place = round_up(place, capacity_);
    if (!is_empty && place + bytes > message(retired_).place + capacity_) break;
    free_place_ = place + bytes;

    const bool in_place = is_in_place(payload);
    std::byte* const data =
        in_place ? packer.in_place(payload, options_.role) + offset_ : buffer_.data() + place % capacity_;
    if (!in_place && options_.role == Payload::Role::send) packer.pack(payload, offset_, end, data);
    message(admitted_++) = {&payload, offset_, end, place, data, MPI_REQUEST_NULL};
    offset_ = end == payload.bytes() ? 0 : end;
    if (offset_ == 0) ++payload_;
  }
  return admitted_ > posted_;
}

void MessageWindow::post(MPI_Comm comm, int tag) {
  for (; posted_ < admitted_; ++posted_) {
    Message& m = message(posted_);
    const auto count = static_cast<int>(m.end - m.begin);
    if (options_.role == Payload::Role::send) {
      MPI_Isend(m.data, count, MPI_BYTE, m.payload->peer, tag, comm, &m.request);
    } else {
      MPI_Irecv(m.data, count, MPI_BYTE, m.payload->peer, tag, comm, &m.request);
    }
  }
}

bool MessageWindow::retire(Packer& packer) {
  const std::size_t before = retired_;
  for (; retired_ < posted_; ++retired_) {
    Message& m = message(retired_);
    int done = 0;
    MPI_Test(&m.request, &done, MPI_STATUS_IGNORE);
    if (done == 0) break;
    if (options_.role == Payload::Role::receive && !is_in_place(*m.payload))
      packer.unpack(*m.payload, m.begin, m.end, m.data);
  }
  return retired_ > before;
}

void MessageWindow::cancel() {
  // One that is half received needs its sender, which may have left MPI.
  const double deadline = MPI_Wtime() + 1;
  for (std::size_t number = retired_; number < posted_; ++number) MPI_Cancel(&message(number).request);
  while (retired_ < posted_ && MPI_Wtime() < deadline) {
    if (is_complete(message(retired_).request)) ++retired_;
  }
}

}  // namespace kshard::detail
