// The reductions along axes that come down to a minimum.

#include "array/axis_fold.hpp"
#include "array/axis_reduction.hpp"
#include "core/strided.hpp"
#include "vendor/minimum.hpp"

#include <kshard/array/statistics.hpp>

namespace kshard::detail {
namespace {

/// Collective. Leaves the `ExtremeKey` of each extreme.
void find_extreme_keys(const AxisReduction& reduction, const AnyArray& keys, const AnyArray& array, bool is_min) {
  minimize_cells(queue_of(array), keys.state().storage, array.state().interior, is_min);
  reduction.reduce_over_ranks(Combining::minimum, keys);
}

template <class T>
struct PlaceIfExtreme {
  ExtremeKey<T> key;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(T value, T least, Index place) const {
    return key(value) == least || is_nan(value) ? place : INT64_MAX;
  }
};

/// Counts a slab's cells in row-major order over the reduced axes of the whole array.
Operand<Counter> places_in(const AxisReduction& reduction, const AnyArray& array, const Region& slab) {
  Operand<Counter> places{{0}, reduction.on_kept_axes(row_major_strides(reduction.on_kept_axes(array.shape(), 1)), 0)};
  for (const int d : reduction.axes()) places.first.first += (array.box().lo[d] + slab.lo[d]) * places.strides[d];
  return places;
}

/// For `all`, 0 for a zero and 1 otherwise. For `any` it is the reverse, so that either is a minimum.
struct Truth {
  bool is_all;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& value) const {
    return IsNonzero()(value) == is_all;
  }
};

}  // namespace

void minimize_cells(Queue& queue, const Strided& totals, const Strided& cells, bool is_min) {
  with_extreme_key(cells.type, is_min, [&](auto key) {
    using T = decltype(key.flip);
    fold_cells<T>(queue, totals, cells, key, Reducer{Reduction<Min, T>::make(Min()).identity, Least()});
  });
}

AnyArray extreme_along(const AnyArray& array, const AlongAxes& along, bool is_min) {
  const AxisReduction reduction(is_min ? "min" : "max", array, along);
  reduction.expect_terms();
  const AnyArray result = reduction.allocate(array.element_type());
  find_extreme_keys(reduction, result, array, is_min);
  with_extreme_key(array.element_type(), is_min, [&](auto key) {
    using T = decltype(key.flip);
    const Strided& cells = result.state().storage;
    assign<T>(queue_of(array), "kshard::extreme", cells, key, operand<const T>(cells));
  });
  return reduction.finish(result);
}

AnyArray place_of_extreme_along(const AnyArray& array, const AlongAxes& along, bool is_min) {
  const AxisReduction reduction(is_min ? "argmin" : "argmax", array, along);
  reduction.expect_terms();
  const AnyArray result = reduction.allocate(element_type<Index>());
  const AnyArray keys = reduction.borrow(array.element_type());
  find_extreme_keys(reduction, keys, array, is_min);
  reduction.reduce_terms(Combining::minimum, result, [&](const Strided& terms, const Region& slab) {
    with_extreme_key(array.element_type(), is_min, [&](auto key) {
      using T = decltype(key.flip);
      assign<Index>(queue_of(array), "kshard::place_of_extreme", terms, PlaceIfExtreme<T>{key},
                    operand<const T>(part_of(array.state().interior, slab)),
                    operand<const T>(reduction.repeated(keys, slab)), places_in(reduction, array, slab));
    });
  });
  return reduction.finish(result);
}

AnyArray truth_along(const AnyArray& array, const AlongAxes& along, bool is_all) {
  const AxisReduction reduction(is_all ? "all" : "any", array, along);
  const AnyArray result = reduction.allocate(element_type<bool>());
  const auto truth_into = [&](const Strided& target, const Strided& source) {
    dispatch_by_size(source.type.scalar, [&](auto tag) {
      using T = typename decltype(tag)::Type;
      assign<std::int8_t>(queue_of(array), "kshard::truth", target, Truth{is_all}, operand<const T>(source));
    });
  };
  reduction.reduce_terms(Combining::minimum, result, [&](const Strided& terms, const Region& slab) {
    truth_into(terms, part_of(array.state().interior, slab));
  });
  truth_into(result.state().storage, result.state().storage);
  return reduction.finish(result);
}

}  // namespace kshard::detail
