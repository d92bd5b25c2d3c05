#pragma once

#include <kshard/array/array.hpp>
#include <kshard/array/detail/replicas.hpp>

#include <optional>

namespace kshard::detail {

/// An `OffsetView` is known by its members, so that only those who use one need its header.
template <class V, class = void>
inline constexpr bool has_offsets = false;

template <class V>
inline constexpr bool has_offsets<V, std::void_t<decltype(std::declval<const V&>().begins())>> = true;

template <class V>
auto without_offsets(const V& view) {
  if constexpr (has_offsets<V>) {
    return view.view();
  } else {
    return view;
  }
}

template <class V>
using PlainView = decltype(without_offsets(std::declval<const V&>()));

template <class V>
using ShapeFor = Shape<rank_of<PlainView<V>>>;

/// The array that shares a View, and the one that is a copy of it.
template <class V>
using SharedArray = Array<typename PlainView<V>::value_type, rank_of<PlainView<V>>>;

template <class V>
using CopiedArray = Array<typename PlainView<V>::non_const_value_type, rank_of<PlainView<V>>>;

template <class V, class Layout>
inline constexpr bool can_share = std::is_same_v<typename V::memory_space, MemorySpace> &&
                                  (std::is_same_v<typename V::array_layout, Layout> ||
                                   (rank_of<V> == 1 &&
                                    !std::is_same_v<typename V::array_layout, Kokkos::LayoutStride>));

/// One rank's View or OffsetView, whose type is known only at run time.
struct LocalView {
  Strided cells;
  Owner owner;
  ValueBits bits;
  std::optional<Dims> first_index;  ///< Of an OffsetView.
};

template <class V>
LocalView local_view(const V& view) {
  const PlainView<V> plain = without_offsets(view);
  LocalView result{strided(plain), owner_of(plain), value_bits<typename PlainView<V>::non_const_value_type>(), {}};
  if constexpr (has_offsets<V>) {
    Dims first;
    for (int d = 0; d < rank_of<PlainView<V>>; ++d) first.push_back(view.begin(d));
    result.first_index = first;
  }
  return result;
}

template <class V>
LocalView row_major_view(const V& view) {
  static_assert(can_share<PlainView<V>, Kokkos::LayoutRight>,
                "kshard: from_local shares a LayoutRight View in the default memory space; use from_local_copy, or "
                "from_local_transposed for LayoutLeft");
  return local_view(view);
}

template <class V>
LocalView column_major_view(const V& view) {
  static_assert(can_share<PlainView<V>, Kokkos::LayoutLeft>,
                "kshard: from_local_transposed shares a LayoutLeft View in the default memory space; use "
                "from_local_copy, or from_local for LayoutRight");
  return local_view(view);
}

}  // namespace kshard::detail
