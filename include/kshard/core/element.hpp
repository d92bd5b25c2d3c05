#pragma once

#include <kshard/core/compat.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace kshard {

/// The kinds of element that kshard can compute with and store in files. Any other is `opaque`, and can only be moved.
enum class Scalar : std::uint8_t { opaque, boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, c64, c128 };

/// Its name in the code.
/// @param scalar What to describe.
std::string to_string(Scalar scalar);

/// An element type that is known only at run time.
struct ElementType {
  Scalar scalar = Scalar::opaque;  ///< The kind of number, or `opaque`.
  Index bytes = 1;                 ///< The size of one element.

  /// Whether kind and size agree. Any two opaque types of one size are equal.
  /// @param a,b The two to compare.
  friend bool operator==(const ElementType& a, const ElementType& b) {
    return a.scalar == b.scalar && a.bytes == b.bytes;
  }

  /// Whether the kind or the size differs.
  /// @param a,b The two to compare.
  friend bool operator!=(const ElementType& a, const ElementType& b) { return !(a == b); }
};

/// NumPy's name for the type, as in "float32"; "24-byte elements" for an opaque one.
/// @param type What to name.
std::string to_string(const ElementType& type);

namespace detail {

template <class T>
inline constexpr bool is_complex = std::is_same_v<std::remove_const_t<T>, Kokkos::complex<float>> ||
                                   std::is_same_v<std::remove_const_t<T>, Kokkos::complex<double>>;

template <class T>
constexpr Scalar scalar_of() {
  constexpr std::size_t bytes = sizeof(T);
  if (std::is_same_v<T, bool>) return Scalar::boolean;
  if (std::is_same_v<T, float>) return Scalar::f32;
  if (std::is_same_v<T, double>) return Scalar::f64;
  if (is_complex<T>) return bytes == 8 ? Scalar::c64 : Scalar::c128;
  if (!std::is_integral_v<T> || bytes > 8) return Scalar::opaque;
  constexpr Scalar first = std::is_signed_v<T> ? Scalar::i8 : Scalar::u8;
  return static_cast<Scalar>(static_cast<int>(first) + (bytes == 8 ? 3 : bytes / 2));
}

template <class T>
inline constexpr bool is_number = scalar_of<std::remove_const_t<T>>() != Scalar::opaque;

/// Keeps a parameter out of template argument deduction, so that `fill(doubles, 1)` converts the 1.
template <class T>
using Value = std::enable_if_t<true, std::remove_const_t<T>>;

}  // namespace detail

/// The run-time type of `T`, whether that is const or not.
template <class T>
constexpr ElementType element_type() {
  return {detail::scalar_of<std::remove_const_t<T>>(), sizeof(T)};
}

}  // namespace kshard
