#pragma once

// Between an array and a whole copy of it in host memory. All are collective, and complete on return.

#include <kshard/array/array.hpp>

#include <optional>

namespace kshard {
namespace detail {

/// The whole array on `root`, or on every rank if there is none.
Memory gather(const AnyArray& array, std::optional<int> root);

AnyArray scatter(const Strided& view, int root, const Sharding& sharding, const Ghosts& ghosts);

}  // namespace detail

/// The whole array in host memory on one rank. The others get an empty View. Collective.
/// @param array Its owned cells are copied.
/// @param root The rank that gets them, the same on all.
template <class T, int Rank>
HostView<std::remove_const_t<T>, Rank> gather(const Array<T, Rank>& array, int root = 0) {
  using Result = HostView<std::remove_const_t<T>, Rank>;
  const detail::Memory memory = detail::gather(array.erased(), root);
  if (array.mesh().rank() != root) return Result();
  return detail::dense_view<Result>(memory.data(), array.shape(), memory.owner());
}

/// The whole array in host memory on every rank. Collective.
/// @param array Its owned cells are copied.
template <class T, int Rank>
HostView<std::remove_const_t<T>, Rank> all_gather(const Array<T, Rank>& array) {
  const detail::Memory memory = detail::gather(array.erased(), std::nullopt);
  return detail::dense_view<HostView<std::remove_const_t<T>, Rank>>(memory.data(), array.shape(), memory.owner());
}

/// A new array with the shape and elements of one rank's View. Collective.
/// @param view Dense, `LayoutRight` and in host memory. Only `root`'s is looked at.
/// @param root The rank that has it, the same on all.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class V>
Array<typename V::non_const_value_type, detail::rank_of<V>> scatter(const V& view, int root, const Sharding& sharding,
                                                                    const Ghosts& ghosts = {}) {
  static_assert(Kokkos::SpaceAccessibility<Kokkos::HostSpace, typename V::memory_space>::accessible &&
                    (std::is_same_v<typename V::array_layout, Kokkos::LayoutRight> || detail::rank_of<V> == 1),
                "kshard: scatter takes a LayoutRight View in host memory, such as a kshard::HostView");
  return Array<typename V::non_const_value_type, detail::rank_of<V>>(
      detail::scatter(detail::strided(view), root, sharding, ghosts));
}

}  // namespace kshard
