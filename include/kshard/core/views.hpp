#pragma once

#include <kshard/core/detail/index_check.hpp>

#include <utility>

namespace kshard {
namespace detail {

template <class T, int Rank>
struct AddPointers : AddPointers<T*, Rank - 1> {};

template <class T>
struct AddPointers<T, 0> {
  using Type = T;
};

template <class T, int Rank>
using DataType = typename AddPointers<T, Rank>::Type;

}  // namespace detail

/// A dense row-major View in device memory.
template <class T, int Rank>
using View = Kokkos::View<detail::DataType<T, Rank>, Kokkos::LayoutRight, MemorySpace>;

/// A dense row-major View in host memory.
template <class T, int Rank>
using HostView = Kokkos::View<detail::DataType<T, Rank>, Kokkos::LayoutRight, Kokkos::HostSpace>;

/// The owned cells of a shard, indexed from 0. It is strided, because it steps over the ghosts.
template <class T, int Rank>
using ShardView = Kokkos::View<detail::DataType<T, Rank>, Kokkos::LayoutStride, MemorySpace>;

/// A `ShardView` in host memory.
template <class T, int Rank>
using HostShardView = Kokkos::View<detail::DataType<T, Rank>, Kokkos::LayoutStride, Kokkos::HostSpace>;

/// A shard as kernels see it through global indices. It reaches the owned cells and the ghosts; the ghost before
/// element 0 has index -1. Without `NDEBUG`, and in the page-protected build, any other index ends the job.
template <class T, int Rank>
class GlobalView {
 public:
  GlobalView() = default;

  /// What `Array::global` returns.
  /// @param storage The shard with its ghosts, which this keeps alive.
  /// @param origin The global index of its first cell.
  GlobalView(View<T, Rank> storage, const Point<Rank>& origin)
      : storage_(std::move(storage)), origin_(origin), data_(storage_.data()) {
    for (int d = 0; d < Rank; ++d) {
      strides_[d] = d == Rank - 1 ? 1 : static_cast<Index>(storage_.stride(d));
      offset_of_zero_ -= origin[d] * strides_[d];
    }
  }

  /// One cell, in a kernel.
  /// @param indices Its global index, one integer for each axis.
  template <class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "kshard: give one index for each axis");
    return (*this)[detail::point_of<Rank>(indices...)];
  }

  /// One cell, in a kernel.
  /// @param index Its global index.
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](const Point<Rank>& index) const {
    return at(index, std::make_integer_sequence<int, Rank>());
  }

 private:
  template <int... Axes>
  KOKKOS_FORCEINLINE_FUNCTION T& at(const Point<Rank>& index, std::integer_sequence<int, Axes...> /*axes*/) const {
#if KSHARD_CHECKS_INDICES
    const Box<Rank> held{origin_, {(origin_[Axes] + static_cast<Index>(storage_.extent(Axes)))...}};
    if (!held.contains(index)) {
      detail::abort_outside("the index", index, held, "global() reaches only this rank's shard and its ghosts");
    }
#endif
    if (detail::views_check_access()) return storage_((index[Axes] - origin_[Axes])...);
    return data_[(offset_of_zero_ + ... + (Axes == Rank - 1 ? index[Axes] : index[Axes] * strides_[Axes]))];
  }

  View<T, Rank> storage_;
  Point<Rank> origin_{};
  T* data_ = nullptr;
  Index offset_of_zero_ = 0;  // where global index 0 would lie
  Shape<Rank> strides_{};
};

namespace detail {

template <class V>
inline constexpr int rank_of = static_cast<int>(V::rank);

template <class V, int... Axes>
V dense_view(void* data, const Dims& extents, std::integer_sequence<int, Axes...> /*axes*/) {
  return V(static_cast<typename V::pointer_type>(data), static_cast<std::size_t>(extents[Axes])...);
}

/// A `View` or `HostView` of memory that `owner` holds.
template <class V>
V dense_view(void* data, const Dims& extents, const Owner& owner) {
  return with_owner(dense_view<V>(data, extents, std::make_integer_sequence<int, rank_of<V>>()), owner);
}

/// A `ShardView` or `HostShardView` of memory that `owner` holds.
template <class V>
V strided_view(void* data, const Dims& extents, const Dims& strides, const Owner& owner) {
  Kokkos::LayoutStride layout;
  for (int d = 0; d < extents.rank(); ++d) {
    layout.dimension[d] = static_cast<std::size_t>(extents[d]);
    layout.stride[d] = static_cast<std::size_t>(strides[d]);
  }
  return with_owner(V(static_cast<typename V::pointer_type>(data), layout), owner);
}

}  // namespace detail
}  // namespace kshard
