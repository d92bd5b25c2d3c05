#include "array/cells.hpp"
#include "array/storage.hpp"
#include "core/dispatch.hpp"

#include <kshard/random/arrays.hpp>
#include <kshard/tree/initialize.hpp>

#include <cmath>

namespace kshard {
namespace detail {
namespace {

void expect_reals(const AnyArray& array) {
  const Scalar scalar = array.element_type().scalar;
  if (scalar != Scalar::f32 && scalar != Scalar::f64) {
    fail("a random initialiser draws float32 or float64, not {}; use a callback", to_string(array.element_type()));
  }
}

void expect_not_negative(const char* what, double value) {
  if (!(value >= 0 && std::isfinite(value))) fail("{} must be finite and not negative, not {}", what, value);
}

}  // namespace

Initializer constant_initializer(const Boundary& value) {
  return [value](const AnyArray& array, const random::Key& /*key*/) {
    dispatch(array.element_type().scalar, [&](auto tag) {
      typename decltype(tag)::Type element{};
      value.write_constant(array.element_type(), &element);
      fill_cells(queue_of(array), array.state().interior, element);
    });
  };
}

}  // namespace detail

namespace init {

Initializer uniform(double lo, double hi) {
  return [lo, hi](const AnyArray& array, const random::Key& key) {
    detail::expect_reals(array);
    detail::draw_uniform(array, key, lo, hi);
  };
}

Initializer normal(double deviation) {
  detail::expect_not_negative("init::normal: the deviation", deviation);
  return [deviation](const AnyArray& array, const random::Key& key) {
    detail::expect_reals(array);
    detail::draw_normal(array, key);
    if (deviation != 1)
      detail::copy_scaled(detail::queue_of(array), array.state().interior, array.state().interior, deviation);
  };
}

Initializer fan_in(std::vector<Axis> axes, double scale, Distribution distribution) {
  detail::expect_not_negative("init::fan_in: the scale", scale);
  return [axes = std::move(axes), scale, distribution](const AnyArray& array, const random::Key& key) {
    double inputs = 1;
    for (const int axis : detail::distinct_axes(array, axes)) inputs *= static_cast<double>(array.shape()[axis]);
    const double variance = scale / std::max(inputs, 1.0);
    const double limit = std::sqrt(3 * variance);
    (distribution == Distribution::normal ? normal(std::sqrt(variance)) : uniform(-limit, limit))(array, key);
  };
}

}  // namespace init
}  // namespace kshard
