#pragma once

// Between arrays and the Views that each rank has of its own.

#include <kshard/array/array.hpp>

namespace kshard {
namespace detail {

AnyArray adopt(std::string_view call, const Strided& view, const Owner& owner, const Sharding& sharding,
               const Ghosts& ghosts);
AnyArray adopt_copy(const Strided& view, const Sharding& sharding, const Ghosts& ghosts);

/// Copies, or throws if the extents differ.
void copy_shard(std::string_view call, const Strided& target, const Strided& source);

Strided transposed(Strided view);

template <class V, class Layout>
inline constexpr bool can_share = std::is_same_v<typename V::memory_space, MemorySpace> &&
                                  (std::is_same_v<typename V::array_layout, Layout> ||
                                   (rank_of<V> == 1 &&
                                    !std::is_same_v<typename V::array_layout, Kokkos::LayoutStride>));

}  // namespace detail

/// An array that shares each rank's `LayoutRight` View, without a copy. The global shape and the cuts follow from the
/// extents, which include the ghosts. Collective; throws on every rank if the Views do not fit together.
template <class V>
Array<typename V::value_type, detail::rank_of<V>> from_local(const V& view, const Sharding& sharding,
                                                             const Ghosts& ghosts = {}) {
  static_assert(detail::can_share<V, Kokkos::LayoutRight>,
                "kshard: from_local shares a LayoutRight View in the default memory space; use from_local_copy, or "
                "from_local_transposed for LayoutLeft");
  return Array<typename V::value_type, detail::rank_of<V>>(
      detail::adopt("from_local", detail::strided(view), detail::owner_of(view), sharding, ghosts));
}

/// The same for a `LayoutLeft` View. The array has its axes in reverse, and `sharding` and `ghosts` describe the array.
template <class V>
Array<typename V::value_type, detail::rank_of<V>> from_local_transposed(const V& view, const Sharding& sharding,
                                                                        const Ghosts& ghosts = {}) {
  static_assert(detail::can_share<V, Kokkos::LayoutLeft>,
                "kshard: from_local_transposed shares a LayoutLeft View in the default memory space; use "
                "from_local_copy, or from_local for LayoutRight");
  return Array<typename V::value_type, detail::rank_of<V>>(detail::adopt(
      "from_local_transposed", detail::transposed(detail::strided(view)), detail::owner_of(view), sharding, ghosts));
}

/// A new array whose owned cells are a copy of each rank's View, of any layout and space. Collective.
template <class V>
Array<typename V::non_const_value_type, detail::rank_of<V>> from_local_copy(const V& view, const Sharding& sharding,
                                                                            const Ghosts& ghosts = {}) {
  return Array<typename V::non_const_value_type, detail::rank_of<V>>(
      detail::adopt_copy(detail::strided(view), sharding, ghosts));
}

/// These two copy the owned cells from and to a View of their extents, of any layout and space. They are not
/// collective, so wrong extents throw on that rank alone.
template <class T, int Rank, class V>
void copy_from_local(const Array<T, Rank>& array, const V& view) {
  static_assert(std::is_same_v<typename V::const_value_type, const T> && detail::rank_of<V> == Rank,
                "kshard: the View must have the array's element type and rank");
  detail::copy_shard("copy_from_local", detail::writable(array).state().interior, detail::strided(view));
}

template <class V, class T, int Rank>
void copy_to_local(const V& view, const Array<T, Rank>& array) {
  static_assert(std::is_same_v<typename V::value_type, std::remove_const_t<T>> && detail::rank_of<V> == Rank,
                "kshard: the View must be writable, and have the array's element type and rank");
  detail::copy_shard("copy_to_local", detail::strided(view), array.erased().state().interior);
}

/// A copy of the owned cells. Not collective.
template <class T, int Rank>
HostView<std::remove_const_t<T>, Rank> to_host(const Array<T, Rank>& array) {
  const Dims& extents = array.erased().state().interior.extents;
  const detail::Memory memory(detail::Space::host, extents.size() * Index{sizeof(T)}, "kshard::to_host");
  auto view = detail::dense_view<HostView<std::remove_const_t<T>, Rank>>(memory.data(), extents, memory.owner());
  detail::Strided target = detail::strided(view);
  target.space = detail::Space::host;
  detail::copy(target, array.erased().state().interior);
  return view;
}

}  // namespace kshard
