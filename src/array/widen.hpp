#pragma once

// Kernels that widen integers are the slowest to compile, so one serves the signed and the unsigned type of a size.

#include "core/numbers.hpp"

namespace kshard::detail {

/// Converts an element that `dispatch_by_size` has given a signed type. An unsigned one of 64 bits would wrap around.
template <class R>
struct Widen {
  Index bias = 0;  ///< Half the range of an unsigned type, by which flipping the top bit lowers its values.

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION R operator()(const T& value) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<R>(static_cast<T>(value ^ static_cast<T>(bias))) + static_cast<R>(bias);
    } else {
      return Convert<R>()(value);
    }
  }
};

inline Index bias_of(const ElementType& type) {
  return type.scalar >= Scalar::u8 && type.scalar <= Scalar::u32 ? Index{1} << (8 * type.bytes - 1) : 0;
}

/// Dispatches for a kernel that widens to floating point.
template <class F>
decltype(auto) dispatch_for_reals(Scalar scalar, const F& f) {
  return scalar == Scalar::u64 ? f(TypeTag<std::uint64_t>()) : dispatch_by_size(scalar, f);
}

}  // namespace kshard::detail
