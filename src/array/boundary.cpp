#include "core/dispatch.hpp"

#include <kshard/array/boundary.hpp>

#include <cmath>
#include <cstring>
#include <limits>

namespace kshard {

void Boundary::write_constant(const ElementType& type, void* element) const {
  if (type.scalar == Scalar::opaque) {
    if (real_ != 0 || imaginary_ != 0) detail::fail("the only constant boundary for {} is 0", to_string(type));
    std::memset(element, 0, static_cast<std::size_t>(type.bytes));
    return;
  }
  detail::dispatch(type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (detail::is_complex<T>) {
      const typename T::value_type parts[] = {static_cast<typename T::value_type>(real_),
                                              static_cast<typename T::value_type>(imaginary_)};
      std::memcpy(element, parts, sizeof parts);
    } else {
      using Limits = std::numeric_limits<T>;
      const bool fits =
          !Limits::is_integer || (real_ == std::trunc(real_) && real_ >= Limits::min() && real_ <= Limits::max());
      if (!fits || imaginary_ != 0) {
        detail::fail("{} cannot hold the constant {}{}", to_string(type), static_cast<double>(real_),
                     imaginary_ != 0 ? fmt::format("{:+}i", imaginary_) : "");
      }
      const auto value = static_cast<T>(real_);
      std::memcpy(element, &value, sizeof value);
    }
  });
}

}  // namespace kshard
