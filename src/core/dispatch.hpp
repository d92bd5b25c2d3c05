#pragma once

#include "core/fail.hpp"

#include <kshard/core/element.hpp>

namespace kshard::detail {

template <class T>
struct TypeTag {
  using Type = T;
};

/// Calls `f(TypeTag<T>())` with the C++ type of a scalar. Throws for an opaque one.
template <class F>
decltype(auto) dispatch(Scalar scalar, const F& f) {
  // clang-format off
  switch (scalar) {
    case Scalar::boolean: return f(TypeTag<bool>());
    case Scalar::i8: return f(TypeTag<std::int8_t>());
    case Scalar::i16: return f(TypeTag<std::int16_t>());
    case Scalar::i32: return f(TypeTag<std::int32_t>());
    case Scalar::i64: return f(TypeTag<std::int64_t>());
    case Scalar::u8: return f(TypeTag<std::uint8_t>());
    case Scalar::u16: return f(TypeTag<std::uint16_t>());
    case Scalar::u32: return f(TypeTag<std::uint32_t>());
    case Scalar::u64: return f(TypeTag<std::uint64_t>());
    case Scalar::f32: return f(TypeTag<float>());
    case Scalar::f64: return f(TypeTag<double>());
    case Scalar::c64: return f(TypeTag<Kokkos::complex<float>>());
    case Scalar::c128: return f(TypeTag<Kokkos::complex<double>>());
    case Scalar::opaque: break;
  }
  // clang-format on
  fail("the elements are not numbers");
}

/// The same, but gives every integer and `bool` as the signed integer of its size, for kernels that need only its bits.
template <class F>
decltype(auto) dispatch_by_size(Scalar scalar, const F& f) {
  return dispatch(scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (std::is_integral_v<T>) {
      return f(TypeTag<std::make_signed_t<std::conditional_t<std::is_same_v<T, bool>, char, T>>>());
    } else {
      return f(tag);
    }
  });
}

/// The type of the real and imaginary parts of a complex type, and any other type itself.
inline ElementType real_part(const ElementType& type) {
  if (type.scalar == Scalar::c64) return element_type<float>();
  return type.scalar == Scalar::c128 ? element_type<double>() : type;
}

inline bool is_unsigned(const ElementType& type) { return type.scalar >= Scalar::u8 && type.scalar <= Scalar::u64; }

/// Or booleans.
inline bool holds_integers(const ElementType& type) {
  return type.scalar >= Scalar::boolean && type.scalar <= Scalar::u64;
}

inline bool is_real(const ElementType& type) { return real_part(type) == type; }

}  // namespace kshard::detail
