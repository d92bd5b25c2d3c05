#include "array/plan_state.hpp"
#include "array/storage.hpp"
#include "core/fail.hpp"

#include <kshard/array/reshape.hpp>
#include <kshard/layout/detail/reshape_planner.hpp>

namespace kshard::detail {
namespace {

[[noreturn]] void fail_for_shapes(const Dims& source, const Dims& target) {
  fail("reshape: shape {} has {} elements, which do not fill shape {}", to_string(source), source.size(),
       to_string(target));
}

/// Works out an extent that is `automatic`.
Dims completed(const Dims& shape, const Dims& source) {
  const auto unknown = static_cast<int>(std::find(shape.begin(), shape.end(), automatic) - shape.begin());
  Dims result = shape;
  if (unknown < shape.rank()) result[unknown] = 1;
  if (std::any_of(result.begin(), result.end(), [](Index extent) { return extent < 0; })) {
    fail("reshape: shape {} has a negative extent; only one may be automatic, or -1", to_string(shape));
  }
  const Index known = in_call("reshape", [&] { return result.size(); });
  if (unknown < shape.rank()) {
    if (known == 0) fail("reshape: beside an extent of 0, the automatic one of {} could be any", to_string(shape));
    result[unknown] = source.size() / known;
  }
  if (result.size() != source.size()) fail_for_shapes(source, shape);
  return result;
}

/// The first axis whose longest block would be at most a quarter above its share, or else the longest axis.
int axis_to_cut(const Dims& shape, const AxisSpan& axes, int blocks) {
  for (int d = axes.begin; d < axes.end; ++d) {
    if (round_up(shape[d], blocks) - shape[d] <= shape[d] / 4) return d;
  }
  return static_cast<int>(std::max_element(shape.begin() + axes.begin, shape.begin() + axes.end) - shape.begin());
}

std::vector<AxisGroup> groups_of(const Dims& source, const Dims& target) {
  if (source.size() == 0) return {{{0, source.rank()}, {0, target.rank()}}};
  return axis_groups(source, target);
}

/// For each axis of the result, the axis of the source that it is, or -1.
std::vector<int> kept_axes(const Dims& source, const Dims& target) {
  std::vector<int> kept(static_cast<std::size_t>(target.rank()), -1);
  for (const AxisGroup& group : groups_of(source, target)) {
    if (group.source.size() != 1 || group.target.size() != 1) continue;
    kept[static_cast<std::size_t>(group.target.begin)] = group.source.begin;
  }
  return kept;
}

Sharding inherited_by(const Dims& shape, const AnyArray& source) {
  const Partition& cut = source.sharding().partition();
  std::vector<SpecEntry> entries(static_cast<std::size_t>(shape.rank()));
  for (const AxisGroup& group : groups_of(source.shape(), shape)) {
    SpecEntry all;
    int blocks = 1;
    for (int d = group.source.begin; d < group.source.end; ++d) {
      const SpecEntry entry = cut.spec()[d];
      all.names.insert(all.names.end(), entry.names.begin(), entry.names.end());
      blocks *= source.layout().cuts(d).blocks();
    }
    entries[static_cast<std::size_t>(axis_to_cut(shape, group.target, blocks))] = all;
  }
  Partition partition(cut.grid(), PartitionSpec(std::move(entries)));
  int d = 0;
  for (const int kept : kept_axes(source.shape(), shape)) {
    if (kept >= 0 && cut.cuts(kept)) partition = partition.with_cuts(d, *cut.cuts(kept));
    ++d;
  }
  return {source.mesh(), partition};
}

void exchange(const AnyArray& target, const AnyArray& source) {
  const Mesh& mesh = source.mesh();
  const auto make = [&] {
    const RankOrder order = in_call("reshape", [&] { return rank_order(mesh, target.mesh()); });
    return Transfer(mesh, plan_reshape(storage_of(source), storage_of(target), mesh.rank(), order),
                    {source.element_type()});
  };
  const AnyArray arrays[] = {target, source};
  PlanState{"reshape",
            mesh,
            mesh.state().schedules.get(key_of_movement("reshape", target, source).text(), make),
            {{1, 0}},
            network_of(mesh).call("reshape")}
      .run({arrays, 2});
}

}  // namespace

void reshape_into(const AnyArray& target, const AnyArray& source) {
  const ProfilingRegion region("reshape");
  if (target.shape().size() != source.shape().size()) fail_for_shapes(source.shape(), target.shape());
  if (source.shape().size() == 0) return;
  if (can_plan_reshape(storage_of(source), storage_of(target))) return exchange(target, source);
  exchange(target, flattened(source));  // or pieces would be as short as a row, and as many
}

AnyArray flattened(const AnyArray& array) {
  if (array.rank() == 1) return array;
  const Dims length{array.shape().size()};
  AnyArray vector = borrow_array(array.element_type(), length, inherited_by(length, array));
  if (length[0] > 0) exchange(vector, array);
  return vector;
}

AnyArray reshape(const AnyArray& array, const Dims& shape, const std::optional<Sharding>& sharding) {
  const ProfilingRegion region("reshape");
  if (sharding) in_call("reshape", [&] { expect_same_processes(array.mesh(), sharding->mesh()); });
  enter_call("reshape", {&array});
  const Dims extents = completed(shape, array.shape());
  AnyArray result =
      allocate("reshape", array.element_type(), extents, sharding ? *sharding : inherited_by(extents, array), {},
               Zeroed::nothing, names_of(array, kept_axes(array.shape(), extents)));
  reshape_into(result, array);
  return result;
}

}  // namespace kshard::detail
