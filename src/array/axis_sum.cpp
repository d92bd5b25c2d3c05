#include "array/axis_fold.hpp"
#include "array/axis_reduction.hpp"
#include "core/strided.hpp"

#include <kshard/array/statistics.hpp>

namespace kshard::detail {
namespace {

/// Has `reduce` write totals in the accumulator's type, and rounds them to the result's.
AnyArray accumulate_along(const AxisReduction& reduction, const AnyArray& array,
                          FunctionRef<void(const AnyArray& totals)> reduce) {
  const ElementType wide = accumulator_type(array.element_type());
  const AnyArray result = reduction.allocate(sum_type(array.element_type()));
  const AnyArray totals = wide == result.element_type() ? result : reduction.borrow(wide);
  reduce(totals);
  dispatch(result.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (!std::is_same_v<Accumulator<T>, SumOf<T>>) {
      assign<T>(queue_of(array), "kshard::round", result.state().storage, Identity(),
                operand<const Accumulator<T>>(totals.state().storage));
    }
  });
  return reduction.finish(result);
}

}  // namespace

void sum_cells(Queue& queue, const Strided& totals, const Strided& cells) {
  dispatch_by_size(cells.type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    fold_cells<T>(queue, totals, cells, Widen<Accumulator<T>>{bias_of(cells.type)}, Reduction<Sum, T>::make(Sum()));
  });
}

void multiply_cells(Queue& queue, const Strided& totals, const Strided& cells) {
  dispatch_by_size(cells.type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (std::is_same_v<T, Accumulator<T>>) {
      fold_cells<T>(queue, totals, cells, Identity(), Reducer{T(1), Multiply()});
    }
  });
}

AnyArray sum_along(const AnyArray& array, const AlongAxes& along) {
  const AxisReduction reduction("sum", array, along);
  return accumulate_along(reduction, array, [&](const AnyArray& totals) {
    sum_cells(queue_of(array), totals.state().storage, array.state().interior);
    reduction.reduce_over_ranks(Combining::sum, totals);
  });
}

AnyArray prod_along(const AnyArray& array, const AlongAxes& along) {
  const AxisReduction reduction("prod", array, along);
  return accumulate_along(reduction, array, [&](const AnyArray& totals) {
    reduction.reduce_terms(Combining::product, totals, [&](const Strided& terms, const Region& slab) {
      widen_into(queue_of(array), terms, part_of(array.state().interior, slab));
    });
  });
}

void prod(const AnyArray& array, void* result) {
  const AnyArray product = prod_along(array, {{}, true});
  const Strided& cell = product.state().storage;
  copy(queue_of(array), dense(result, Space::host, cell.type, cell.extents), cell, WaitFor::result);
}

}  // namespace kshard::detail
