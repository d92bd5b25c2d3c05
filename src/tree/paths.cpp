#include "core/fail.hpp"

#include <kshard/tree/detail/paths.hpp>

#include <algorithm>

namespace kshard::detail {
namespace {

constexpr std::size_t max_path_bytes = 1024;

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

/// Paths are also names in files, where the dots have a meaning.
void expect_well_formed(std::string_view path) {
  if (path.size() > max_path_bytes) fail("Tree: a path has at most {} bytes, not {}", max_path_bytes, path.size());
  if (path.find('\0') != std::string_view::npos) fail("Tree: a path cannot hold a null character");
  const std::string framed = fmt::format("/{}/", path);
  for (const char* const bad : {"//", "/./", "/../"}) {
    if (framed.find(bad) != std::string::npos) {
      fail("Tree: '{}' is no path; join with '/' keys that are not empty, '.' or '..'", path);
    }
  }
}

}  // namespace

bool is_within(std::string_view path, std::string_view branch) {
  if (path.substr(0, branch.size()) != branch) return false;
  return branch.empty() || path.size() == branch.size() || path[branch.size()] == '/';
}

std::optional<std::size_t> Paths::find(std::string_view path) const {
  const auto found = std::find(paths_.begin(), paths_.end(), path);
  if (found == paths_.end()) return std::nullopt;
  return found - paths_.begin();
}

std::size_t Paths::leaf(std::string_view path) const {
  const std::optional<std::size_t> place = find(path);
  if (!place) throw_missing("leaf", path);
  return *place;
}

std::pair<std::size_t, std::size_t> Paths::within(std::string_view path) const {
  const auto is_inside = [&](const std::string& other) { return is_within(other, path); };
  const auto first = std::find_if(paths_.begin(), paths_.end(), is_inside);
  return {first - paths_.begin(), std::find_if_not(first, paths_.end(), is_inside) - paths_.begin()};
}

std::pair<std::size_t, std::size_t> Paths::branch(std::string_view path) const {
  const auto range = within(path);
  if (!path.empty() && (range.first == range.second || find(path))) throw_missing("branch", path);
  return range;
}

std::vector<std::string> Paths::keys(std::string_view branch) const {
  std::vector<std::string> result;
  const std::size_t skipped = branch.empty() ? 0 : branch.size() + 1;
  for (auto [place, end] = this->branch(branch); place < end; ++place) {
    std::string key = paths_[place].substr(skipped, paths_[place].find('/', skipped) - skipped);
    if (result.empty() || result.back() != key) result.push_back(std::move(key));
  }
  return result;
}

std::size_t Paths::insert(std::string_view path) {
  expect_well_formed(path);
  std::string_view known = path;
  while (!known.empty() && within(known).first == paths_.size()) known = parent_of(known);
  if (known == path) fail("Tree: '{}' is a branch, and cannot be a leaf too; erase it first", path);
  if (find(known)) fail("Tree: '{}' is a leaf, so there can be no '{}'; erase it first", known, path);
  const std::size_t place = within(known).second;
  paths_.emplace(paths_.begin() + static_cast<std::ptrdiff_t>(place), path);
  return place;
}

void Paths::erase(std::size_t first, std::size_t end) {
  paths_.erase(paths_.begin() + static_cast<std::ptrdiff_t>(first), paths_.begin() + static_cast<std::ptrdiff_t>(end));
}

void Paths::expect_same(const Paths& other) const {
  if (paths_ == other.paths_) return;
  for (const std::string& path : paths_) other.leaf(path);
  for (const std::string& path : other.paths_) leaf(path);
}

void Paths::throw_missing(const char* kind, std::string_view path) const {
  if (paths_.empty()) fail("Tree: there is no {} '{}'; the tree is empty", kind, path);
  std::string_view known = path;
  while (within(known).first == paths_.size()) known = parent_of(known);
  if (find(known)) fail("Tree: there is no {} '{}'; '{}' is a leaf", kind, path, known);
  constexpr std::size_t max_named = 20;
  std::vector<std::string> there = keys(known);
  const std::string more = there.size() > max_named ? fmt::format(" and {} more", there.size() - max_named) : "";
  there.resize(std::min(there.size(), max_named));
  fail("Tree: there is no {} '{}'; {} has '{}'{}", kind, path, known.empty() ? "the tree" : fmt::format("'{}'", known),
       fmt::join(there, "', '"), more);
}

}  // namespace kshard::detail
