#pragma once

#include "comm/payload.hpp"

#include <mpi.h>

namespace kshard::detail {

/// Sends or receives payloads through MPI, in messages of bounded size and with bounded bytes in flight.
///
/// Messages enter and leave the window in the order of the payloads. The earliest unfinished message of the job is thus
/// in the windows of both its ends, so there is no deadlock; and arrivals are unpacked in a fixed order.
class MessageWindow {
 public:
  struct Options {
    Payload::Role role;
    Space buffer_space;
    Index message_bytes;
    bool works_in_place;  ///< Whether MPI may use the array itself, where a payload is contiguous.
  };

  explicit MessageWindow(const Options& options) : options_(options) {}

  /// Starts on the payloads, which it keeps a reference to. With `all_at_once` the window is as large as they are.
  void open(const std::vector<const Payload*>& payloads, bool all_at_once);

  /// Makes the room for its records that `open` would.
  void prepare(const std::vector<const Payload*>& payloads, bool all_at_once);

  /// Gives the next `open` a buffer of `workspace_bytes`, so that it borrows none.
  void lend(std::byte* buffer) { buffer_ = {buffer, 0, Owner()}; }

  /// The size of the buffer that `open` would borrow.
  Index workspace_bytes(const std::vector<const Payload*>& payloads, bool all_at_once) const;

  /// Each of these says whether it found work. Messages that `admit` has taken in, and packed, wait for `post`.
  bool admit(Packer& packer);
  void post(MPI_Comm comm, int tag);
  bool retire(Packer& packer);

  bool is_all_posted() const { return payload_ == payloads_->size() && posted_ == admitted_; }
  bool is_done() const { return is_all_posted() && retired_ == posted_; }

  /// Takes back the receives that no message has met.
  void cancel();

  /// Gives back the buffer.
  void close() { buffer_ = {}; }

 private:
  struct Message {
    const Payload* payload;
    Index begin;
    Index end;
    Index place;  // in the circular buffer, counted without wrapping
    std::byte* data;
    MPI_Request request;
  };

  Index capacity(const std::vector<const Payload*>& payloads, bool all_at_once) const;
  bool is_in_place(const Payload& payload) const { return options_.works_in_place && payload.is_contiguous(); }
  Message& message(std::size_t number) { return messages_[number % messages_.size()]; }

  Options options_;
  const std::vector<const Payload*>* payloads_ = nullptr;
  std::vector<Message> messages_;
  Memory buffer_;
  Index capacity_ = 0;
  Index free_place_ = 0;
  std::size_t payload_ = 0;  // where the next message begins
  Index offset_ = 0;
  std::size_t admitted_ = 0;
  std::size_t posted_ = 0;
  std::size_t retired_ = 0;
};

}  // namespace kshard::detail
