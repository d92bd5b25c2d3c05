#pragma once

#include <kshard/layout/cuts.hpp>
#include <kshard/layout/grid.hpp>
#include <kshard/layout/spec.hpp>

#include <array>
#include <optional>

namespace kshard {

/// The geometry of a `Sharding`: a spec on a grid, and the cuts that the user has chosen. It has no shape yet.
class Partition {
 public:
  /// Throws if the spec names an axis twice, or one that the grid lacks.
  /// @param grid The ranks.
  /// @param spec The grid axes of each dimension, by name.
  Partition(Grid grid, PartitionSpec spec);

  /// The ranks that it is over.
  const Grid& grid() const { return grid_; }

  /// The spec as it was given.
  const PartitionSpec& spec() const { return spec_; }

  /// The grid axes that cut a dimension. Those of size 1 cut nothing, and are left out.
  /// @param dim An axis of the array, from 0; it is not checked.
  const AxisList& axes(int dim) const { return axes_[static_cast<std::size_t>(dim)]; }

  /// The chosen cuts of a dimension, if any.
  /// @param dim An axis of the array, from 0; it is not checked.
  const std::optional<Cuts>& cuts(int dim) const { return cuts_[static_cast<std::size_t>(dim)]; }

  /// A copy with chosen cuts for one dimension.
  /// @param dim From 0 to `max_rank - 1`, or it throws.
  /// @param cuts With one block for each coordinate of the dimension's axes, or it throws.
  Partition with_cuts(int dim, Cuts cuts) const;

  /// The partition of an array whose dimension `d` is cut as `dims[d]` is here, or is whole where that is -1.
  /// @param dims One entry for each dimension of that array.
  Partition select(const std::vector<int>& dims) const;

 private:
  Grid grid_;
  PartitionSpec spec_;
  std::array<AxisList, max_rank> axes_;
  std::array<std::optional<Cuts>, max_rank> cuts_;
};

/// As in "P(x,None) on x=2,y=3".
/// @param partition What to describe.
std::string to_string(const Partition& partition);

}  // namespace kshard
