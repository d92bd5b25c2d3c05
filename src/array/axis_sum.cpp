#include "array/axis_fold.hpp"
#include "array/axis_reduction.hpp"
#include "array/scaled_product.hpp"
#include "core/strided.hpp"

#include <kshard/array/statistics.hpp>

namespace kshard::detail {
namespace {

template <class T>
struct AsFactor {
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(const T& element) const { return Totals<T, Multiply>::of(element); }
};

template <class T>
struct RoundProduct {
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const ScaledProduct<Widened<T>>& total) const {
    return Totals<T, Multiply>::rounded(total);
  }
};

}  // namespace

void sum_cells(Queue& queue, const Strided& totals, const Strided& cells) {
  dispatch_by_size(cells.type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    fold_cells<T>(queue, totals, cells, Widen<Accumulator<T>>{bias_of(cells.type)}, Reduction<Sum, T>::make(Sum()));
  });
}

void multiply_cells(Queue& queue, const Strided& totals, const Strided& cells) {
  with_product_reducer(
      cells.type, [&](const auto& op) { fold_cells<decltype(op.identity)>(queue, totals, cells, Identity(), op); });
}

AnyArray sum_along(const AnyArray& array, const AlongAxes& along) {
  const AxisReduction reduction("sum", array, along);
  const ElementType wide = accumulator_type(array.element_type());
  const AnyArray result = reduction.allocate(sum_type(array.element_type()));
  const AnyArray totals = wide == result.element_type() ? result : reduction.borrow(wide);
  sum_cells(queue_of(array), totals.state().storage, array.state().interior);
  reduction.reduce_over_ranks(Combining::sum, totals);
  dispatch(result.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (!std::is_same_v<Accumulator<T>, SumOf<T>>) {
      assign<T>(queue_of(array), "kshard::round", result.state().storage, Identity(),
                operand<const Accumulator<T>>(totals.state().storage));
    }
  });
  return reduction.finish(result);
}

AnyArray prod_along(const AnyArray& array, const AlongAxes& along) {
  const AxisReduction reduction("prod", array, along);
  const AnyArray result = reduction.allocate(sum_type(array.element_type()));
  Queue& queue = queue_of(array);
  const Strided& cells = array.state().interior;
  if (holds_integers(cells.type)) {
    reduction.reduce_terms(Combining::product, result, [&](const Strided& terms, const Region& slab) {
      widen_into(queue, terms, part_of(cells, slab));
    });
    return reduction.finish(result);
  }
  with_number(cells.type, [&](auto zero) {
    using T = decltype(zero);
    using Total = typename Totals<T, Multiply>::Total;
    const AnyArray totals = reduction.borrow(element_type<Total>());
    reduction.reduce_terms(Combining::product, totals, [&](const Strided& terms, const Region& slab) {
      assign<Total>(queue, "kshard::widen", terms, AsFactor<T>(), operand<const T>(part_of(cells, slab)));
    });
    assign<T>(queue, "kshard::round", result.state().storage, RoundProduct<T>(),
              operand<const Total>(totals.state().storage));
  });
  return reduction.finish(result);
}

void prod(const AnyArray& array, void* result) {
  const AnyArray product = prod_along(array, {{}, true});
  const Strided& cell = product.state().storage;
  copy(queue_of(array), dense(result, Space::host, cell.type, cell.extents), cell, WaitFor::result);
}

}  // namespace kshard::detail
