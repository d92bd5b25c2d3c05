#include "array/cells.hpp"
#include "array/widen.hpp"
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

}  // namespace kshard::detail
