#pragma once

#include <kshard/comm/mesh.hpp>
#include <kshard/layout/layout.hpp>

#include <memory>
#include <string>
#include <vector>

namespace kshard {

/// JAX's NamedSharding: which mesh axes cut each dimension of an array. Along the others, shards repeat. A shallow
/// handle, and nothing here communicates.
class Sharding {
 public:
  /// Throws if the spec names an axis twice, or one that the mesh lacks.
  Sharding(const Mesh& mesh, const PartitionSpec& spec);

  /// Throws unless the partition is on the mesh's grid.
  Sharding(Mesh mesh, Partition partition);

  const Mesh& mesh() const { return mesh_; }
  const PartitionSpec& spec() const { return partition_->spec(); }
  const Partition& partition() const { return *partition_; }

  /// The same, with block `i` of a dimension running from `bounds[i]` to `bounds[i + 1]`. By default block `i` of `p`
  /// begins at `floor(i * extent / p)`.
  Sharding with_cuts(int dim, std::vector<Index> bounds) const;

  /// Which rank would own what of an array. Throws if the shape does not suit.
  Layout layout(const Dims& shape) const { return {*partition_, shape}; }

 private:
  Mesh mesh_;
  std::shared_ptr<const Partition> partition_;
};

/// Cuts the leading dimensions by the mesh's axes, in order.
Sharding partitioned(const Mesh& mesh);

/// Puts a whole copy on every rank.
Sharding replicated(const Mesh& mesh);

/// Whether every process would own the same box of an array of this shape under both.
bool equivalent(const Sharding& s, const Sharding& t, const Dims& shape);

/// A text picture of the blocks that an array of this shape would have, and their owners.
std::string visualize(const Sharding& sharding, const Dims& shape);

/// As in "P(x,None) on x=2,y=3".
std::string to_string(const Sharding& sharding);

}  // namespace kshard
