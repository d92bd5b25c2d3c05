#include "array/cells.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "comm/vector_sum.hpp"
#include "core/strided.hpp"

#include <kshard/array/statistics.hpp>

#include <cstring>

namespace kshard::detail {
namespace {

struct SquaredDistance {
  Kokkos::complex<double> center;
  Widen<double> real;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& value) const {
    if constexpr (is_complex<T>) {
      return squared_magnitude(widen(value) - center);
    } else {
      return squared_magnitude(real(value) - center.real());
    }
  }
};

/// Adds integers as `Wide`.
template <class T, class Wide>
auto total_of(const char* call, const AnyArray& array) {
  if constexpr (std::is_integral_v<T>) {
    return accumulate_cells<T>(call, array, Sum(), Widen<Wide>{bias_of(array.element_type())});
  } else {
    return accumulate_cells<T>(call, array, Sum(), Identity());
  }
}

template <class T>
struct Candidate {
  T value;
  Index index;
};

template <class T>
struct MakeCandidate {
  ExtremeKey<T> key;

  KOKKOS_FORCEINLINE_FUNCTION Candidate<T> operator()(T value, Index index) const { return {key(value), index}; }
};

struct FirstMinimum {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Candidate<T> operator()(const Candidate<T>& a, const Candidate<T>& b) const {
    if (beats(a.value, b.value)) return a;
    return beats(b.value, a.value) || b.index < a.index ? b : a;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static bool beats(const T& a, const T& b) {
    return a < b || (is_nan(a) && !is_nan(b));
  }
};

/// Begins the call, and calls `f` with the key of an array that has extremes.
template <class F>
void with_extremes(const char* call, const AnyArray& array, bool is_min, const F& f) {
  const ProfilingRegion region(call);
  enter_call(call, {&array});
  expect_elements(call, array.shape());
  with_extreme_key(array.element_type(), is_min, f);
}

}  // namespace

void expect_elements(const char* call, const Dims& shape) {
  if (shape.size() == 0) fail("{}: shape {} has no elements", call, to_string(shape));
}

bool begin_reduction(const char* call, const Mesh& mesh, const Layout& layout, const char* op, Index value_bytes) {
  network_of(mesh).enter(call, "by", op, "of", layout.shape(), "to", value_bytes, "bytes");
  return layout.replica(mesh.rank()) == 0;
}

AnyArray sum_on_device(const char* call, const AnyArray& out, const Mesh& mesh, const Layout& layout,
                       const ElementType& type, Index count, FunctionRef<void(void*)> sum_locally) {
  network_of(mesh).enter(call, "into", out, "of", count, type);
  expect_one_context(call, mesh, out.mesh());
  if (out.mesh() != mesh || out.shape()[0] != count || out.layout().cuts(0).blocks() > 1) {
    fail("{}: the result must be a replicated array of {} on the inputs' mesh, and is {}", call, count, to_string(out));
  }
  AnyArray totals = borrow_array(type, {count}, replicated(mesh));
  const Strided& cells = totals.state().storage;
  const bool has_terms = layout.replica(mesh.rank()) == 0 && layout.box(mesh.rank()).shape().size() > 0;
  has_terms ? sum_locally(cells.data) : clear(queue_of(mesh), cells);
  const AxisList axes = first_axes(static_cast<int>(mesh.grid().axes().size()));
  all_reduce_sum(network_of(mesh), axes, totals.state().memory, type);
  return totals;
}

void sum(const AnyArray& array, void* result) {
  const ProfilingRegion region("sum");
  dispatch_by_size(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const SumOf<T> total = Convert<SumOf<T>>()(total_of<T, Index>("sum", array));
    std::memcpy(result, &total, sizeof total);
  });
}

Kokkos::complex<double> mean(const char* call, const AnyArray& array) {
  const ProfilingRegion region(call);
  const Kokkos::complex<double> total = dispatch_for_reals(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    using Wide = std::conditional_t<sizeof(T) <= 2, Index, double>;  // 2^47 short ones could not wrap around
    return Convert<Kokkos::complex<double>>()(total_of<T, Wide>(call, array));
  });
  const auto count = static_cast<double>(array.shape().size());
  return {total.real() / count, total.imag() / count};
}

double variance(const AnyArray& array, Index ddof) {
  const ProfilingRegion region("variance");
  const SquaredDistance term{mean("variance", array), {bias_of(array.element_type())}};
  const double total = dispatch_for_reals(array.element_type().scalar, [&](auto tag) {
    return accumulate_cells<typename decltype(tag)::Type>("variance", array, Sum(), term);
  });
  return total / std::max(static_cast<double>(array.shape().size()) - static_cast<double>(ddof), 0.0);
}

Index count_nonzero(const char* call, const AnyArray& array) {
  const ProfilingRegion region(call);
  return dispatch_by_size(array.element_type().scalar, [&](auto tag) {
    return accumulate_cells<typename decltype(tag)::Type>(call, array, Sum(), IsNonzero());
  });
}

void extreme(const AnyArray& array, bool is_min, void* result) {
  const char* const call = is_min ? "min" : "max";
  const Strided& cells = array.state().interior;
  with_extremes(call, array, is_min, [&](auto key) {
    using T = decltype(key.flip);
    const T value = key(accumulate(call, array.mesh(), array.layout(), Min(),
                                   element_loop(cells.extents, key, operand<const T>(cells))));
    std::memcpy(result, &value, sizeof value);
  });
}

Index place_of_extreme(const AnyArray& array, bool is_min) {
  const char* const call = is_min ? "argmin" : "argmax";
  const Strided& cells = array.state().interior;
  Index place = 0;
  with_extremes(call, array, is_min, [&](auto key) {
    using T = decltype(key.flip);
    const Candidate<T> none{Reduction<Min, T>::make(Min()).identity, std::numeric_limits<Index>::max()};
    const auto loop = element_loop(cells.extents, MakeCandidate<T>{key}, operand<const T>(cells), flat_indices(array));
    place = accumulate(call, array.mesh(), array.layout(), Reducer{none, FirstMinimum()}, loop).index;
  });
  return place;
}

}  // namespace kshard::detail
