#pragma once

#include <kshard/array/array.hpp>
#include <kshard/core/detail/convert.hpp>
#include <kshard/core/detail/launch.hpp>
#include <kshard/core/error.hpp>

namespace kshard::detail {

/// Converts a value that is to be stored in an array of `R`. It may round, but not truncate.
template <class R>
struct ConvertResult {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION R operator()(const T& value) const {
    static_assert(!truncates<R, T>,
                  "kshard: this would truncate reals to integers, or complex numbers to reals. If that is meant, use "
                  "astype or astype_into, or take a static_cast or .real() of the value");
    return Convert<R>()(value);
  }
};

/// The same for one value on the host, which must also lie in the range of an integer type.
template <class R, class T>
std::remove_const_t<R> convert_scalar(const char* call, const T& value) {
  using Element = std::remove_const_t<R>;
  if constexpr (std::is_arithmetic_v<T> && std::is_integral_v<Element> && !std::is_same_v<Element, bool>) {
    const Element element = ConvertResult<Element>()(value);
    if (static_cast<long double>(element) == static_cast<long double>(value)) return element;
    throw Error(std::string(call) + ": " + to_string(element_type<R>()) + " cannot hold " + std::to_string(value) +
                "; if it is to wrap around, take a static_cast of it");
  } else if constexpr (is_number<T> && is_number<Element>) {
    return ConvertResult<Element>()(value);
  } else {
    return value;
  }
}

template <class F>
struct AssignResult {
  F f;

  template <class T, class... Inputs>
  KOKKOS_FORCEINLINE_FUNCTION Assignment<T> operator()(T& out, const Inputs&... inputs) const {
    return {&out, ConvertResult<T>()(f(inputs...))};
  }
};

struct Identity {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& value) const {
    return value;
  }
};

template <class T>
struct Constant {
  T value;

  KOKKOS_FORCEINLINE_FUNCTION T operator()() const { return value; }
};

/// Whether a functor is a tree of small ones, which is fast only once all of it is inlined.
template <class F>
inline constexpr bool is_composite = false;

/// Sets each of the cells, which are of type `T`, to `f` of the inputs there.
template <class T, class F, class... Pointers>
void assign(Queue& queue, const std::string& label, const Strided& cells, const F& f,
            const Operand<Pointers>&... inputs) {
  const auto loop = element_loop(cells.extents, AssignResult<F>{f}, operand<T>(cells), inputs...);
  if constexpr (is_composite<F>) {
    launch_inlined(queue, label, loop);
  } else {
    launch(queue, label, loop);
  }
}

template <class T>
void fill_cells(Queue& queue, const Strided& cells, const T& value) {
  assign<T>(queue, "kshard::fill", cells, Constant<T>{value});
}

}  // namespace kshard::detail
