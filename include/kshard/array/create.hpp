#pragma once

// Every function that returns an array is collective, and allocates only this rank's shard. If that or a callback fails
// on any rank, all throw the same `Error`. Ghosts start at zero, except where a function says otherwise.

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/detail/replicas.hpp>
#include <kshard/core/for_each.hpp>

namespace kshard {
namespace detail {

/// Both run `fill` once on each rank, agree on its failure, and compare the replicas. The second gives it host memory
/// for the owned cells.
void fill_by_callback(const AnyArray& array, const ValueBits& bits, FunctionRef<void()> fill);
void fill_by_host_callback(const AnyArray& array, const ValueBits& bits,
                           FunctionRef<void(const Strided&, const Owner&)> fill);

/// Begins `full`, whose value must be the same on every rank.
void enter_full(const Mesh& mesh, const ElementType& type, const void* value);

/// The shape of `device_arange`.
Dims one_per_block(const Mesh& mesh, int rank);

template <class T, int Rank>
Array<T, Rank> make(std::string_view call, const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts,
                    Zeroed zeroed) {
  static_assert(!std::is_const_v<T>, "kshard: make an array of writable elements, and convert it to const afterwards");
  return Array<T, Rank>(allocate(call, element_type<T>(), shape, sharding, ghosts, zeroed));
}

template <class T, int Rank, class F>
struct StoreAtIndex {
  GlobalView<T, Rank> out;
  F f;

