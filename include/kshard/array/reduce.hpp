#pragma once

// Reductions with the user's functor, in one pass and one all-reduce. They are collective, return the same value on
// every rank, and count replicated elements once.

#include <kshard/array/detail/broadcast.hpp>
#include <kshard/array/reducers.hpp>
#include <kshard/comm/detail/all_reduce.hpp>
#include <kshard/core/detail/box_loop.hpp>
#include <kshard/core/detail/fold.hpp>

namespace kshard {
namespace detail {

/// Begins a collective reduction, and says whether this rank's shard is the replica that counts.
bool begin_reduction(const char* call, const Mesh& mesh, const Layout& layout, const char* op, Index value_bytes);

template <class Op>
constexpr const char* name_of_op() {
  return std::is_same_v<Op, Sum>   ? "Sum"
         : std::is_same_v<Op, Min> ? "Min"
         : std::is_same_v<Op, Max> ? "Max"
                                   : "a Reducer";
}

template <class Op, class Loop>
using ReductionOf = Reduction<Op, typename Loop::Result>;

/// Reduces a loop over the cells that each rank owns of `layout`, and returns the accumulator.
template <class Op, class Loop>
auto accumulate(const char* call, const Mesh& mesh, const Layout& layout, const Op& op, const Loop& loop) {
  static const std::string label = "kshard::reduce";
  const auto& reducer = ReductionOf<Op, Loop>::make(op);
  const bool counts = begin_reduction(call, mesh, layout, name_of_op<Op>(), sizeof reducer.identity);
  return all_reduce(mesh, reducer, counts ? fold(unconverted_queue(), label, reducer, loop) : reducer.identity);
}

template <class Op, class Loop>
auto reduce_loop(const char* call, const Mesh& mesh, const Layout& layout, const Op& op, const Loop& loop) {
  return Convert<typename ReductionOf<Op, Loop>::Result>()(accumulate(call, mesh, layout, op, loop));
}

/// Calls `use(mesh, layout, loop)` with the loop of `f` over arrays that are broadcast as in `map`.
template <class Use, class F, class... T, int... Ranks>
auto with_element_loop(const char* call, const Use& use, const F& f, const Array<T, Ranks>&... inputs) {
  enter_call(call, {&inputs.erased()...});
  const Frame frame = common_frame(call, {&inputs.erased()...});
  const Mesh& mesh = frame.sharding.mesh();
  const auto over = [&](const Layout& layout) {
    return use(
        mesh, layout,
        element_loop(layout.box(mesh.rank()).shape(), f, input_within(call, mesh, layout, inputs, frame.alignment)...));
  };
  return frame.model != nullptr ? over(frame.model->layout()) : over(frame.sharding.layout(frame.shape));
}

template <class Op, class F, class... T, int... Ranks>
auto reduce_elements(const char* call, const Op& op, const F& f, const Array<T, Ranks>&... inputs) {
  const auto reduce = [&](const Mesh& mesh, const Layout& layout, const auto& loop) {
    return reduce_loop(call, mesh, layout, op, loop);
  };
  return with_element_loop(call, reduce, f, inputs...);
}

}  // namespace detail

/// Reduces `f(a, b, ...)` over the elements of arrays that are broadcast as in `map`. `op` is `Sum()`, `Min()`, `Max()`
/// or a `Reducer`; `f` returns a number, `Values`, or the reducer's type.
template <class Op, class F, class... T, int... Ranks>
auto reduce(const Op& op, const F& f, const Array<T, Ranks>&... inputs) {
  static_assert(sizeof...(T) > 0, "kshard: reduce needs at least one array");
  detail::expect_element_functor<F, T...>();
  return detail::reduce_elements("reduce", op, f, inputs...);
}

/// Reduces `f(i, j, ...)` over the global indices of an array, each on a rank that owns it. It is for stencils, and
/// for values that depend on the place.
template <class Op, class F, class T, int Rank>
auto reduce_indices(const Op& op, const F& f, const Array<T, Rank>& array) {
  detail::expect_index_functor<F, Rank>();
  detail::enter_call("reduce_indices", {&array.erased()});
  return detail::reduce_loop("reduce_indices", array.mesh(), array.erased().layout(), op,
                             detail::BoxLoop<Rank, F>(array.box(), f));
}

}  // namespace kshard
