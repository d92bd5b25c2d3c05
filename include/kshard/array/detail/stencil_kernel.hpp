#pragma once

// The kernel of a stencil, and what is compiled once around it.

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/detail/broadcast.hpp>
#include <kshard/array/halo.hpp>
#include <kshard/array/neighborhood.hpp>
#include <kshard/core/detail/box_loop.hpp>

namespace kshard::detail {

struct StencilInput {
  const AnyArray* array;
  const HaloOptions* halo;  ///< Null if only the cell's own value is read.
};

using StencilInputs = std::initializer_list<StencilInput>;

/// The offsets that the halo of `input` serves. Throws unless it has ghosts, and the cells of `out`.
Region stencil_reach(const AnyArray& out, const StencilInput& input);

/// A new array for the result. Collective.
AnyArray allocate_stencil_result(const ElementType& type, const Frame& frame, StencilInputs inputs);

/// Fills the halos, and calls `compute(target, part, is_first)` for the parts of the shard, those that need no other
/// rank first. `target` stands for the owned cells of `out`, and `part` counts from their corner. Collective.
void run_stencil(const AnyArray& out, StencilInputs inputs,
                 FunctionRef<void(const Strided& target, const Region& part, bool is_first)> compute);

/// These two give a functor its argument for a cell.
template <class T, int Rank>
struct ReadNeighborhood {
  using Argument = Neighborhood<T, Rank>;

  HaloedCells<T, Rank> cells;

  /// The strides are the array's own, since those of a broadcast would not reach the ghosts of an axis of extent 1.
  ReadNeighborhood(const AnyArray& out, const StencilInput& input, const Operand<const T*>& operand)
      : cells{operand.first, input.array->state().interior.strides.as_shape<Rank>(),
              stencil_reach(out, input).as_box<Rank>(), input.halo->corners} {}

  KOKKOS_FORCEINLINE_FUNCTION Argument operator()(const Point<Rank>& cell, bool is_checked) const {
    return {cells, cell, is_checked};
  }
};

template <class T, int Rank>
struct ReadValue {
  using Argument = T;

  const T* data;
  Shape<Rank> strides;

  ReadValue(const AnyArray& /*out*/, const StencilInput& /*input*/, const Operand<const T*>& operand)
      : data(operand.first), strides(operand.strides.template as_shape<Rank>()) {}

  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(const Point<Rank>& cell, bool /*is_checked*/) const {
    Index position = 0;
    for (int d = 0; d < Rank; ++d) position += cell[d] * strides[d];
    return data[position];
  }
};

template <int Rank, class F, class Numbers, class... Readers>
class StencilValue;

/// Gives the value of a cell.
template <int Rank, class F, int... N, class... Readers>
class StencilValue<Rank, F, std::integer_sequence<int, N...>, Readers...> : Slot<N, Readers>... {
 public:
  using Result = ResultOf<F, typename Readers::Argument...>;

  explicit StencilValue(const F& f, const Readers&... readers) : Slot<N, Readers>{readers}..., f_(f) {}

  KOKKOS_FORCEINLINE_FUNCTION Result operator()(const Point<Rank>& cell, bool is_checked) const {
    return f_(Slot<N, Readers>::first(cell, is_checked)...);
  }

 private:
  F f_;
};

template <class R, int Rank, class Value>
struct StoreStencil {
  R* out;
  Shape<Rank> strides;
  Value value;

  template <class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION Assignment<R> operator()(Indices... indices) const {
    const Point<Rank> cell{indices...};
    return {out + position_in_rows(cell, strides, std::make_integer_sequence<int, Rank>()),
            ConvertResult<R>()(value(cell, KSHARD_CHECKS_INDICES != 0))};
  }
};

/// Most stencils read the same offsets everywhere, so checking one cell finds their faults at no cost to the others.
template <int Rank, class Value>
struct CheckOffsets {
  Value value;
  Point<Rank> cell;

  KOKKOS_FUNCTION void operator()(Index /*thread*/) const { value(cell, true); }
};

template <class R, int Rank, class Value>
void launch_stencil(Queue& queue, const Value& value, const Strided& target, const Box<Rank>& part, bool is_first) {
  static const std::string label = "kshard::stencil";
  const Queue::Immediate immediate(queue);
  if (is_first && KSHARD_CHECKS_INDICES == 0) launch_each(queue, label, 1, CheckOffsets<Rank, Value>{value, part.lo});
  const StoreStencil<R, Rank, Value> store{reinterpret_cast<R*>(target.data), target.strides.as_shape<Rank>(), value};
  launch_inlined(queue, label, BoxLoop<Rank, StoreStencil<R, Rank, Value>>(part, store));
}

}  // namespace kshard::detail
