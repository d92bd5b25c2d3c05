#pragma once

#include "core/fail.hpp"

#include <kshard/tree/abstract.hpp>

namespace kshard::detail {

/// What stands before an error about one leaf.
inline std::string at_leaf(std::string_view call, std::string_view path) {
  return fmt::format("{}: leaf '{}'", call, path);
}

/// Maps a tree by `f(leaf)`, and puts the call and the path in front of any `Error`.
template <class Leaf, class F>
auto map_leaves(std::string_view call, const BasicTree<Leaf>& tree, const F& f) {
  return tree.map(
      [&](const std::string& path, const Leaf& leaf) { return in_call(at_leaf(call, path), [&] { return f(leaf); }); });
}

/// Throws unless every leaf could be allocated, memory permitting. Not collective.
void expect_allocatable(std::string_view call, const AbstractTree& tree);

AnyArray allocate_leaf(std::string_view call, std::string_view path, const AbstractArray& leaf, Zeroed zeroed);

}  // namespace kshard::detail
