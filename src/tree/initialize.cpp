#include "array/callback.hpp"
#include "array/cells.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/dispatch.hpp"
#include "tree/leaves.hpp"

#include <kshard/random/arrays.hpp>
#include <kshard/tree/initialize.hpp>

#include <cmath>

namespace kshard {
namespace {

void expect_reals(const AnyArray& array) {
  const Scalar scalar = array.element_type().scalar;
  if (scalar != Scalar::f32 && scalar != Scalar::f64) {
    detail::fail("a random initialiser draws float32 or float64, not {}; use a callback",
                 to_string(array.element_type()));
  }
}

void expect_not_negative(const char* what, double value) {
  if (!(value >= 0 && std::isfinite(value))) detail::fail("{} must be finite and not negative, not {}", what, value);
}

Tree make_all(const ParameterTree& parameters, const random::Key& key, const AbstractTree& leaves) {
  const detail::ProfilingRegion region("initialize");
  detail::expect_allocatable("initialize", leaves);
  const auto make = [&](const std::string& path, const Parameter& parameter, const AbstractArray& leaf) {
    detail::network_of(leaf.sharding->mesh()).enter("initialize", path, "with key", key.words[0], key.words[1]);
    AnyArray array = detail::allocate_leaf("initialize", path, leaf, detail::Zeroed::ghosts);
    detail::CallbackGuard(array.mesh(), detail::at_leaf("initialize", path)).run([&] {
      if (!parameter.initializer) detail::fail("it has no initialiser");
      parameter.initializer(array, leaf_key(key, path));
    });
    return array;
  };
  return parameters.map(make, leaves);
}

}  // namespace

AbstractTree abstract(const ParameterTree& parameters) {
  return parameters.map([](const std::string& /*path*/, const Parameter& parameter) { return parameter.array; });
}

random::Key leaf_key(const random::Key& key, std::string_view path) {
  random::Key folded = key;
  for (const char byte : path) folded = random::fold_in(folded, static_cast<unsigned char>(byte));
  return random::fold_in(folded, 256);  // or a split of this key could be that of a longer path
}

Tree initialize(const ParameterTree& parameters, const random::Key& key, const Mesh& mesh, const Rules& rules,
                Unnamed unnamed) {
  const AbstractTree declared = abstract(parameters).map([&](const std::string& /*path*/, AbstractArray leaf) {
    if (!leaf.sharding) leaf.sharding = replicated(mesh);
    return leaf;
  });
  return make_all(parameters, key, detail::in_call("initialize", [&] {
                    return with_shardings(declared, shardings(declared, mesh, rules, unnamed));
                  }));
}

Tree initialize(const ParameterTree& parameters, const random::Key& key, const ShardingTree& shardings) {
  return make_all(parameters, key,
                  detail::in_call("initialize", [&] { return with_shardings(abstract(parameters), shardings); }));
}

Tree initialize(const ParameterTree& parameters, const random::Key& key) {
  return make_all(parameters, key, abstract(parameters));
}

Initializer detail::constant_initializer(const Boundary& value) {
  return [value](const AnyArray& array, const random::Key& /*key*/) {
    dispatch(array.element_type().scalar, [&](auto tag) {
      typename decltype(tag)::Type element{};
      value.write_constant(array.element_type(), &element);
      fill_cells(queue_of(array), array.state().interior, element);
    });
  };
}

Initializer init::uniform(double lo, double hi) {
  return [lo, hi](const AnyArray& array, const random::Key& key) {
    expect_reals(array);
    detail::draw_uniform(array, key, lo, hi);
  };
}

Initializer init::normal(double deviation) {
  expect_not_negative("init::normal: the deviation", deviation);
  return [deviation](const AnyArray& array, const random::Key& key) {
    expect_reals(array);
    detail::draw_normal(array, key);
    if (deviation != 1)
      detail::copy_scaled(detail::queue_of(array), array.state().interior, array.state().interior, deviation);
  };
}

Initializer init::fan_in(std::vector<Axis> axes, double scale, Distribution distribution) {
  expect_not_negative("init::fan_in: the scale", scale);
  return [axes = std::move(axes), scale, distribution](const AnyArray& array, const random::Key& key) {
    double inputs = 1;
    for (const int axis : detail::distinct_axes(array, axes)) inputs *= static_cast<double>(array.shape()[axis]);
    const double variance = scale / std::max(inputs, 1.0);
    const double limit = std::sqrt(3 * variance);
    (distribution == Distribution::normal ? normal(std::sqrt(variance)) : uniform(-limit, limit))(array, key);
  };
}

}  // namespace kshard
