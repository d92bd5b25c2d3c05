#include "core/fail.hpp"

#include <kshard/layout/partition.hpp>

#include <algorithm>

namespace kshard {

using detail::fail;

bool operator==(const PartitionSpec& a, const PartitionSpec& b) {
  for (int d = 0; d < std::max(a.size(), b.size()); ++d) {
    if (a[d].names != b[d].names) return false;
  }
  return true;
}

Partition::Partition(Grid grid, PartitionSpec spec) : grid_(std::move(grid)), spec_(std::move(spec)) {
  detail::in_call(fmt::format("spec P({})", to_string(spec_)), [&] {
    if (spec_.size() > max_rank) fail("an array has at most {} axes", max_rank);
    AxisList used;
    for (int d = 0; d < spec_.size(); ++d) {
      const SpecEntry entry = spec_[d];
      for (const std::string& name : entry.names) {
        const int axis = grid_.axis(name);
        if (std::count(used.begin(), used.end(), axis) > 0) {
          fail("mesh axis '{}' appears twice, but can cut only one dimension", name);
        }
        used.push_back(axis);
        if (grid_.size(axis) > 1) axes_[static_cast<std::size_t>(d)].push_back(axis);
      }
    }
  });
}

Partition Partition::with_cuts(int dim, Cuts cuts) const {
  if (dim < 0 || dim >= max_rank) fail("there is no dimension {}", dim);
  const int blocks = grid_.block_count(axes(dim));
  if (cuts.blocks() != blocks) {
    fail("P({}) on {} cuts dimension {} into {} blocks, which takes {} boundaries, not {}", to_string(spec_),
         to_string(grid_), dim, blocks, blocks + 1, cuts.blocks() + 1);
  }
  Partition result = *this;
  result.cuts_[static_cast<std::size_t>(dim)] = std::move(cuts);
  return result;
}

Partition Partition::select(const std::vector<int>& dims) const {
  std::vector<SpecEntry> entries;
  entries.reserve(dims.size());
  for (const int dim : dims) entries.push_back(dim < 0 ? SpecEntry() : spec_[dim]);
  Partition result(grid_, PartitionSpec(std::move(entries)));
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (dims[d] >= 0) result.cuts_[d] = cuts(dims[d]);
  }
  return result;
}

}  // namespace kshard
