#pragma once

#include "linalg/distribution/axis_distribution.hpp"
#include "linalg/distribution/broadcast_tree.hpp"
#include "linalg/distribution/look_ahead.hpp"

#include <kshard/array/any_array.hpp>

namespace kshard::detail {

/// The rows or the columns of a patch: which ones, and who has them.
struct DistributedRange {
  Span span;
  AxisDistribution distribution;
};

enum class StorageOrder { row_major, column_major };

struct Broadcast;

/// A rectangle of a matrix, spread over the ranks of a mesh and indexed as in the whole matrix. It repeats along the
/// grid axes that distribute neither its rows nor its columns. A shallow handle, and only `fetch` and `broadcast`
/// communicate.
class Patch {
 public:
  /// A user's matrix, as it stands. Only transfers may use it.
  explicit Patch(const AnyArray& matrix);

  /// `grid` numbers the ranks as the mesh does. `allocate` gets the bytes of this rank and the most of any.
  Patch(const Mesh& mesh, const Grid& grid, const ElementType& type, const DistributedRange& rows,
        const DistributedRange& columns, FunctionRef<Memory(Index, Index)> allocate,
        StorageOrder order = StorageOrder::row_major);

  /// Another patch on the same ranks, on the workspace of the main queue or of a given one.
  Patch scratch(const DistributedRange& rows, const DistributedRange& columns,
                StorageOrder order = StorageOrder::row_major) const {
    return scratch(queue(), type(), rows, columns, order);
  }
  Patch scratch(Queue& queue, const ElementType& type, const DistributedRange& rows, const DistributedRange& columns,
                StorageOrder order = StorageOrder::row_major) const;

  Queue& queue() const { return queue_of(mesh_); }
  const Mesh& mesh() const { return mesh_; }
  const Grid& grid() const { return layout_.grid(); }
  const ElementType& type() const { return cells_.type; }
  StorageOrder storage_order() const { return order_; }
  const Memory& memory() const { return memory_; }
  const DistributedRange& rows() const { return ranges_[0]; }
  const DistributedRange& columns() const { return ranges_[1]; }

  /// This rank's elements, and those of them that lie in some rows and columns.
  const Strided& cells() const { return cells_; }
  Strided cells(Span rows, Span columns) const { return submatrix(cells_, local(0, rows), local(1, columns)); }

  /// Where the indices of a span that this rank has lie among all that it has.
  Span local(int dim, Span span) const;

  /// Brings from `source` the elements in some rows and columns, and by default all that this patch spans.
  Transfer from(const Patch& source, Span rows, Span columns) const {
    return from(source, std::vector{unmoved(rows)}, columns);
  }
  Transfer from(const Patch& source) const { return from(source, rows().span, columns().span); }

  /// The same for rows that change their index on the way.
  Transfer from(const Patch& source, const std::vector<Run>& rows, Span columns) const {
    return by_schedule(source, plan_from(source, rows, columns));
  }

  /// Runs such a transfer in the order of `after`, from a patch on the same grid. Replicas get their elements by a
  /// tree.
  void fetch(Queue& after, const Patch& source, const std::vector<Run>& rows) const;
  void fetch(Queue& after, const Patch& source) const { fetch(after, source, {unmoved(rows().span)}); }

  /// Starts on a copy that is distributed another way. Where a rank's part stays the same, the two share it.
  Broadcast broadcast(LookAheadQueue& look_ahead, const AxisDistribution& rows, const AxisDistribution& columns) const;

 protected:
  static Run unmoved(Span span) { return {span.size(), span.begin, span.begin}; }
  CommSchedule plan_from(const Patch& source, const std::vector<Run>& rows, Span columns) const;
  Transfer by_schedule(const Patch& source, CommSchedule schedule) const;

 private:
  friend struct Broadcast;

  BroadcastTree tree_from(const Patch& source, Index first_row) const;
  std::vector<CommSchedule> stages_of(const BroadcastTree& tree) const {
    return tree.stages(mesh_.rank(), mesh_.size(), cells_.extents.size());
  }

  int stored_axis(int dim) const { return order_ == StorageOrder::row_major ? dim : 1 - dim; }
  Index place(int dim, Index index) const;
  AxisMap map_from(const Patch& source, int dim, const std::vector<Run>& runs) const;

  Mesh mesh_;
  DistributedRange ranges_[2];
  StorageOrder order_ = StorageOrder::row_major;
  Layout layout_;  // of the storage, with the indices sorted by owner
  Ghosts ghosts_;
  Memory memory_;
  Strided cells_;
};

/// A patch that is on its way.
struct Broadcast {
  /// Collective, and called once. Waits for what this rank receives, and not for what it sends.
  const Patch& await(LookAheadQueue& look_ahead) const;

  Patch patch;
  Transfer transfer;
  BroadcastTree tree;
};

}  // namespace kshard::detail
