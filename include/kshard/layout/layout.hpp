#pragma once

#include <kshard/layout/dims.hpp>
#include <kshard/layout/partition.hpp>

#include <string>
#include <vector>

namespace kshard {

/// A partition applied to a shape: which rank owns what. It holds no table of ranks.
class Layout {
 public:
  /// Throws if an extent is negative, the size overflows, or the spec or the cuts do not suit the shape.
  Layout(Partition partition, const Dims& shape);

  /// The whole array on rank `holder` of `ranks`, and nothing elsewhere.
  static Layout on_one_rank(const Dims& shape, int ranks, int holder);

  const Partition& partition() const { return partition_; }
  const Grid& grid() const { return partition_.grid(); }
  const Dims& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }

  const AxisList& axes(int dim) const { return partition_.axes(dim); }
  const Cuts& cuts(int dim) const { return cuts_[static_cast<std::size_t>(dim)]; }

  /// Which block of a dimension `rank` holds.
  int block(int rank, int dim) const { return grid().block_of(rank, axes(dim)); }

  /// What `rank` owns. Throws if there is no such rank.
  Region box(int rank) const;

  /// Extents that no shard exceeds.
  Dims largest_shard() const;

  /// The lowest rank that holds an element. Throws if the index lies outside the shape.
  int owner(const Dims& index) const;

  /// The grid axes that cut nothing, along which shards repeat.
  const AxisList& replica_axes() const { return replica_axes_; }

  /// Which copy of its shard `rank` holds. The ranks with the same number hold the array exactly once.
  int replica(int rank) const { return grid().block_of(rank, replica_axes_); }

  /// Equal for two layouts only if they give every rank the same box, and readable in a message.
  const std::string& key() const { return key_; }

 private:
  Partition partition_;
  Dims shape_;
  std::vector<Cuts> cuts_;
  AxisList replica_axes_;
  std::string key_;
};

/// Whether every rank has the same box in both.
bool equivalent(const Layout& a, const Layout& b);

namespace detail {

/// Whether every rank has the same range of dimension `dim` in both. They have the same number of ranks.
bool same_blocks(const Layout& a, const Layout& b, int dim);

/// The same for a dimension of each.
bool same_blocks(const Layout& a, int dim_a, const Layout& b, int dim_b);

}  // namespace detail

/// As in "(8, 6) as P(x,None) on x=2,y=3".
std::string to_string(const Layout& layout);

/// A text picture of the blocks and their owners. The middle of a large grid is left out.
std::string visualize(const Layout& layout);

}  // namespace kshard
