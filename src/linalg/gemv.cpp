#include "core/strided.hpp"
#include "linalg/gemv.hpp"

#include <KokkosBlas2_gemv.hpp>

namespace kshard::detail {
namespace {

/// Kokkos Kernels reaches the vendor's BLAS only for exactly these types.
template <class Data>
using BlasView =
    Kokkos::View<Data, Kokkos::LayoutLeft, Kokkos::Device<ExecutionSpace, MemorySpace>, Kokkos::MemoryUnmanaged>;

/// The row-major matrix is handed over as its column-major transpose.
template <class T>
void gemv_panel(const Strided& y, const Strided& a, const Strided& x, int summed_dim, bool adds) {
  const auto size = [](Index count) { return static_cast<std::size_t>(count); };
  const Index row_stride = a.extents[0] > 1 ? a.strides[0] : a.extents[1];
  const BlasView<const T**> padded(reinterpret_cast<const T*>(a.data), size(row_stride), size(a.extents[0]));
  const BlasView<const T**> transpose = Kokkos::subview(padded, std::pair(size(0), size(a.extents[1])), Kokkos::ALL);
  KokkosBlas::gemv(summed_dim == 1 ? "T" : "N", T(1), transpose,
                   BlasView<const T*>(reinterpret_cast<const T*>(x.data), size(x.extents[0])), T(adds ? 1.F : 0.F),
                   BlasView<T*>(reinterpret_cast<T*>(y.data), size(y.extents[0])));
}

}  // namespace

void gemv(const Strided& y, const Strided& a, const Strided& x, int summed_dim, Index most) {
  if (a.extents.size() == 0) return clear(y);
  const Scalar scalar = a.type.scalar;
  const auto panel = scalar == Scalar::f32   ? gemv_panel<float>
                     : scalar == Scalar::f64 ? gemv_panel<double>
                     : scalar == Scalar::c64 ? gemv_panel<Kokkos::complex<float>>
                                             : gemv_panel<Kokkos::complex<double>>;
  const Index height = a.strides[0] > most ? 1 : most;  // the distance between rows is an `int` too
  for (Index row = 0; row < a.extents[0]; row += height) {
    for (Index column = 0; column < a.extents[1]; column += most) {
      const Region part{{row, column}, {std::min(row + height, a.extents[0]), std::min(column + most, a.extents[1])}};
      const auto along = [&](const Strided& vector, int dim) {
        return part_of(vector, {{part.lo[dim]}, {part.hi[dim]}});
      };
      panel(along(y, 1 - summed_dim), part_of(a, part), along(x, summed_dim), summed_dim, part.lo[summed_dim] > 0);
    }
  }
}

}  // namespace kshard::detail
