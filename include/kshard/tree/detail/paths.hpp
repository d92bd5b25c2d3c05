#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail {

/// Whether `path` is `branch` or lies below it. Every path lies below "".
bool is_within(std::string_view path, std::string_view branch);

/// The structure of a tree: the paths of its leaves, depth first, and siblings in the order in which they came.
class Paths {
 public:
  const std::vector<std::string>& all() const { return paths_; }

  std::optional<std::size_t> find(std::string_view path) const;

  /// The place of a leaf. Throws, naming what is there, if there is none.
  std::size_t leaf(std::string_view path) const;

  /// The first place and the end of all that is within a path. They are equal if nothing is.
  std::pair<std::size_t, std::size_t> within(std::string_view path) const;

  /// The same, but throws unless the path is a branch.
  std::pair<std::size_t, std::size_t> branch(std::string_view path) const;

  std::vector<std::string> keys(std::string_view branch) const;

  /// Returns the place of a new leaf. Throws if the path is malformed, is a branch, or leads through a leaf.
  std::size_t insert(std::string_view path);

  void erase(std::size_t first, std::size_t end);

  /// Throws, naming a path that one lacks, unless both have the same paths in some order.
  void expect_same(const Paths& other) const;

 private:
  [[noreturn]] void throw_missing(const char* kind, std::string_view path) const;

  std::vector<std::string> paths_;
};

}  // namespace kshard::detail
