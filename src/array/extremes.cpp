#include "core/dispatch.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/statistics.hpp>

#include <cstring>

namespace kshard::detail {
namespace {

template <class T>
struct Candidate {
  T value;
  Index index;
};

struct MakeCandidate {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Candidate<T> operator()(const T& value, Index index) const {
    return {value, index};
  }
};

template <bool Least>
struct FirstExtreme {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Candidate<T> operator()(const Candidate<T>& a, const Candidate<T>& b) const {
    if (beats(a.value, b.value)) return a;
    return beats(b.value, a.value) || b.index < a.index ? b : a;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static bool beats(const T& a, const T& b) {
    return (Least ? a < b : b < a) || (is_nan(a) && !is_nan(b));
  }
};

/// Calls `f(tag, Min or Max)` for an array that has extremes.
template <class F>
void dispatch_extreme(const char* call, const AnyArray& array, bool least, const F& f) {
  if (array.shape().size() == 0) fail("{}: shape {} has no elements", call, to_string(array.shape()));
  dispatch(array.element_type().scalar, [&](auto tag) {
    if constexpr (!is_complex<typename decltype(tag)::Type>) least ? f(tag, Min()) : f(tag, Max());
  });
}

}  // namespace

void extreme(const AnyArray& array, bool least, void* result) {
  const char* const call = least ? "min" : "max";
  enter_call(call, {&array});
  const Strided& cells = array.state().interior;
  dispatch_extreme(call, array, least, [&](auto tag, auto op) {
    using T = typename decltype(tag)::Type;
    const T value = accumulate(call, array.mesh(), array.layout(), op,
                               element_loop(cells.extents, Identity(), operand<const T>(cells)));
    std::memcpy(result, &value, sizeof value);
  });
}

Index place_of_extreme(const AnyArray& array, bool least) {
  const char* const call = least ? "argmin" : "argmax";
  enter_call(call, {&array});
  const Strided& cells = array.state().interior;
  Index place = 0;
  dispatch_extreme(call, array, least, [&](auto tag, auto op) {
    using T = typename decltype(tag)::Type;
    const Candidate<T> nobody{Reduction<decltype(op), T>::make(op).identity, std::numeric_limits<Index>::max()};
    const Reducer first{nobody, FirstExtreme<std::is_same_v<decltype(op), Min>>()};
    place = accumulate(call, array.mesh(), array.layout(), first,
                       element_loop(cells.extents, MakeCandidate(), operand<const T>(cells), flat_indices(array)))
                .index;
  });
  return place;
}

}  // namespace kshard::detail
