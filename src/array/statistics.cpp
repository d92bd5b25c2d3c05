#include "array/cells.hpp"
#include "comm/mesh_state.hpp"

#include <kshard/array/statistics.hpp>

#include <cstring>

namespace kshard::detail {
namespace {

template <class T>
struct SquaredDistance {
  Widened<T> center;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& value) const {
    return squared_magnitude(widen(value) - center);
  }
};

struct IsNonzero {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& value) const {
    return value != T(0);
  }
};

}  // namespace

bool begin_reduction(const char* call, const Mesh& mesh, const Layout& layout, const char* op, Index value_bytes) {
  network_of(mesh).enter(call, "by", op, "of", layout.shape(), "to", value_bytes, "bytes");
  return layout.replica(mesh.rank()) == 0;
}

void sum(const AnyArray& array, void* result) {
  const ProfilingRegion region("sum");
  dispatch(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const SumOf<T> total = Convert<SumOf<T>>()(accumulate_cells<T>("sum", array, Sum(), Identity()));
    std::memcpy(result, &total, sizeof total);
  });
}

Kokkos::complex<double> mean(const char* call, const AnyArray& array) {
  const ProfilingRegion region(call);
  const Kokkos::complex<double> total = dispatch(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    using Term = std::conditional_t<std::is_integral_v<T>, Convert<double>, Identity>;
    return Kokkos::complex<double>(accumulate_cells<T>(call, array, Sum(), Term()));
  });
  const auto count = static_cast<double>(array.shape().size());
  return {total.real() / count, total.imag() / count};
}

double variance(const AnyArray& array, Index ddof) {
  const ProfilingRegion region("variance");
  const Kokkos::complex<double> center = mean("variance", array);
  const double total = dispatch(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (is_complex<T>) {
      return accumulate_cells<T>("variance", array, Sum(), SquaredDistance<T>{center});
    } else {
      return accumulate_cells<T>("variance", array, Sum(), SquaredDistance<T>{center.real()});
    }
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
