#include <kshard/core/element.hpp>

#include <fmt/format.h>

namespace kshard {

std::string to_string(const ElementType& type) {
  static constexpr const char* names[] = {"",        "bool",    "int8",      "int16",     "int32",
                                          "int64",   "uint8",   "uint16",    "uint32",    "uint64",
                                          "float32", "float64", "complex64", "complex128"};
  if (type.scalar == Scalar::opaque) return fmt::format("{}-byte elements", type.bytes);
  return names[static_cast<int>(type.scalar)];
}

}  // namespace kshard
