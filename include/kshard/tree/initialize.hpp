#pragma once

// Trees that are initialised shard by shard, from one key.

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

using kshard::operator<<;  // NOLINT(misc-unused-using-decls): arguments look it up here

/// The same value in every owned cell.
/// @param value A real or complex number. `initialize` throws if the array's type cannot hold it.
template <class T>
Initializer constant(const T& value) {
  return detail::constant_initializer(Boundary::constant(value));
}

/// The values of `random::uniform`.
/// @param lo,hi They lie from `lo` up to `hi`. `initialize` throws unless `lo <= hi` and the difference is finite.
Initializer uniform(double lo = 0, double hi = 1);

/// The values of `random::normal`, scaled. Their mean is 0.
/// @param deviation The standard deviation: finite and not negative, or it throws.
Initializer normal(double deviation = 1);

/// What `fan_in` draws from. The normal one is not truncated.
enum class Distribution { normal, uniform };

/// Its name in the code.
/// @param distribution What to describe.
std::string to_string(Distribution distribution);

/// With mean 0, and a variance of `scale` over the product of the extents of `axes`.
/// @param axes The array's input axes, by name or number.
/// @param scale Finite and not negative. LeCun's is 1, and He's 2.
/// @param distribution Normal, or uniform with the same variance.
Initializer fan_in(std::vector<Axis> axes, double scale = 1, Distribution distribution = Distribution::normal);

/// The user's own initialiser. To be independent of the mesh it must draw by global index, as `random::normal_into` and
/// `random::normal_at` do.
/// @param f `f(const Array<T, Rank>&, const random::Key&)` runs on the host, once on each rank, and sets the owned
///   cells.
template <class T, int Rank, class F>
Initializer callback(F f) {
  return [f = std::move(f)](const AnyArray& array, const random::Key& key) { f(Array<T, Rank>(array), key); };
}

}  // namespace init

/// An array that is yet to be made.
struct Parameter {
  AbstractArray array;      ///< Its type, shape and names, and perhaps a sharding.
  Initializer initializer;  ///< What sets its cells.
};

/// That of its array.
/// @param parameter What to describe.
inline std::string to_string(const Parameter& parameter) { return to_string(parameter.array); }

/// A model or a state as it is declared, which `initialize` makes into a `Tree`.
using ParameterTree = BasicTree<Parameter>;

/// The table of its arrays.
/// @param tree What to describe.
std::string to_string(const ParameterTree& tree);

/// As in `parameter<float>({96, 24}, {"out", "in"}, init::fan_in({"in"}))`.
/// @param shape The global extents.
/// @param names One for each axis, or none.
/// @param initializer One of those in `init`.
template <class T>
Parameter parameter(const Dims& shape, AxisNames names, Initializer initializer) {
  return {abstract<T>(shape, std::move(names)), std::move(initializer)};
}

/// What `initialize` would allocate, with only the shardings that were declared.
/// @param parameters The declarations.
AbstractTree abstract(const ParameterTree& parameters);

/// The key of the leaf at a path: `key` with each byte of the path folded in, and then 256.
/// @param key That of the whole tree.
/// @param path Keys joined with '/'.
random::Key leaf_key(const random::Key& key, std::string_view path);

/// Makes every parameter. Each rank computes only its shards, and a leaf's values depend on `key` and its path alone.
/// Collective: if an initialiser throws anywhere, every rank throws an `Error` with the leaf's path.
///
/// A leaf that is ignored has the sharding that it was declared with, or else is replicated.
/// @param parameters The declarations.
/// @param key The same on every rank.
/// @param mesh The ranks.
/// @param rules Which mesh axes cut which names; by default those of the same name.
/// @param unnamed Whether a leaf without any name is an `Error`.
Tree initialize(const ParameterTree& parameters, const random::Key& key, const Mesh& mesh, const Rules& rules = {},
                Unnamed unnamed = Unnamed::refuse);

/// The same on given shardings. Collective.
/// @param parameters The declarations.
/// @param key The same on every rank.
/// @param shardings One entry for each leaf, or for a branch above it. Where it is empty, the leaf must declare its
///   own.
Tree initialize(const ParameterTree& parameters, const random::Key& key, const ShardingTree& shardings);

/// The same on the shardings that were declared. Collective.
/// @param parameters Throws unless each has a sharding.
/// @param key The same on every rank.
Tree initialize(const ParameterTree& parameters, const random::Key& key);

}  // namespace kshard
