#pragma once

#include <iosfwd>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kshard {

/// The type of `none`.
struct None {};

/// In a spec, leaves a dimension whole.
inline constexpr None none{};

/// The mesh axes that cut one dimension of an array, the most significant first.
struct SpecEntry {
  std::vector<std::string> names;

  SpecEntry() = default;
  SpecEntry(None /*whole*/) {}
  SpecEntry(const char* name) : names{name} {}
  SpecEntry(std::string name) : names{std::move(name)} {}

  friend bool operator==(const SpecEntry& a, const SpecEntry& b) { return a.names == b.names; }
};

/// In a spec, cuts one dimension over several mesh axes.
template <class... Names>
SpecEntry axes(const Names&... names) {
  SpecEntry entry;
  (entry.names.emplace_back(names), ...);
  return entry;
}

/// JAX's PartitionSpec: one entry for each leading dimension of an array. Further dimensions stay whole.
class PartitionSpec {
 public:
  PartitionSpec() = default;

  template <
      class... Entries,
      std::enable_if_t<(sizeof...(Entries) > 0) && (std::is_convertible_v<const Entries&, SpecEntry> && ...), int> = 0>
  explicit PartitionSpec(const Entries&... entries) : entries_{SpecEntry(entries)...} {}

  explicit PartitionSpec(std::vector<SpecEntry> entries) : entries_(std::move(entries)) {}

  const std::vector<SpecEntry>& entries() const { return entries_; }
  int size() const { return static_cast<int>(entries_.size()); }

  /// The entry of a dimension, which is `none` past the last one given.
  SpecEntry operator[](int dim) const { return dim < size() ? entries_[static_cast<std::size_t>(dim)] : none; }

  /// Trailing `none` entries make no difference.
  friend bool operator==(const PartitionSpec& a, const PartitionSpec& b);
  friend bool operator!=(const PartitionSpec& a, const PartitionSpec& b) { return !(a == b); }

 private:
  std::vector<SpecEntry> entries_;
};

using P = PartitionSpec;

/// As in "x,None,(y,z)", and "None" for a spec without entries.
std::string to_string(const PartitionSpec& spec);

std::ostream& operator<<(std::ostream& out, const PartitionSpec& spec);

}  // namespace kshard
