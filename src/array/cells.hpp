#pragma once

// Loops over the elements of an array whose type the caller has dispatched on.

#include "core/numbers.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/reduce.hpp>

namespace kshard::detail {

/// Reduces `f` of each element, and returns the accumulator. Collective.
template <class T, class Op, class F>
auto accumulate_cells(const char* call, const AnyArray& array, const Op& op, const F& f) {
  enter_call(call, {&array});
  const Strided& cells = array.state().interior;
  return accumulate(call, array.mesh(), array.layout(), op, element_loop(cells.extents, f, operand<const T>(cells)));
}

/// `target = factor * source`, for floating-point elements, real or complex. The two may be the same.
void copy_scaled(Queue& queue, const Strided& target, const Strided& source, double factor);

}  // namespace kshard::detail
