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

void copy_scaled(Queue& queue, const Strided& target, const Strided& source, double factor) {
  static const std::string label = "kshard::scale";
  with_number(target.type, [&](auto zero) {
    using T = decltype(zero);
    assign<T>(queue, label, target, ScaledBy{factor}, operand<const T>(source));
  });
}

}  // namespace kshard::detail
