#include "array/cells.hpp"
#include "comm/mesh_state.hpp"

#include <kshard/array/statistics.hpp>

#include <cstring>

namespace kshard::detail {
namespace {

struct SquaredDistance {
  Kokkos::complex<double> center;
  Widen<double> real;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& value) const {
    if constexpr (is_complex<T>) {
      return squared_magnitude(widen(value) - center);
    } else {
      return squared_magnitude(real(value) - center.real());
    }
  }
};

struct IsNonzero {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& value) const {
    return value != T(0);
  }
};

/// Adds integers as `Wide`.
template <class T, class Wide>
auto total_of(const char* call, const AnyArray& array) {
  if constexpr (std::is_integral_v<T>) {
    return accumulate_cells<T>(call, array, Sum(), Widen<Wide>{bias_of(array.element_type())});
  } else {
    return accumulate_cells<T>(call, array, Sum(), Identity());
  }
}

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

bool begin_reduction(const char* call, const Mesh& mesh, const Layout& layout, const char* op, Index value_bytes) {
  network_of(mesh).enter(call, "by", op, "of", layout.shape(), "to", value_bytes, "bytes");
  return layout.replica(mesh.rank()) == 0;
}

void sum(const AnyArray& array, void* result) {
  const ProfilingRegion region("sum");
  dispatch_by_size(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const SumOf<T> total = Convert<SumOf<T>>()(total_of<T, Index>("sum", array));
    std::memcpy(result, &total, sizeof total);
  });
}

Kokkos::complex<double> mean(const char* call, const AnyArray& array) {
  const ProfilingRegion region(call);
  const Kokkos::complex<double> total = dispatch_for_reals(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    using Wide = std::conditional_t<sizeof(T) <= 2, Index, double>;  // 2^47 short ones could not wrap around
    return Convert<Kokkos::complex<double>>()(total_of<T, Wide>(call, array));
  });
  const auto count = static_cast<double>(array.shape().size());
  return {total.real() / count, total.imag() / count};
}

double variance(const AnyArray& array, Index ddof) {
  const ProfilingRegion region("variance");
  const SquaredDistance term{mean("variance", array), {bias_of(array.element_type())}};
  const double total = dispatch_for_reals(array.element_type().scalar, [&](auto tag) {
    return accumulate_cells<typename decltype(tag)::Type>("variance", array, Sum(), term);
  });
  return total / std::max(static_cast<double>(array.shape().size()) - static_cast<double>(ddof), 0.0);
}

Index count_nonzero(const char* call, const AnyArray& array) {
  const ProfilingRegion region(call);
  return dispatch_by_size(array.element_type().scalar, [&](auto tag) {
    return accumulate_cells<typename decltype(tag)::Type>(call, array, Sum(), IsNonzero());
  });
}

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