  template <class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION Assignment<T> operator()(Indices... indices) const {
    return {&out(indices...), ConvertResult<T>()(f(indices...))};
  }
};

}  // namespace detail

/// Sets every cell, ghosts included. Not collective.
/// @param array What to set.
/// @param value This rank's own. For an array of integers, a real does not compile, and one out of their range throws.
template <class T, int Rank, class U = detail::Value<T>>
void fill(const Array<T, Rank>& array, const U& value) {
  const detail::ProfilingRegion region("fill");
  detail::fill_cells(detail::queue_of(array.mesh()), detail::writable(array).state().storage,
                     detail::convert_scalar<T>("fill", value));
}

/// A new array with every cell unset, ghosts included. Collective.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none.
template <class T, int Rank>
Array<T, Rank> empty(const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts = {}) {
  return detail::make<T>("empty", shape, sharding, ghosts, detail::Zeroed::nothing);
}

/// A new array with zero bytes in every cell, ghosts included. Collective.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none.
template <class T, int Rank>
Array<T, Rank> zeros(const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts = {}) {
  return detail::make<T>("zeros", shape, sharding, ghosts, detail::Zeroed::everything);
}

/// A new array with one value in every cell, ghosts included. Collective.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param value The same on every rank, and converted as by `fill`.
/// @param ghosts Their widths; by default there are none.
template <class T, int Rank, class U = detail::Value<T>>
Array<T, Rank> full(const Shape<Rank>& shape, const Sharding& sharding, const U& value, const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("full");
  const auto element = detail::convert_scalar<T>("full", value);
  detail::enter_full(sharding.mesh(), element_type<T>(), &element);
  auto array = detail::make<T>("full", shape, sharding, ghosts, detail::Zeroed::nothing);
  fill(array, element);
  return array;
}

/// A new array with 1 in every cell, ghosts included. Collective.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none.
template <class T, int Rank>
Array<T, Rank> ones(const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("ones");
  auto array = detail::make<T>("ones", shape, sharding, ghosts, detail::Zeroed::nothing);
  fill(array, T(1));
  return array;
}

/// A new array with every cell unset. Collective.
/// @param model It gives the type, shape, sharding, ghosts and names.
template <class T, int Rank>
detail::NewArray<T, Rank> empty_like(const Array<T, Rank>& model) {
  return detail::NewArray<T, Rank>(
      detail::allocate_like("empty_like", model.erased(), element_type<T>(), detail::Zeroed::nothing));
}

/// A new array of zeros, ghosts included. Collective.
/// @param model It gives the type, shape, sharding, ghosts and names.
template <class T, int Rank>
detail::NewArray<T, Rank> zeros_like(const Array<T, Rank>& model) {
  return detail::NewArray<T, Rank>(
      detail::allocate_like("zeros_like", model.erased(), element_type<T>(), detail::Zeroed::everything));
}

/// A new array in which each element holds its row-major global index. Collective.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank>
Array<T, Rank> arange(const Shape<Rank>& shape, const Sharding& sharding, const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("arange");
  auto array = detail::make<T>("arange", shape, sharding, ghosts, detail::Zeroed::ghosts);
  detail::assign<T>(detail::queue_of(array.mesh()), "kshard::arange", array.erased().state().interior,
                    detail::Identity(), detail::flat_indices(array.erased()));
  return array;
}

/// A new array, from a function of the global index. Collective.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param f `f(i, j, ...)` runs on the device for each owned element, and gives its value. It does not compile if that
///   is real and `T` an integer.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank, class F>
Array<T, Rank> from_function(const Shape<Rank>& shape, const Sharding& sharding, const F& f,
                             const Ghosts& ghosts = {}) {
  if constexpr (detail::is_index_functor<F, Rank>()) {
    const detail::ProfilingRegion region("from_function");
    auto array = detail::make<T>("from_function", shape, sharding, ghosts, detail::Zeroed::ghosts);
    using Kernel = detail::StoreAtIndex<T, Rank, F>;
    detail::launch(detail::queue_of(array.mesh()), "kshard::from_function",
                   detail::BoxLoop<Rank, Kernel>(array.box(), Kernel{array.global(), f}));
    return array;
  } else {
    return {};
  }
}

/// A new array, whose shard each rank fills by itself. Collective: if `f` throws on any rank, all do, as they do if
/// ranks with the same box get other values.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param f `f(const Box<Rank>&, ShardView<T, Rank>)` is called once on each rank, one with an empty shard too. The
///   View is the owned cells, in device memory and indexed from 0. Its kernels go on the mesh's instance.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank, class F>
Array<T, Rank> from_callback(const Shape<Rank>& shape, const Sharding& sharding, F&& f, const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("from_callback");
  auto array = detail::make<T>("from_callback", shape, sharding, ghosts, detail::Zeroed::ghosts);
  detail::fill_by_callback(array.erased(), detail::value_bits<T>(), [&] {
    const Box<Rank> box = array.box();
    auto shard = array.interior();
    f(box, shard);
  });
  return array;
}

/// `from_callback` for plain host code. Collective.
/// @param shape The global extents.
/// @param sharding How the array is cut.
/// @param f `f(const Box<Rank>&, HostShardView<T, Rank>)` fills the owned cells. On a GPU they are copied over
///   afterwards.
/// @param ghosts Their widths; by default there are none. They start at zero.
template <class T, int Rank, class F>
Array<T, Rank> from_host_callback(const Shape<Rank>& shape, const Sharding& sharding, F&& f,
                                  const Ghosts& ghosts = {}) {
  const detail::ProfilingRegion region("from_host_callback");
  auto array = detail::make<T>("from_host_callback", shape, sharding, ghosts, detail::Zeroed::ghosts);
  detail::fill_by_host_callback(
      array.erased(), detail::value_bits<T>(), [&](const detail::Strided& cells, const detail::Owner& owner) {
        const Box<Rank> box = array.box();
        auto shard = detail::strided_view<HostShardView<T, Rank>>(cells.data, cells.extents, cells.strides, owner);
        f(box, shard);
      });
  return array;
}

/// One element for each block of `partitioned(mesh)`, holding its owner's rank. Axes beyond the mesh's have extent 1.
/// Collective.
/// @param mesh With at most `Rank` axes.
template <class T = int, int Rank = 2>
Array<T, Rank> device_arange(const Mesh& mesh) {
  const detail::ProfilingRegion region("device_arange");
  const Dims shape = detail::one_per_block(mesh, Rank);
  auto array = detail::make<T>("device_arange", shape.as_shape<Rank>(), partitioned(mesh), {}, detail::Zeroed::nothing);
  fill(array, detail::Convert<T>()(mesh.rank()));
  return array;
}

}  // namespace kshard
