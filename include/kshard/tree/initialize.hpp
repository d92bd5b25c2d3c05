#pragma once

// Trees that are born in place from one key.

#include <kshard/array/boundary.hpp>
#include <kshard/random/key.hpp>
#include <kshard/tree/rules.hpp>

#include <functional>

namespace kshard {

/// Sets the owned cells of a new array from a key. It is called once on each rank.
using Initializer = std::function<void(const AnyArray&, const random::Key&)>;

namespace detail {

Initializer constant_initializer(const Boundary& value);

}  // namespace detail

/// The random initialisers are for float and double, and give the same bits on any sharding.
namespace init {

/// The value is converted to the array's type; it is an error if that cannot hold it.
template <class T>
Initializer constant(const T& value) {
  return detail::constant_initializer(Boundary::constant(value));
}

Initializer uniform(double lo = 0, double hi = 1);

/// With mean 0.
Initializer normal(double deviation = 1);

enum class Distribution { normal, uniform };

/// With mean 0, and a variance of `scale` over the product of the extents of `axes`. LeCun's scale is 1, and He's 2.
Initializer fan_in(std::vector<Axis> axes, double scale = 1, Distribution distribution = Distribution::normal);

/// `f(const Array<T, Rank>&, const random::Key&)` sets the owned cells. To be independent of the mesh it must draw by
/// global index, as `random::normal_into` and `random::normal_at` do.
template <class T, int Rank, class F>
Initializer callback(F f) {
  return [f = std::move(f)](const AnyArray& array, const random::Key& key) { f(Array<T, Rank>(array), key); };
}

}  // namespace init

/// An array that is yet to be made.
struct Parameter {
  AbstractArray array;
  Initializer initializer;
};

using ParameterTree = BasicTree<Parameter>;

/// As in `parameter<float>({96, 24}, {"out", "in"}, init::fan_in({"in"}))`.
template <class T>
Parameter parameter(const Dims& shape, AxisNames names, Initializer initializer) {
  return {abstract<T>(shape, std::move(names)), std::move(initializer)};
}

AbstractTree abstract(const ParameterTree& parameters);

/// The key of the leaf at a path: `key` with each byte of the path folded in, and then 256.
random::Key leaf_key(const random::Key& key, std::string_view path);

/// Makes every parameter. Each rank computes only its shards, and a leaf's values depend on `key` and its path alone.
/// Collective: if an initialiser throws anywhere, every rank throws an `Error` with the leaf's path.
///
/// A leaf that gets no sharding here has the one that it was declared with. If it has none and there is a mesh, it is
/// replicated.
Tree initialize(const ParameterTree& parameters, const random::Key& key, const Mesh& mesh, const Rules& rules = {},
                Unnamed unnamed = Unnamed::refuse);
Tree initialize(const ParameterTree& parameters, const random::Key& key, const ShardingTree& shardings);
Tree initialize(const ParameterTree& parameters, const random::Key& key);

}  // namespace kshard
