#include "comm/mesh_state.hpp"
#include "core/fail.hpp"

#include <kshard/array/detail/broadcast.hpp>

namespace kshard::detail {
namespace {

/// Cuts each dimension as the first array that has its full extent does.
Sharding composed_sharding(std::initializer_list<const AnyArray*> arrays, const Dims& shape) {
  std::vector<const Partition*> donors;
  std::vector<SpecEntry> entries;
  for (int d = 0; d < shape.rank(); ++d) {
    const auto has_it = [&](const AnyArray* array) { return d < array->rank() && array->shape()[d] == shape[d]; };
    donors.push_back(&(*std::find_if(arrays.begin(), arrays.end(), has_it))->sharding().partition());
    entries.push_back(donors.back()->spec()[d]);
  }
  const Mesh& mesh = (*arrays.begin())->mesh();
  Partition partition(mesh.grid(), PartitionSpec(std::move(entries)));
  for (int d = 0; d < shape.rank(); ++d) {
    if (const auto& cuts = donors[static_cast<std::size_t>(d)]->cuts(d)) partition = partition.with_cuts(d, *cuts);
  }
  return {mesh, partition};
}

}  // namespace

Frame common_frame(const char* call, std::initializer_list<const AnyArray*> arrays) {
  Dims shape;
  for (const AnyArray* array : arrays) {
    while (shape.rank() < array->rank()) shape.push_back(1);
    for (int d = 0; d < array->rank(); ++d) {
      if (shape[d] == 1) shape[d] = array->shape()[d];
    }
  }
  AxisNames names(static_cast<std::size_t>(shape.rank()));
  for (const AnyArray* array : arrays) {
    for (std::size_t d = 0; d < array->names().size(); ++d) {
      const std::string& name = array->names()[d];
      if (names[d].empty() && std::count(names.begin(), names.end(), name) == 0) names[d] = name;
    }
  }
  const auto* const found =
      std::find_if(arrays.begin(), arrays.end(), [&](const AnyArray* a) { return a->shape() == shape; });
  const AnyArray* const model = found != arrays.end() ? *found : nullptr;
  return {model != nullptr ? model->sharding() : in_call(call, [&] { return composed_sharding(arrays, shape); }), shape,
          std::move(names), model};
}

Dims strides_within(const char* call, const Mesh& mesh, const Layout& layout, const AnyArray& input) {
  if (kinship(mesh, input.mesh()) != Kinship::same_order) {
    fail("{}: {} and {} are not on the same processes in the same order; reshard one of them", call, to_string(layout),
         to_string(input.layout()));
  }
  Dims strides = Dims::filled(layout.rank(), 0);
  for (int d = 0; d < input.rank(); ++d) {
    const Index extent = input.shape()[d];
    if (extent == 1 && input.layout().axes(d).empty()) continue;
    if (extent != 1 && extent != layout.shape()[d]) {
      fail("{}: shapes {} and {} differ on axis {}; arrays line up at their first axes, and repeat along extent 1",
           call, to_string(layout.shape()), to_string(input.shape()), d);
    }
    if (extent != layout.shape()[d] || !same_blocks(layout, input.layout(), d)) {
      fail("{}: {} and {} are cut differently on axis {}; reshard one of them", call, to_string(layout),
           to_string(input.layout()), d);
    }
    strides[d] = input.state().interior.strides[d];
  }
  return strides;
}

}  // namespace kshard::detail
