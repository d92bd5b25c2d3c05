#pragma once

// Reductions with the user's functor, in one pass and one all-reduce. They are collective, return the same value on
// every rank, and count replicated elements once.

#include <kshard/array/detail/assign.hpp>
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
  return all_reduce(mesh, reducer, counts ? fold(queue_of(mesh), label, reducer, loop) : reducer.identity);
}

template <class Op, class Loop>
auto reduce_loop(const char* call, const Mesh& mesh, const Layout& layout, const Op& op, const Loop& loop) {
  return Convert<typename ReductionOf<Op, Loop>::Result>()(accumulate(call, mesh, layout, op, loop));
}

/// Collective. Has `sum_locally` write `count` totals of a type to device memory, unless this rank has no terms to add,
/// and returns their sums over the ranks. Throws unless `out` is replicated on `mesh` and has as many elements.
AnyArray sum_on_device(const char* call, const AnyArray& out, const Mesh& mesh, const Layout& layout,
                       const ElementType& type, Index count, FunctionRef<void(void*)> sum_locally);

template <class T>
struct TermsOf {
  using Total = Accumulator<T>;
  static constexpr int count = 1;
};

template <class T, int N>
struct TermsOf<Values<T, N>> {
  using Total = Accumulator<T>;
  static constexpr int count = N;
};

template <class R, class Loop>
void sum_loop_into(const char* call, const Array<R, 1>& out, const Mesh& mesh, const Layout& layout, const Loop& loop) {
  using Terms = TermsOf<typename Loop::Result>;
  static const std::string label = "kshard::reduce";
  const auto reducer = ReductionOf<Sum, Loop>::make(Sum());
  const auto sum_locally = [&](void* totals) {
    fold_into(queue_of(mesh), label, reducer, loop, static_cast<decltype(reducer.identity)*>(totals));
  };
  const AnyArray totals = sum_on_device(call, writable(out), mesh, layout, element_type<typename Terms::Total>(),
                                        Terms::count, sum_locally);
  assign<R>(queue_of(mesh), label, out.erased().state().interior, Identity(),
            operand<const typename Terms::Total>(totals.state().storage));
}

/// Calls `use(mesh, layout, loop)` with the loop of `f` over arrays that are broadcast as in `map`.
template <class Use, class F, class... T, int... Ranks>
auto with_element_loop(const char* call, const Use& use, const F& f, const Array<T, Ranks>&... inputs) {
  const ProfilingRegion region(call);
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

/// Reduces `f(a, b, ...)` over the elements of arrays, in one pass and one all-reduce. Collective: every rank gets the
/// same value, and replicas count once.
/// @param op `Sum()`, `Min()`, `Max()` or a `Reducer`.
/// @param f Takes one element of each input, on the device, and returns a number, `Values`, or the reducer's type.
/// @param inputs At least one. They are broadcast as in `map`.
template <class Op, class F, class... T, int... Ranks>
auto reduce(const Op& op, const F& f, const Array<T, Ranks>&... inputs) {
  static_assert(sizeof...(T) > 0, "kshard: reduce needs at least one array");
  if constexpr (detail::is_element_functor<F, T...>()) {
    return detail::reduce_elements("reduce", op, f, inputs...);
  } else {
    return 0.0;
  }
}

/// Reduces `f(i, j, ...)` over the global indices of an array, each on a rank that owns it. It is for stencils, and for
/// values that depend on the place. Collective.
/// @param op `Sum()`, `Min()`, `Max()` or a `Reducer`.
/// @param f Takes `Rank` global indices, on the device, and returns a number, `Values`, or the reducer's type.
/// @param array Whose indices are visited. Its elements are not read.
template <class Op, class F, class T, int Rank>
auto reduce_indices(const Op& op, const F& f, const Array<T, Rank>& array) {
  if constexpr (detail::is_index_functor<F, Rank>()) {
    const detail::ProfilingRegion region("reduce_indices");
    detail::enter_call("reduce_indices", {&array.erased()});
    return detail::reduce_loop("reduce_indices", array.mesh(), array.erased().layout(), op,
                               detail::BoxLoop<Rank, F>(array.box(), f));
  } else {
    return 0.0;
  }
}

/// A `reduce` whose result stays on the device, so that the host waits only for messages. Collective.
/// @param out A replicated array on the same mesh, with one element, or with N for `Values<T, N>`.
/// @param op `Sum()`.
/// @param f Gives a term from the inputs' elements, on the device.
/// @param inputs Arrays that are broadcast as in `map`.
template <class R, class F, class... T, int... Ranks>
void reduce_into(const Array<R, 1>& out, [[maybe_unused]] Sum op, const F& f, const Array<T, Ranks>&... inputs) {
  static_assert(sizeof...(T) > 0, "kshard: reduce needs at least one array");
  if constexpr (detail::is_element_functor<F, T...>()) {
    const auto sum = [&](const Mesh& mesh, const Layout& layout, const auto& loop) {
      detail::sum_loop_into("reduce_into", out, mesh, layout, loop);
    };
    detail::with_element_loop("reduce_into", sum, f, inputs...);
  }
}

/// A `reduce_indices` whose result stays on the device. Collective.
/// @param out A replicated array on the same mesh, with one element, or with N for `Values<T, N>`.
/// @param op `Sum()`.
/// @param f Gives a term from global indices, on the device.
/// @param array Whose indices are visited.
template <class R, class F, class T, int Rank>
void reduce_indices_into(const Array<R, 1>& out, [[maybe_unused]] Sum op, const F& f, const Array<T, Rank>& array) {
  if constexpr (detail::is_index_functor<F, Rank>()) {
    const detail::ProfilingRegion region("reduce_indices_into");
    detail::enter_call("reduce_indices_into", {&array.erased()});
    detail::sum_loop_into("reduce_indices_into", out, array.mesh(), array.erased().layout(),
                          detail::BoxLoop<Rank, F>(array.box(), f));
  }
}

}  // namespace kshard
