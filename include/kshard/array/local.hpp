#pragma once

// Between arrays and the Views, or OffsetViews, that each rank has of its own.

#include <kshard/array/detail/local_view.hpp>

namespace kshard {
namespace detail {

AnyArray adopt(const LocalView& view, const std::optional<Dims>& shape, const Sharding& sharding,
               const std::optional<Ghosts>& ghosts);
AnyArray adopt_transposed(const LocalView& view, const std::optional<Dims>& shape, const Sharding& sharding,
                          const std::optional<Ghosts>& ghosts, const AxisNames& names);
AnyArray adopt_copy(const LocalView& view, const std::optional<Dims>& shape, const Sharding& sharding,
                    const std::optional<Ghosts>& ghosts);

void copy_to_shard(const AnyArray& array, const Strided& view);
void copy_from_shard(const Strided& view, const AnyArray& array);

}  // namespace detail

/// An array that shares each rank's `LayoutRight` View, without a copy. The extents include the ghosts, and the cuts
/// follow from them. Collective; throws on every rank if the Views do not make up `shape`, or replicas differ.
///
/// A face that two neighbours hold is a ghost of one, as in `Ghosts::low_high(1, 2)`. At the end of the domain that
/// extra layer is owned if `shape` counts it. Ranks may also give other widths there themselves.
/// @param view This rank's shard with its ghosts: a dense View or OffsetView in device memory.
/// @param shape The global extents, without ghosts.
/// @param sharding Which mesh axes cut each dimension.
/// @param ghosts The widths that the View includes. By default there are none, or those that an OffsetView's indices
///   show.
template <class V>
detail::SharedArray<V> from_local(const V& view, const detail::ShapeFor<V>& shape, const Sharding& sharding,
                                  const std::optional<Ghosts>& ghosts = {}) {
  return detail::SharedArray<V>(detail::adopt(detail::row_major_view(view), Dims(shape), sharding, ghosts));
}

/// `from_local` with the shape that the Views make up. Collective.
/// @param view This rank's shard with its ghosts: a dense View or OffsetView in device memory.
/// @param sharding Which mesh axes cut each dimension.
/// @param ghosts The widths that the View includes; by default none.
template <class V>
detail::SharedArray<V> from_local(const V& view, const Sharding& sharding, const std::optional<Ghosts>& ghosts = {}) {
  return detail::SharedArray<V>(detail::adopt(detail::row_major_view(view), {}, sharding, ghosts));
}

/// `from_local` for a `LayoutLeft` View. All arguments are in the order of the View's axes. The array has them in
/// reverse, so that `view(i, j)` is its element `(j, i)`. Collective.
/// @param view This rank's shard with its ghosts: a dense View or OffsetView in device memory.
/// @param shape The global extents, without ghosts.
/// @param sharding Which mesh axes cut each dimension.
/// @param ghosts The widths that the View includes. By default there are none, or those that an OffsetView's indices
///   show.
/// @param names One for each axis, or none.
template <class V>
detail::SharedArray<V> from_local_transposed(const V& view, const detail::ShapeFor<V>& shape, const Sharding& sharding,
                                             const std::optional<Ghosts>& ghosts = {}, const AxisNames& names = {}) {
  return detail::SharedArray<V>(
      detail::adopt_transposed(detail::column_major_view(view), Dims(shape), sharding, ghosts, names));
}

/// `from_local_transposed` with the shape that the Views make up. Collective.
/// @param view This rank's shard with its ghosts: a dense View or OffsetView in device memory.
/// @param sharding Its spec must read the same in both orders, unless it is `partitioned(mesh)` of a mesh with several
///   axes.
/// @param ghosts The widths that the View includes. They must read the same in both orders.
template <class V>
detail::SharedArray<V> from_local_transposed(const V& view, const Sharding& sharding,
                                             const std::optional<Ghosts>& ghosts = {}) {
  return detail::SharedArray<V>(detail::adopt_transposed(detail::column_major_view(view), {}, sharding, ghosts, {}));
}

/// As `from_local`, but a copy, ghosts included. The axes keep their order. Collective.
/// @param view This rank's shard with its ghosts: a View or OffsetView of any layout and space.
/// @param shape The global extents, without ghosts.
/// @param sharding Which mesh axes cut each dimension.
/// @param ghosts The widths that the View includes. By default there are none, or those that an OffsetView's indices
///   show.
template <class V>
detail::CopiedArray<V> from_local_copy(const V& view, const detail::ShapeFor<V>& shape, const Sharding& sharding,
                                       const std::optional<Ghosts>& ghosts = {}) {
  return detail::CopiedArray<V>(detail::adopt_copy(detail::local_view(view), Dims(shape), sharding, ghosts));
}

/// `from_local_copy` with the shape that the Views make up. Collective.
/// @param view This rank's shard with its ghosts: a View or OffsetView of any layout and space.
/// @param sharding Which mesh axes cut each dimension.
/// @param ghosts The widths that the View includes; by default none.
template <class V>
detail::CopiedArray<V> from_local_copy(const V& view, const Sharding& sharding,
                                       const std::optional<Ghosts>& ghosts = {}) {
  return detail::CopiedArray<V>(detail::adopt_copy(detail::local_view(view), {}, sharding, ghosts));
}

/// Copies a View into this rank's shard. Not collective.
/// @param array The target.
/// @param view Of any layout and space. With the extents of the owned cells it stands for those, and with those of
///   `local()` for the ghosts too. Others throw, on that rank alone.
template <class T, int Rank, class V>
void copy_from_local(const Array<T, Rank>& array, const V& view) {
  static_assert(std::is_same_v<detail::CopiedArray<V>, detail::NewArray<T, Rank>>,
                "kshard: the View must have the array's element type and rank");
  detail::copy_to_shard(detail::writable(array), detail::strided(detail::without_offsets(view)));
}

/// Copies this rank's shard into a View. One in host memory is complete on return. Not collective.
/// @param view Of any layout and space. With the extents of the owned cells it stands for those, and with those of
///   `local()` for the ghosts too. Others throw, on that rank alone.
/// @param array The source.
template <class V, class T, int Rank>
void copy_to_local(const V& view, const Array<T, Rank>& array) {
  static_assert(std::is_same_v<detail::SharedArray<V>, detail::NewArray<T, Rank>>,
                "kshard: the View must be writable, and have the array's element type and rank");
  detail::copy_from_shard(detail::strided(detail::without_offsets(view)), array.erased());
}

/// A copy of this rank's owned cells in host memory, indexed from 0 and complete on return. Not collective.
/// @param array The source.
template <class T, int Rank>
HostView<std::remove_const_t<T>, Rank> to_host(const Array<T, Rank>& array) {
  const detail::ProfilingRegion region("to_host");
  const Dims& extents = array.erased().state().interior.extents;
  const detail::Memory memory(detail::Space::host, extents.size() * Index{sizeof(T)}, "kshard::to_host");
  auto view = detail::dense_view<HostView<std::remove_const_t<T>, Rank>>(memory.data(), extents, memory.owner());
  detail::Strided target = detail::strided(view);
  target.space = detail::Space::host;
  detail::copy(detail::queue_of(array.mesh()), target, array.erased().state().interior, detail::WaitFor::result);
  return view;
}

}  // namespace kshard
