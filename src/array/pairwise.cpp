#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"
#include "layout/chunks.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/pairwise.hpp>

namespace kshard::detail {
namespace {

Sharding sharding_of_pairs(const AnyArray& x, const AnyArray& y) {
  const SpecEntry rows = x.sharding().spec()[0];
  SpecEntry columns;
  const auto add_axes_of = [&](const AnyArray& array) {
    for (const SpecEntry& entry : array.sharding().spec().entries()) {
      for (const std::string& name : entry.names) {
        const auto has = [&](const SpecEntry& used) {
          return std::count(used.names.begin(), used.names.end(), name) > 0;
        };
        if (!has(rows) && !has(columns)) columns.names.push_back(name);
      }
    }
  };
  if (y.mesh().grid() == x.mesh().grid()) add_axes_of(y);
  add_axes_of(x);
  Partition partition(x.mesh().grid(), P(rows, columns));
  if (const std::optional<Cuts>& cuts = x.sharding().partition().cuts(0)) partition = partition.with_cuts(0, *cuts);
  return {x.mesh(), partition};
}

Index largest_bytes(const AnyArray& array) { return bytes_of(array.layout().largest_shard(), array.element_type()); }

/// Brings each rank the rows of an operand that belong to its block along one axis of the result, a few at a time.
class Panels {
 public:
  Panels(const AnyArray& operand, const AnyArray& result, int axis, Index max_bytes)
      : operand_(operand), result_(result), axis_(axis) {
    const Index row_bytes = operand.element_type().bytes * (operand.rank() == 2 ? operand.shape()[1] : 1);
    rows_ = std::max<Index>(max_bytes / std::max<Index>(row_bytes, 1), 1);
  }

  Index count() const { return ceil_div(result_.layout().cuts(axis_).longest(), rows_); }
  Index first_row(Index panel) const { return panel * rows_; }

  /// Collective.
  AnyArray fetch(Index panel) const {
    const BlockParts parts(result_.layout().cuts(axis_), first_row(panel), rows_);
    IndexMap map = identity_map(operand_.shape());
    map.front().runs = parts.runs;
    Dims shape = operand_.shape();
    shape[0] = parts.bounds.back();
    const Partition partition = result_.sharding().partition().select({axis_});
    AnyArray rows = borrow_array(operand_.element_type(), shape,
                                 {result_.mesh(), partition.with_cuts(0, Cuts::from_bounds(parts.bounds))});
    move_into(rows, {"pairwise", operand_, inverse(map), shape});
    return rows;
  }

 private:
  const AnyArray& operand_;
  const AnyArray& result_;
  int axis_;
  Index rows_;
};

}  // namespace

AnyArray pairwise(const ElementType& type, const AnyArray& x, const AnyArray& y,
                  const std::optional<Sharding>& sharding,
                  FunctionRef<void(const Strided&, const Strided&, const Strided&)> compute) {
  const ProfilingRegion region("pairwise");
  in_call("pairwise", [&] {
    expect_same_processes(x.mesh(), y.mesh());
    if (sharding) expect_same_processes(x.mesh(), sharding->mesh());
  });
  enter_call("pairwise", {&x, &y});
  AnyArray result = allocate("pairwise", type, {x.shape()[0], y.shape()[0]},
                             sharding ? *sharding : sharding_of_pairs(x, y), {}, Zeroed::nothing);
  const Index max_bytes = std::max({largest_bytes(result), largest_bytes(x), largest_bytes(y)});
  const Panels of_x(x, result, 0, max_bytes);
  const Panels of_y(y, result, 1, max_bytes);
  for (Index i = 0; i < of_x.count(); ++i) {
    const AnyArray xs = of_x.fetch(i);
    for (Index j = 0; j < of_y.count(); ++j) {
      const AnyArray ys = of_y.fetch(j);
      const Dims corner{of_x.first_row(i), of_y.first_row(j)};
      const Region cells{corner, {corner[0] + xs.box().shape()[0], corner[1] + ys.box().shape()[0]}};
      compute(part_of(result.state().storage, cells), xs.state().storage, ys.state().storage);
    }
  }
  return result;
}

}  // namespace kshard::detail
