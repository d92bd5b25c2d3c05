#pragma once

#include <kshard/array/detail/stencil_call.hpp>

namespace kshard {

/// Sets each owned cell of `out` to `f(u, v, ...)`, on the device. Collective.
///
/// A parameter of type `Neighborhood<T, Rank>` reads around the cell, as far as its array's ghosts. The call fills
/// those, and computes the inner cells meanwhile; it throws if the array has none, or other cells than `out`. A
/// parameter of type `T` gets the cell's own value, as in `map`.
/// @param out It may be one of the inputs.
/// @param f Has one parameter for each input, and returns the cell's value. It may run more than once for a cell.
/// @param arguments The inputs, each an array or `with_halo(array, options)`. After them may come `HaloOptions`, or one
///   `Boundary` for all axes.
template <class R, int Rank, class F, class... Arguments>
void stencil_into(const Array<R, Rank>& out, const F& f, const Arguments&... arguments) {
  const detail::ProfilingRegion region("stencil_into");
  const auto run = [&](const HaloOptions& options, const auto&... inputs) {
    detail::StencilOf<F, std::decay_t<decltype(inputs)>...>::into(out, f, options, inputs...);
  };
  detail::with_trailing_options(run, arguments...);
}

/// `stencil_into` a new array of the type that `f` returns, with the ghosts of the first input. Those that a boundary
/// leaves untouched keep their values, if the type is the same. Collective.
/// @param f Has one parameter for each input, and returns the cell's value.
/// @param arguments The inputs, each an array or `with_halo(array, options)`. After them may come `HaloOptions`, or one
///   `Boundary` for all axes.
template <class F, class... Arguments>
auto stencil(const F& f, const Arguments&... arguments) {
  const detail::ProfilingRegion region("stencil");
  const auto run = [&](const HaloOptions& options, const auto&... inputs) {
    return detail::StencilOf<F, std::decay_t<decltype(inputs)>...>::to_new(f, options, inputs...);
  };
  return detail::with_trailing_options(run, arguments...);
}

/// An input of a stencil that has boundaries of its own, as in `stencil(f, with_halo(u, no_slip), p)`.
/// @param array The input.
/// @param options They hold for it in place of the stencil's.
template <class T, int Rank>
detail::WithHalo<T, Rank> with_halo(const Array<T, Rank>& array, HaloOptions options) {
  return {array, std::move(options)};
}

}  // namespace kshard
