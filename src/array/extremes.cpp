#include "core/dispatch.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/statistics.hpp>

#include <cstring>

namespace kshard::detail {
namespace {

template <class T>
struct Candidate {
  T value;
  Index index;
};

/// A map that is its own inverse, and after which the wanted extreme is the least value of a signed type. One kernel
/// for each size then serves both ends, and unsigned integers too.
template <class T>
struct SortKey {
  T flip;

  SortKey(Scalar scalar, bool is_min) : flip(is_min ? 1 : -1) {
    if constexpr (std::is_integral_v<T>) {
      const bool is_unsigned = scalar >= Scalar::u8 && scalar <= Scalar::u64;
      flip = static_cast<T>((is_min ? 0 : -1) ^ (is_unsigned ? std::numeric_limits<T>::min() : 0));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator()(T value) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(value ^ flip);
    } else {
      return value * flip;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Candidate<T> operator()(T value, Index index) const { return {(*this)(value), index}; }
};

struct FirstMinimum {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Candidate<T> operator()(const Candidate<T>& a, const Candidate<T>& b) const {
    if (beats(a.value, b.value)) return a;
    return beats(b.value, a.value) || b.index < a.index ? b : a;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static bool beats(const T& a, const T& b) {
    return a < b || (is_nan(a) && !is_nan(b));
  }
};

/// Begins the call, and calls `f` with the `SortKey` of an array that has extremes.
template <class F>
void with_sort_key(const char* call, const AnyArray& array, bool is_min, const F& f) {
  const ProfilingRegion region(call);
  enter_call(call, {&array});
  if (array.shape().size() == 0) fail("{}: shape {} has no elements", call, to_string(array.shape()));
  const Scalar scalar = array.element_type().scalar;
  dispatch_by_size(scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (!is_complex<T>) f(SortKey<T>(scalar, is_min));
  });
}

}  // namespace

void extreme(const AnyArray& array, bool is_min, void* result) {
  const char* const call = is_min ? "min" : "max";
  const Strided& cells = array.state().interior;
  with_sort_key(call, array, is_min, [&](auto key) {
    using T = decltype(key.flip);
    const T value = key(accumulate(call, array.mesh(), array.layout(), Min(),
                                   element_loop(cells.extents, key, operand<const T>(cells))));
    std::memcpy(result, &value, sizeof value);
  });
}

Index place_of_extreme(const AnyArray& array, bool is_min) {
  const char* const call = is_min ? "argmin" : "argmax";
  const Strided& cells = array.state().interior;
  Index place = 0;
  with_sort_key(call, array, is_min, [&](auto key) {
    using T = decltype(key.flip);
    const Candidate<T> none{Reduction<Min, T>::make(Min()).identity, std::numeric_limits<Index>::max()};
    const auto loop = element_loop(cells.extents, key, operand<const T>(cells), flat_indices(array));
    place = accumulate(call, array.mesh(), array.layout(), Reducer{none, FirstMinimum()}, loop).index;
  });
  return place;
}

}  // namespace kshard::detail
