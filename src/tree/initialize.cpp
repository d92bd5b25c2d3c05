#include "array/callback.hpp"
#include "comm/mesh_state.hpp"
#include "tree/leaves.hpp"

#include <kshard/tree/initialize.hpp>

namespace kshard {
namespace {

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

}  // namespace kshard
