#pragma once

#include <kshard/layout/print.hpp>

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kshard {

/// The type of `none`.
struct None {};

/// "None".
inline std::string to_string(const None& /*whole*/) { return "None"; }

/// In a spec, leaves a dimension whole.
inline constexpr None none{};

/// The mesh axes that cut one dimension of an array, the most significant first.
struct SpecEntry {
  std::vector<std::string> names;  ///< Empty for a dimension that stays whole.

  SpecEntry() = default;

  /// Leaves the dimension whole.
  SpecEntry(None /*whole*/) {}

  /// Cuts the dimension over one mesh axis.
  /// @param name That axis's.
  SpecEntry(const char* name) : names{name} {}

  /// Cuts the dimension over one mesh axis.
  /// @param name That axis's.
  SpecEntry(std::string name) : names{std::move(name)} {}

  /// Whether they name the same axes in the same order.
  /// @param a,b The two to compare.
  friend bool operator==(const SpecEntry& a, const SpecEntry& b) { return a.names == b.names; }
};

/// As in "x", "(x,y)" or "None".
/// @param entry What to describe.
std::string to_string(const SpecEntry& entry);

/// In a spec, cuts one dimension over several mesh axes, as in `P(axes("x", "y"))`.
/// @param names Theirs, the most significant first.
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

  /// As in `P("x", none, axes("y", "z"))`. The names are checked when a `Sharding` is made.
  /// @param entries For each leading dimension a name, `none` or `axes(...)`.
  template <
      class... Entries,
      std::enable_if_t<(sizeof...(Entries) > 0) && (std::is_convertible_v<const Entries&, SpecEntry> && ...), int> = 0>
  explicit PartitionSpec(const Entries&... entries) : entries_{SpecEntry(entries)...} {}

  /// The same, for a number of dimensions that is known only at run time.
  /// @param entries One for each leading dimension.
  explicit PartitionSpec(std::vector<SpecEntry> entries) : entries_(std::move(entries)) {}

  /// The entries as they were given.
  const std::vector<SpecEntry>& entries() const { return entries_; }

  /// The number of entries, trailing `none`s included.
  int size() const { return static_cast<int>(entries_.size()); }

  /// The entry of a dimension, which is `none` past the last one given.
  /// @param dim From 0.
  SpecEntry operator[](int dim) const { return dim < size() ? entries_[static_cast<std::size_t>(dim)] : none; }

  /// Whether they cut every dimension alike. Trailing `none` entries make no difference.
  /// @param a,b The two to compare.
  friend bool operator==(const PartitionSpec& a, const PartitionSpec& b);

  /// Whether they cut some dimension differently.
  /// @param a,b The two to compare.
  friend bool operator!=(const PartitionSpec& a, const PartitionSpec& b) { return !(a == b); }

 private:
  std::vector<SpecEntry> entries_;
};

/// The short name that JAX programs use.
using P = PartitionSpec;

/// As in "x,None,(y,z)", and "None" for a spec without entries. `parse_spec` reads it.
/// @param spec What to describe.
std::string to_string(const PartitionSpec& spec);

/// Writes as in "P(x,None)".
/// @param out The stream, which is returned.
/// @param spec What to write.
std::ostream& operator<<(std::ostream& out, const PartitionSpec& spec);

}  // namespace kshard
