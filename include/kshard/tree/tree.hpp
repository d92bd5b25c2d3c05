#pragma once

#include <kshard/array/array.hpp>
#include <kshard/tree/detail/paths.hpp>

#include <initializer_list>

namespace kshard {
namespace detail {

/// Throws, naming the path and what is there, unless the leaf has this element type and rank.
void expect_leaf_type(std::string_view path, const AnyArray& leaf, const ElementType& type, int rank);

template <class T, int Rank, class F>
void with_rank_from(const AnyArray& array, F& f) {
  if constexpr (Rank < max_rank) {
    if (array.rank() > Rank) return with_rank_from<T, Rank + 1>(array, f);
  }
  f(Array<T, Rank>(array));
}

}  // namespace detail

/// Leaves under nested string keys, which a path joins with '/'. Siblings keep the order in which they were first set,
/// and a branch exists as long as it has a leaf. A wrong path throws an `Error` that names what is there.
///
/// Copying a tree copies its leaves, which for arrays are handles. Nothing here communicates.
template <class Leaf>
class BasicTree {
 public:
  struct Entry;

  BasicTree() = default;

  /// As in `Tree{{"bias", b}, {"layer", other_tree}}`.
  /// @param entries They are set in order, so a later leaf replaces an earlier one of its path.
  BasicTree(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) entry.leaf ? set(entry.path, *entry.leaf) : merge(entry.path, entry.branch);
  }

  /// The paths of all leaves, depth first.
  const std::vector<std::string>& paths() const { return paths_.all(); }

  /// The number of leaves, at all depths.
  Index size() const { return static_cast<Index>(leaves_.size()); }

  /// Whether there is no leaf, and so no branch.
  bool empty() const { return leaves_.empty(); }

  /// Whether there is a leaf or a branch.
  /// @param path Keys joined with '/'.
  bool contains(std::string_view path) const { return paths_.within(path).first < leaves_.size(); }

  /// Whether there is a leaf, and not a branch.
  /// @param path Keys joined with '/'.
  bool is_leaf(std::string_view path) const { return paths_.find(path).has_value(); }

  /// The keys directly below a branch, in order.
  /// @param branch Its path, or "" for the top. Throws if it is no branch.
  std::vector<std::string> keys(std::string_view branch = "") const { return paths_.keys(branch); }

  /// A leaf. The reference holds until the tree changes.
  /// @param path Keys joined with '/'. Throws if it is no leaf.
  const Leaf& at(std::string_view path) const { return leaves_[paths_.leaf(path)]; }

  /// In a tree of arrays, a leaf with its type.
  /// @param path Keys joined with '/'. Throws unless it is a leaf with this element type and rank.
  template <class T, int Rank>
  Array<T, Rank> get(std::string_view path) const {
    detail::expect_leaf_type(path, at(path), element_type<T>(), Rank);
    return Array<T, Rank>(at(path));
  }

  /// What lies below a branch, with paths that start there.
  /// @param branch Its path, or "" for all. Throws if it is no branch.
  BasicTree subtree(std::string_view branch) const {
    BasicTree result;
    for (auto [place, end] = paths_.branch(branch); place < end; ++place) {
      result.set(paths()[place].substr(branch.empty() ? 0 : branch.size() + 1), leaves_[place]);
    }
    return result;
  }

  /// Adds or replaces a leaf. Throws if the path is a branch, or leads through a leaf.
  /// @param path At most 1024 bytes, of keys that are not empty, "." or "..".
  /// @param leaf What to keep there.
  void set(std::string_view path, Leaf leaf) {
    if (const auto place = paths_.find(path)) {
      leaves_[*place] = std::move(leaf);
    } else {
      const std::size_t added = paths_.insert(path);
      leaves_.insert(iterator_at(added), std::move(leaf));
    }
  }

  /// Sets all leaves of `other` below a branch, or at the top for "". If it throws, nothing has changed.
  /// @param branch Its path. It need not exist.
  /// @param other Its leaves replace those of the same paths.
  void merge(std::string_view branch, const BasicTree& other) {
    BasicTree result = *this;
    const std::string prefix = branch.empty() ? "" : std::string(branch) + '/';
    other.visit([&](const std::string& path, const Leaf& leaf) { result.set(prefix + path, leaf); });
    *this = std::move(result);
  }

  /// Removes a leaf or a branch.
  /// @param path Keys joined with '/'. Throws if nothing is there.
  void erase(std::string_view path) {
    const auto [first, end] = is_leaf(path) ? paths_.within(path) : paths_.branch(path);
    leaves_.erase(iterator_at(first), iterator_at(end));
    paths_.erase(first, end);
  }

  /// Calls `f(path, leaf, ...)` for each leaf in order, with the leaves at that path in other trees of the same paths.
  /// @param f Gets the path as a `std::string`, and a const reference to each leaf.
  /// @param others Trees with the same paths in any order, or it throws.
  template <class F, class... Others>
  void visit(F&& f, const BasicTree<Others>&... others) const {
    (paths_.expect_same(others.paths_), ...);
    for (std::size_t i = 0; i < leaves_.size(); ++i) f(paths()[i], leaves_[i], others.at(paths()[i])...);
  }

  /// The tree of what `f` returns in such a visit. Arrays of any type make a `Tree`.
  /// @param f As for `visit`, and returns the new leaf.
  /// @param others Trees with the same paths in any order, or it throws.
  template <class F, class... Others>
  auto map(F&& f, const BasicTree<Others>&... others) const {
    using Result = std::decay_t<std::invoke_result_t<F&, const std::string&, const Leaf&, const Others&...>>;
    BasicTree<std::conditional_t<std::is_convertible_v<Result, AnyArray>, AnyArray, Result>> result;
    visit([&](const auto&... arguments) { result.leaves_.push_back(f(arguments...)); }, others...);
    result.paths_ = paths_;
    return result;
  }

 private:
  template <class>
  friend class BasicTree;

  auto iterator_at(std::size_t place) { return leaves_.begin() + static_cast<std::ptrdiff_t>(place); }

  detail::Paths paths_;
  std::vector<Leaf> leaves_;
};

/// A leaf or a whole tree under a path, in the braces of a tree's constructor.
template <class Leaf>
struct BasicTree<Leaf>::Entry {
  /// One leaf.
  /// @param key Its path.
  /// @param value The leaf.
  Entry(std::string key, Leaf value) : path(std::move(key)), leaf(std::move(value)) {}

  /// A branch.
  /// @param key Its path.
  /// @param below Its leaves.
  Entry(std::string key, BasicTree below) : path(std::move(key)), branch(std::move(below)) {}

  std::string path;          ///< Where the leaf or the branch goes.
  std::optional<Leaf> leaf;  ///< Empty for a branch.
  BasicTree branch;          ///< Empty for a leaf.
};

/// Arrays of any ranks and element types.
using Tree = BasicTree<AnyArray>;

/// Calls `f(Array<T, Rank>)` with the array's own rank, and returns nothing. Throws unless its elements are of type
/// `T`.
/// @param array Such as a leaf of a `Tree`.
/// @param f A generic function, which is compiled for every rank from 1 to 5.
template <class T, class F>
void with_rank(const AnyArray& array, F&& f) {
  detail::with_rank_from<T, 1>(array, f);
}

}  // namespace kshard
