#include "array/cells.hpp"

namespace kshard::detail {
namespace {

struct ScaledBy {
  double factor;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& value) const {
    if constexpr (is_complex<T>) {
      return {(*this)(value.real()), (*this)(value.imag())};
    } else {
      return value * static_cast<T>(factor);
    }
  }
};

}  // namespace

ElementType accumulator_type(const ElementType& type) {
  return dispatch(type.scalar, [](auto tag) { return element_type<Accumulator<typename decltype(tag)::Type>>(); });
}

void widen_into(Queue& queue, const Strided& target, const Strided& source) {
  static const std::string label = "kshard::widen";
  dispatch_by_size(source.type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    assign<Accumulator<T>>(queue, label, target, Widen<Accumulator<T>>{bias_of(source.type)}, operand<const T>(source));
  });
}

void copy_scaled(Queue& queue, const Strided& target, const Strided& source, double factor) {
  static const std::string label = "kshard::scale";
  with_number(target.type, [&](auto zero) {
    using T = decltype(zero);
    assign<T>(queue, label, target, ScaledBy{factor}, operand<const T>(source));
  });
}

}  // namespace kshard::detail
