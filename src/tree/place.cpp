#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "tree/leaves.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/tree/place.hpp>

namespace kshard {
namespace {

enum class Conforming { copied, shared };

Tree place(const char* call, const Tree& tree, const ShardingTree& shardings, Conforming conforming) {
  const detail::ProfilingRegion region(call);
  // Without their own shardings, the leaves that get none here can be told from the rest.
  const AbstractTree bare = detail::map_leaves(call, tree, [](const AnyArray& array) {
    AbstractArray leaf = abstract(array);
    leaf.sharding.reset();
    return leaf;
  });
  const AbstractTree wanted = detail::in_call(call, [&] { return with_shardings(bare, shardings); });
  const auto expect_reachable = [&](const std::string& path, const AnyArray& array, const AbstractArray& leaf) {
    if (!leaf.sharding) return;
    detail::in_call(detail::at_leaf(call, path),
                    [&] { detail::expect_same_processes(array.mesh(), leaf.sharding->mesh()); });
  };
  tree.visit(expect_reachable, wanted);

  const auto move = [&](const std::string& path, const AnyArray& array, const AbstractArray& leaf) {
    if (!leaf.sharding) return array;
    if (conforming == Conforming::shared && equivalent(array.sharding(), *leaf.sharding, leaf.shape)) {
      return detail::wrap_memory(array.state().memory, leaf.type, *leaf.sharding, leaf.sharding->layout(leaf.shape),
                                 array.state().ghosts, leaf.names, array.state().serial);
    }
    AnyArray moved = detail::allocate_leaf(call, path, leaf, detail::Zeroed::ghosts);
    detail::move_into(moved, detail::resharding(array));
    return moved;
  };
  return tree.map(move, wanted);
}

ShardingTree everywhere(const Tree& tree, const Sharding& sharding) {
  return tree.map([&](const std::string& /*path*/, const AnyArray& /*leaf*/) { return std::optional(sharding); });
}

}  // namespace

Tree device_put(const Tree& tree, const ShardingTree& shardings) {
  return place("device_put", tree, shardings, Conforming::copied);
}

Tree device_put(const Tree& tree, const Sharding& of_every_leaf) {
  return device_put(tree, everywhere(tree, of_every_leaf));
}

Tree device_put(const Tree& tree, const Mesh& mesh, const Rules& rules, Unnamed unnamed) {
  return device_put(tree, detail::in_call("device_put", [&] { return shardings(tree, mesh, rules, unnamed); }));
}

Tree constrain(const Tree& tree, const ShardingTree& shardings) {
  return place("constrain", tree, shardings, Conforming::shared);
}

Tree constrain(const Tree& tree, const Sharding& of_every_leaf) {
  return constrain(tree, everywhere(tree, of_every_leaf));
}

Tree constrain(const Tree& tree, const Mesh& mesh, const Rules& rules, Unnamed unnamed) {
  return constrain(tree, detail::in_call("constrain", [&] { return shardings(tree, mesh, rules, unnamed); }));
}

}  // namespace kshard
