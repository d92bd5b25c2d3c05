#pragma once

// Hands values of several kinds from one rank to the others.

#include "comm/communicator.hpp"

#include <kshard/io/file.hpp>

#include <cstring>

namespace kshard::detail {

/// `parcel(a, b, ...)` appends the values on the sender, and sets them on a receiver.
class Parcel {
 public:
  /// Collective.
  template <class T>
  static void broadcast(const Communicator& communicator, int root, T& value) {
    if (communicator.size() == 1) return;
    Parcel parcel(communicator.rank() == root);
    if (parcel.is_sender_) parcel(value);
    auto size = static_cast<Index>(parcel.bytes_.size());
    call_and_wait(MPI_Ibcast, &size, 1, MPI_INT64_T, root, communicator.comm());
    parcel.bytes_.resize(static_cast<std::size_t>(size));
    constexpr Index most = Index{1} << 30;
    for (Index at = 0; at < size; at += most) {
      call_and_wait(MPI_Ibcast, parcel.bytes_.data() + at, static_cast<int>(std::min(most, size - at)), MPI_BYTE, root,
                    communicator.comm());
    }
    if (!parcel.is_sender_) parcel(value);
  }

  template <class... T>
  void operator()(T&... values) {
    (pass(values), ...);
  }

 private:
  explicit Parcel(bool is_sender) : is_sender_(is_sender) {}

  void pass_bytes(void* data, std::size_t count) {
    if (is_sender_) {
      bytes_.append(static_cast<const char*>(data), count);
    } else {
      std::memcpy(data, bytes_.data() + std::exchange(read_, read_ + count), count);
    }
  }

  template <class T>
  void pass(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      pass_bytes(&value, sizeof value);
    } else {
      value.pass_to(*this);
    }
  }

  template <class Sequence>
  void pass_sequence(Sequence& values) {
    std::size_t size = values.size();
    pass(size);
    values.resize(size);
    for (auto& value : values) pass(value);
  }

  template <class T>
  void pass(std::vector<T>& values) {
    pass_sequence(values);
  }

  void pass(std::string& text) { pass_sequence(text); }

  void pass(io::DatasetInfo& d) {
    (*this)(d.name, d.type, d.shape, d.names, d.chunks, d.filters, d.stored_bytes, d.has_steps, d.stored_as, d.is_null);
  }

  void pass(io::LinkInfo& link) { (*this)(link.name, link.file, link.target, link.fault, link.is_dataset); }

  template <std::size_t Kind = 0>
  void pass_attribute(io::Attribute& attribute, std::size_t kind) {
    if constexpr (Kind < std::variant_size_v<io::Attribute::Value>) {
      if (kind != Kind) return pass_attribute<Kind + 1>(attribute, kind);
      std::variant_alternative_t<Kind, io::Attribute::Value> value{};
      if (is_sender_) value = std::get<Kind>(attribute.value());
      pass(value);
      attribute = value;
    }
  }

  void pass(io::Attribute& attribute) {
    std::size_t kind = attribute.value().index();
    pass(kind);
    pass_attribute(attribute, kind);
  }

  void pass(std::pair<std::string, io::Attribute>& entry) { (*this)(entry.first, entry.second); }

  void pass(io::Attributes& attributes) {
    std::vector<std::pair<std::string, io::Attribute>> entries(attributes.begin(), attributes.end());
    pass(entries);
    attributes = {entries.begin(), entries.end()};
  }

  bool is_sender_;
  std::string bytes_;
  std::size_t read_ = 0;
};

}  // namespace kshard::detail
