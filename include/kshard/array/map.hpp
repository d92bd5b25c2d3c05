#pragma once

// The arrays of a `map` or a `reduce` are broadcast by one rule. Axes that both arrays name are matched by name.
// Otherwise the ranks must be equal, and an axis of extent 1 repeats; `expand_dims` and `keepdims` give such axes.
//
// Nothing is ever sent. Along each axis an input is cut as the result is, or not at all; otherwise the `Error` says to
// reshard.

#include <kshard/array/axes.hpp>
#include <kshard/array/detail/assign.hpp>
#include <kshard/array/detail/broadcast.hpp>

namespace kshard {

/// Sets each owned cell of `out` to `f(a, b, ...)` of the inputs' elements there, in one pass on the device. Not
/// collective.
/// @param out It may be one of the inputs. Its ghosts are left alone.
/// @param f Takes one element of each input. It does not compile if it gives reals and `out` holds integers.
/// @param inputs They are broadcast to `out`. Along each axis they are cut as it is, or not at all, or it throws.
template <class R, int Rank, class F, class... T, int... Ranks>
void map_into(const Array<R, Rank>& out, const F& f, const Array<T, Ranks>&... inputs) {
  static_assert(((Ranks <= Rank) && ...), "kshard: an input has more axes than the result");
  if constexpr (detail::is_element_functor<F, T...>()) {
    const detail::ProfilingRegion region("map_into");
    const AnyArray& target = detail::writable(out);
    const auto alignment = detail::Alignment::with_output("map", {&target, &inputs.erased()...});
    detail::assign<R>(detail::queue_of(target), "kshard::map", target.state().interior, f,
                      detail::input_within("map", target.mesh(), target.layout(), inputs, alignment)...);
  }
}

namespace detail {

template <class R, class F, class... T, int... Ranks>
Array<R, highest_rank<Ranks...>> map_to(const F& f, const Array<T, Ranks>&... inputs) {
  const ProfilingRegion region("map");
  const Frame frame = common_frame("map", {&inputs.erased()...});
  Array<R, highest_rank<Ranks...>> out(
      allocate("map", element_type<R>(), frame.shape, frame.sharding, {}, Zeroed::nothing, frame.names));
  map_into(out, f, inputs...);
  return out;
}

}  // namespace detail

/// `map_into` a new array, without ghosts, of the type that `f` returns. Its axes are in the order of the first input
/// that has them all, and each is cut if an input cuts it. Collective.
/// @param f Takes one element of each input, on the device.
/// @param inputs They are broadcast: by name, or at equal ranks along axes of extent 1. Throws if two cut an axis
///   differently.
template <class F, class... T, int... Ranks>
auto map(const F& f, const Array<T, Ranks>&... inputs) {
  return detail::map_to<typename detail::Invocation<F, T...>::Result>(f, inputs...);
}

/// A new array of elements converted as by `static_cast`. Collective.
/// @param array The source. The result has its shape and cuts, and no ghosts.
template <class R, class T, int Rank>
Array<R, Rank> astype(const Array<T, Rank>& array) {
  return map(detail::Convert<R>(), array);
}

/// `astype` into an array that exists. Not collective.
/// @param out Its owned cells are set.
/// @param array With as many axes, and broadcast as in `map_into`.
template <class R, class T, int Rank, int SourceRank>
void astype_into(const Array<R, Rank>& out, const Array<T, SourceRank>& array) {
  map_into(out, detail::Convert<R>(), detail::of_rank<Rank>(array));
}

}  // namespace kshard
