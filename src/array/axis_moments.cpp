#include "array/axis_reduction.hpp"
#include "array/cells.hpp"
#include "array/storage.hpp"
#include "core/strided.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/reduce_expression.hpp>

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

/// Collective.
void sum_terms(const AxisReduction& reduction, const AnyArray& totals, const AnyArray& array, const MomentTerm& term,
               const AnyArray& centers) {
  reduction.reduce_terms(Combining::sum, totals, [&](const Strided& terms, const Region& slab) {
    dispatch_for_reals(array.element_type().scalar, [&](auto tag) {
      using T = typename decltype(tag)::Type;
      assign<double>(queue_of(array), "kshard::moment", terms, term,
                     operand<const T>(part_of(array.state().interior, slab)),
                     operand<const Widened<T>>(reduction.repeated(centers, slab)));
    });
  });
}

/// The sums in double precision, where those of integers do not wrap around. Collective.
AnyArray wide_sums(const AxisReduction& reduction, const AnyArray& array) {
  const ElementType& type = array.element_type();
  AnyArray totals = reduction.borrow(is_real(type) ? element_type<double>() : element_type<Kokkos::complex<double>>());
  if (holds_integers(type)) {
    sum_terms(reduction, totals, array, {false, bias_of(type)}, totals);
  } else {
    sum_cells(queue_of(array), totals.state().storage, array.state().interior);
    reduction.reduce_over_ranks(Combining::sum, totals);
  }
  return totals;
}

AnyArray spread_along(const char* call, const AnyArray& array, const AlongAxes& along, bool takes_root) {
  const AxisReduction reduction(call, array, along);
  const AnyArray result = reduction.allocate(real_part(mean_type(array.element_type())));
  const AnyArray means = wide_sums(reduction, array);
  divide(means, means, {reduction.count(), false});
  const AnyArray squares = reduction.borrow(element_type<double>());
  sum_terms(reduction, squares, array, {true, bias_of(array.element_type())}, means);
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

AnyArray sum_terms_along(const Frame& frame, const ElementType& type, const AlongAxes& along, bool is_mean,
                         FunctionRef<void(const Strided&, const Region&)> make_terms) {
  const AnyArray model = wrap_memory({}, type, frame.sharding, frame.sharding.layout(frame.shape), {}, frame.names);
  const AxisReduction reduction(is_mean ? "mean" : "sum", model, along);
  const AnyArray result = reduction.allocate(type);
  const AnyArray totals = holds_integers(type) ? result : reduction.borrow(accumulator_type(type));
  reduction.reduce_terms(Combining::sum, totals, [&](const Strided& terms, Region slab) {
    for (int d = 0; d < model.rank(); ++d) {
      slab.lo[d] += model.box().lo[d];
      slab.hi[d] += model.box().lo[d];
    }
    make_terms(terms, slab);
  });
  if (!holds_integers(type)) divide(result, totals, {is_mean ? reduction.count() : 1, false});
  return reduction.finish(result);
}

AnyArray variance_along(const AnyArray& array, const AlongAxes& along) {
  return spread_along("variance", array, along, false);
}

AnyArray standard_deviation_along(const AnyArray& array, const AlongAxes& along) {
  return spread_along("standard_deviation", array, along, true);
}

}  // namespace kshard::detail
