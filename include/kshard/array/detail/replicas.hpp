#pragma once

#include <kshard/array/any_array.hpp>

#include <cstring>
#include <string_view>

namespace kshard::detail {

/// For each byte of an element, the bits that are not padding. It is empty where the compiler cannot tell.
using ValueBits = std::vector<unsigned char>;

template <class T>
ValueBits value_bits() {
  if constexpr (is_number<T> || std::has_unique_object_representations_v<T>) {
    return ValueBits(sizeof(T), 0xFF);  // NOLINT(modernize-return-braced-init-list): that would list two bytes
  } else {
#if KSHARD_GCC >= 11
    alignas(T) unsigned char bytes[sizeof(T)];
    std::memset(bytes, 0xFF, sizeof bytes);
    __builtin_clear_padding(reinterpret_cast<std::remove_const_t<T>*>(bytes));
    return ValueBits(bytes, bytes + sizeof bytes);
#else
    return {};
#endif
  }
}

/// Collective. Throws on every rank, ending with `advice`, unless all ranks that hold a shard have the same owned
/// cells. All NaNs are equal here, and so are both zeros. Without replicas, or without `bits`, it does nothing.
void expect_equal_replicas(std::string_view call, const AnyArray& array, const ValueBits& bits,
                           std::string_view advice);

}  // namespace kshard::detail
