#include "comm/mesh_state.hpp"
#include "core/fail.hpp"

#include <kshard/array/detail/broadcast.hpp>

namespace kshard::detail {
namespace {

/// The axis of an array from which a common axis takes its extent and its cuts.
struct Donor {
  const AnyArray* array = nullptr;
  int axis = 0;

  Index extent() const { return array->shape()[axis]; }
  bool is_cut() const { return !array->layout().axes(axis).empty(); }
  const Partition& partition() const { return array->sharding().partition(); }

  /// An axis of extent 1 can repeat, and an uncut one can be read in part. The reverse would take communication.
  bool gives_way_to(const Donor& other) const {
    if (array == nullptr) return true;
    return extent() == other.extent() ? !is_cut() && other.is_cut() : extent() == 1;
  }
};

using Donors = std::array<Donor, max_rank>;

/// Whether an array has the common axes in their order, each with its full extent, and cut if any array cuts it.
bool is_model(const AnyArray& array, const Alignment& alignment, const Donors& donors) {
  if (array.rank() < alignment.rank()) return false;
  const auto axes = alignment.axes_of(array);
  for (int d = 0; d < array.rank(); ++d) {
    const auto at = static_cast<std::size_t>(d);
    if (axes[at] != d || Donor{&array, d}.gives_way_to(donors[at])) return false;
  }
  return true;
}

/// Cuts each axis as its donor does. Where no sharding can, it cuts nothing, and `strides_within` names the conflict.
Sharding composed_sharding(const Mesh& mesh, const Donors& donors, int rank) {
  std::vector<SpecEntry> entries;
  std::vector<std::string> used;
  for (std::size_t d = 0; d < static_cast<std::size_t>(rank); ++d) {
    const SpecEntry entry = donors[d].partition().spec()[donors[d].axis];
    const bool is_free =
        std::find_first_of(used.begin(), used.end(), entry.names.begin(), entry.names.end()) == used.end();
    const bool is_usable = is_free && donors[d].partition().grid() == mesh.grid();
    entries.push_back(is_usable ? entry : none);
    used.insert(used.end(), entries.back().names.begin(), entries.back().names.end());
  }
  while (!entries.empty() && entries.back().names.empty()) entries.pop_back();
  Partition partition(mesh.grid(), PartitionSpec(std::move(entries)));
  for (int d = 0; d < rank; ++d) {
    const Donor& donor = donors[static_cast<std::size_t>(d)];
    const std::optional<Cuts>& cuts = donor.partition().cuts(donor.axis);
    if (cuts && !partition.axes(d).empty()) partition = partition.with_cuts(d, *cuts);
  }
  return {mesh, partition};
}

}  // namespace

Frame common_frame(const char* call, std::initializer_list<const AnyArray*> arrays) {
  const Alignment alignment(call, arrays);
  Donors donors;
  for (const AnyArray* array : arrays) {
    const auto axes = alignment.axes_of(*array);
    for (int d = 0; d < array->rank(); ++d) {
      Donor& donor = donors[static_cast<std::size_t>(axes[static_cast<std::size_t>(d)])];
      if (donor.gives_way_to({array, d})) donor = {array, d};
    }
  }
  Dims shape;
  const Mesh* mesh = &(*arrays.begin())->mesh();
  for (std::size_t d = 0; d < static_cast<std::size_t>(alignment.rank()); ++d) {
    shape.push_back(donors[d].extent());
    if (donors[d].is_cut()) mesh = &donors[d].array->mesh();
  }
  for (const AnyArray* array : arrays) {
    if (is_model(*array, alignment, donors)) return {array->sharding(), shape, alignment.names(), array, alignment};
  }
  return {composed_sharding(*mesh, donors, shape.rank()), shape, alignment.names(), nullptr, alignment};
}

Dims strides_within(const char* call, const Mesh& mesh, const Layout& layout, const AnyArray& input,
                    const Alignment& alignment) {
  if (congruence(mesh, input.mesh()) != Congruence::same_order) {
    fail("{}: {} and {} are not on the same processes in the same order; reshard one of them", call, to_string(layout),
         to_string(input.layout()));
  }
  expect_one_context(call, mesh, input.mesh());
  const auto axes = alignment.axes_of(input);
  Dims strides = Dims::filled(layout.rank(), 0);
  for (int own = 0; own < input.rank(); ++own) {
    const int d = axes[static_cast<std::size_t>(own)];
    const Index extent = input.shape()[own];
    const bool is_cut = !input.layout().axes(own).empty();
    if (extent == 1 && !is_cut) continue;
    if (extent != 1 && extent != layout.shape()[d]) {
      fail("{}: shapes {} and {} differ on axis {}; only an axis of extent 1 repeats, as from expand_dims or keepdims",
           call, to_string(layout.shape()), to_string(input.shape()), d);
    }
    if (is_cut && (extent != layout.shape()[d] || !same_blocks(layout, d, input.layout(), own))) {
      fail("{}: {} and {} are cut differently on axis {}; reshard one of them", call, to_string(layout),
           to_string(input.layout()), d);
    }
    strides[d] = input.state().interior.strides[own];
  }
  return strides;
}

const std::byte* first_within(const Region& box, const Dims& strides, const AnyArray& input) {
  const Strided& cells = input.state().interior;
  if (box.shape().size() == 0) return cells.data;
  Index offset = 0;
  for (int d = 0; d < strides.rank(); ++d) offset += box.lo[d] * strides[d];
  for (int d = 0; d < input.rank(); ++d) offset -= input.box().lo[d] * cells.strides[d];
  return cells.data + offset * cells.type.bytes;
}

}  // namespace kshard::detail
