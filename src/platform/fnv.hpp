#pragma once

#include <cstdint>
#include <string_view>

namespace kshard::detail {

/// The 64-bit FNV-1a hash. A change to any one byte changes it.
class Fnv {
 public:
  Fnv& add(std::string_view bytes) {
    for (const char byte : bytes) hash_ = (hash_ ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
    return *this;
  }

  std::uint64_t hash() const { return hash_; }

 private:
  std::uint64_t hash_ = 0xCBF29CE484222325U;
};

/// The bytes of objects that have no padding.
template <class T>
std::string_view as_bytes(const T* objects, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(objects), count * sizeof(T)};
}

}  // namespace kshard::detail
