#pragma once

#include <kshard/core/detail/profiling.hpp>
#include <kshard/core/detail/queue.hpp>
#include <kshard/core/element.hpp>
#include <kshard/core/views.hpp>

namespace kshard::detail {

/// A View whose type is known only at run time. It owns nothing. Strides count elements.
struct Strided {
  std::byte* data = nullptr;
  Space space = Space::device;
  ElementType type;
  Dims extents;
  Dims strides;
};

/// Unlike `Kokkos::is_view`, these also tell a class that is derived from a View.
template <class Data, class... Properties>
std::true_type points_to_view(const Kokkos::View<Data, Properties...>*);
std::false_type points_to_view(const void*);

template <class V>
Strided strided(const V& view) {
  static_assert(decltype(points_to_view(&view))::value, "kshard: expected a Kokkos View");
  static_assert(rank_of<V> >= 1 && rank_of<V> <= max_rank, "kshard: an array has 1 to 5 axes");
  using T = typename V::non_const_value_type;
  constexpr bool on_device = std::is_same_v<typename V::memory_space, MemorySpace> ||
                             !Kokkos::SpaceAccessibility<Kokkos::HostSpace, typename V::memory_space>::accessible;
  Strided result{reinterpret_cast<std::byte*>(const_cast<T*>(view.data())),
                 on_device ? Space::device : Space::host,
                 element_type<T>(),
                 {},
                 {}};
  for (int d = 0; d < rank_of<V>; ++d) {
    result.extents.push_back(static_cast<Index>(view.extent(d)));
    result.strides.push_back(static_cast<Index>(view.stride(d)));
  }
  return result;
}

/// Copies between any two spaces and layouts. The extents are the same, and the two do not overlap. Whatever lies on
/// the host is done with on return.
void copy(Queue& queue, const Strided& target, const Strided& source, WaitFor reason = WaitFor::other);

}  // namespace kshard::detail
