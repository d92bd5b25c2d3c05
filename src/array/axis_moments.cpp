#include "array/axis_sum.hpp"
#include "array/cells.hpp"
#include "core/strided.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/statistics.hpp>
#include <kshard/layout/detail/slabs.hpp>

namespace kshard::detail {
namespace {

/// What a cell adds to a sum. One kernel serves both moments, which halves the time to compile them.
struct MomentTerm {
  bool is_squared_distance;
  Index bias;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& value, const Widened<T>& center) const {
    const auto wide = Widen<Widened<T>>{bias}(value);
    return is_squared_distance ? squared_magnitude(wide - center) : real_of(wide);
  }
};

struct Quotient {
  double divisor;
  bool takes_root;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(double total) const {
    return takes_root ? std::sqrt(total / divisor) : total / divisor;
  }

  KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<double> operator()(const Kokkos::complex<double>& total) const {
    return {total.real() / divisor, total.imag() / divisor};
  }
};

void divide(const AnyArray& result, const AnyArray& totals, const Quotient& quotient) {
  with_number(result.element_type(), [&](auto zero) {
    using T = decltype(zero);
    assign<T>(queue_of(result), "kshard::mean", result.state().storage, quotient,
              operand<const Widened<T>>(totals.state().storage));
  });
}

/// Sums the terms of this rank's cells into `totals`. They are made a slab at a time, which bounds the workspace and
/// leaves the adding to the kernels of `sum`.
void sum_terms(const AxisReduction& reduction, const AnyArray& totals, const AnyArray& array, const MomentTerm& term,
               const AnyArray& centers) {
  static const std::string label = "kshard::moment";
  Queue& queue = queue_of(array);
  const ElementType real = element_type<double>();
  const Strided& cells = array.state().interior;
  const Slabs slabs(cells.extents, queue.tuning().line_sum_terms);
  const Memory term_memory = queue.borrow(Space::device, slabs.largest() * real.bytes);
  const Memory sum_memory =
      queue.borrow(Space::device, std::min(slabs.largest(), totals.box().shape().size()) * real.bytes);
  clear(queue, totals.state().storage);
  for (Index number = 0; number < slabs.count(); ++number) {
    const Region slab = slabs[number];
    const Region reduced{reduction.on_reduced_axes(slab.lo, 0), reduction.on_reduced_axes(slab.hi, 1)};
    Strided center = part_of(centers.state().storage, reduced);
    center.strides = reduction.on_reduced_axes(center.strides, 0);
    const Strided terms = dense(term_memory.data(), Space::device, real, slab.shape());
    dispatch_for_reals(cells.type.scalar, [&](auto tag) {
      using T = typename decltype(tag)::Type;
      assign<double>(queue, label, terms, term, operand<const T>(part_of(cells, slab)),
                     operand<const Widened<T>>(center));
    });
    const Strided sums = dense(sum_memory.data(), Space::device, real, reduced.shape());
    reduction.sum_cells(sums, terms);
    const Strided running = part_of(totals.state().storage, reduced);
    assign<double>(queue, label, running, Add(), operand<const double>(running), operand<const double>(sums));
  }
}

bool holds_integers(const ElementType& type) {
  return real_part(type) != element_type<float>() && real_part(type) != element_type<double>();
}

ElementType mean_type(const ElementType& type) { return holds_integers(type) ? element_type<double>() : type; }

/// The sums in double precision, where those of integers do not wrap around. Collective.
AnyArray wide_sums(const AxisReduction& reduction, const AnyArray& array) {
  const ElementType& type = array.element_type();
  AnyArray totals = reduction.borrow(is_real(type) ? element_type<double>() : element_type<Kokkos::complex<double>>());
  if (holds_integers(type)) {
    sum_terms(reduction, totals, array, {false, bias_of(type)}, totals);
  } else {
    reduction.sum_cells(totals.state().storage, array.state().interior);
  }
  reduction.sum_over_ranks(totals);
  return totals;
}

AnyArray spread_along(const char* call, const AnyArray& array, const AlongAxes& along, bool takes_root) {
  const AxisReduction reduction(call, array, along);
  const AnyArray result = reduction.allocate(real_part(mean_type(array.element_type())));
  const AnyArray means = wide_sums(reduction, array);
  divide(means, means, {reduction.count(), false});
  const AnyArray squares = reduction.borrow(element_type<double>());
  sum_terms(reduction, squares, array, {true, bias_of(array.element_type())}, means);
  reduction.sum_over_ranks(squares);
  divide(result, squares, {std::max(reduction.count() - static_cast<double>(along.ddof), 0.0), takes_root});
  return reduction.finish(result);
}

}  // namespace

AnyArray mean_along(const AnyArray& array, const AlongAxes& along) {
  const AxisReduction reduction("mean", array, along);
  const AnyArray result = reduction.allocate(mean_type(array.element_type()));
  divide(result, wide_sums(reduction, array), {reduction.count(), false});
  return reduction.finish(result);
}

AnyArray variance_along(const AnyArray& array, const AlongAxes& along) {
  return spread_along("variance", array, along, false);
}

AnyArray standard_deviation_along(const AnyArray& array, const AlongAxes& along) {
  return spread_along("standard_deviation", array, along, true);
}

}  // namespace kshard::detail
