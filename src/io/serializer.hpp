#pragma once

#include "comm/communicator.hpp"

#include <kshard/io/file.hpp>

#include <cstring>

namespace kshard::detail {

/// `archive(a, b, ...)` appends the values on the sender, and sets them on a receiver. A struct that is not trivially
/// copyable lists its members so in `serialize(archive)`.
class Serializer {
 public:
  /// From rank 0. Collective.
  template <class T>
  static void broadcast(const Communicator& communicator, T& value) {
    if (communicator.size() == 1) return;
    Serializer archive(communicator.rank() == 0);
    if (archive.is_sender_) archive(value);
    std::size_t size = archive.bytes_.size();
    communicator.broadcast(&size, sizeof size, 0);
    archive.bytes_.resize(size);
    communicator.broadcast(archive.bytes_.data(), static_cast<Index>(size), 0);
    if (!archive.is_sender_) archive(value);
  }

  template <class... T>
  void operator()(T&... values) {
    (pass(values), ...);
  }

 private:
  explicit Serializer(bool is_sender) : is_sender_(is_sender) {}

  template <class T>
  void pass(T& value) {
    if constexpr (!std::is_trivially_copyable_v<T>) {
      value.serialize(*this);
    } else if (is_sender_) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      std::memcpy(static_cast<void*>(&value), &bytes_[std::exchange(read_, read_ + sizeof value)], sizeof value);
    }
  }

  template <class T>
  void pass(std::vector<T>& values) {
    std::size_t size = values.size();
    pass(size);
    values.resize(size);
    for (T& value : values) pass(value);
  }

  template <class First, class Second>
  void pass(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class Item, class Container>
  void pass_as_vector(Container& container) {
    std::vector<Item> items(container.begin(), container.end());
    pass(items);
    container = Container(items.begin(), items.end());
  }

  void pass(std::string& text) { pass_as_vector<char>(text); }
  void pass(io::Attributes& attributes) { pass_as_vector<std::pair<std::string, io::Attribute>>(attributes); }
  void pass(io::LinkInfo& link) { (*this)(link.name, link.file, link.target, link.fault, link.is_dataset); }
  void pass(io::DatasetInfo& d) {
    (*this)(d.name, d.type, d.shape, d.names, d.chunks, d.filters, d.stored_bytes, d.has_steps, d.stored_as, d.is_null);
  }

  /// Each alternative in turn says whether it is the one.
  template <std::size_t Kind = 0>
  void pass(io::Attribute& attribute) {
    if constexpr (Kind < std::variant_size_v<io::Attribute::Value>) {
      bool is_held = attribute.value().index() == Kind;
      pass(is_held);
      if (!is_held) return pass<Kind + 1>(attribute);
      std::variant_alternative_t<Kind, io::Attribute::Value> value{};
      if (is_sender_) value = std::get<Kind>(attribute.value());
      pass(value);
      attribute = value;
    }
  }

  bool is_sender_;
  std::string bytes_;
  std::size_t read_ = 0;
};

}  // namespace kshard::detail
