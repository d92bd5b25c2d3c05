#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/late_work.hpp"
#include "core/strided.hpp"

#include <kshard/array/array.hpp>

#include <numeric>
#include <utility>

namespace kshard {

using detail::fail;

void AnyArray::throw_unallocated() {
  fail(ErrorCode::invalid_state, "the array was default-constructed or moved from, and holds nothing");
}

AnyArray AnyArray::with_names(AxisNames names) const {
  detail::in_call("with_names", [&] { detail::expect_names(names, rank()); });
  auto renamed = std::make_shared<detail::ArrayState>(state());
  renamed->names = std::move(names);
  return AnyArray(std::move(renamed));
}

int Axis::in(const AnyArray& array) const {
  if (!is_named_) {
    if (number_ < -array.rank() || number_ >= array.rank())
      fail("shape {} has no axis {}", to_string(array.shape()), number_);
    return static_cast<int>(detail::wrap(number_, array.rank()));
  }
  const AxisNames& names = array.names();
  const auto found = name_.empty() ? names.end() : std::find(names.begin(), names.end(), name_);
  if (found == names.end()) fail("no axis is named '{}'; the names are '{}'", name_, fmt::join(names, "', '"));
  return static_cast<int>(found - names.begin());
}

std::string to_string(const AnyArray& array) {
  if (!array.is_allocated()) return "an array that is not allocated";
  return fmt::format("{} {}", to_string(array.element_type()), to_string(array.layout()));
}

namespace detail {
namespace {

/// Where the owned cells lie among those of a shard with ghosts.
Region owned_part(const Dims& extents, const Ghosts& ghosts) {
  Region region{extents, extents};
  for (int d = 0; d < extents.rank(); ++d) {
    region.lo[d] = ghosts.low(d);
    region.hi[d] += ghosts.low(d);
  }
  return region;
}

}  // namespace

void add_argument(Call& call, const AnyArray& array) {
  call.describe([&] { return to_string(array); });
  call.fold_serial(array.state().serial);
  call.fold(array.shape());  // in which the views of one array may differ
}

void add_argument(Call& call, std::initializer_list<const AnyArray*> arrays) {
  const char* separator = "of";
  for (const AnyArray* array : arrays) call.add(std::exchange(separator, "and"), *array);
}

void enter_call(std::string_view name, std::initializer_list<const AnyArray*> arrays) {
  network_of((*arrays.begin())->mesh()).enter(name, arrays);
}

void expect_type(const AnyArray& array, const ElementType& type, int rank) {
  if (array.element_type() != type || array.rank() != rank) {
    fail("Array: {} is not an array of {} with {} axes", to_string(array), to_string(type), rank);
  }
}

Operand<Counter> flat_indices(const AnyArray& array) {
  const Dims strides = row_major_strides(array.shape());
  Index first = 0;
  if (array.box().shape().size() > 0) {
    for (int d = 0; d < array.rank(); ++d) first += array.box().lo[d] * strides[d];
  }
  return {{first}, strides};
}

AnyArray wrap_memory(Memory memory, const ElementType& type, const Sharding& sharding, Layout layout,
                     const Ghosts& ghosts, AxisNames names, Index serial) {
  const Region box = layout.box(sharding.mesh().rank());
  const Ghosts widths = ghosts.for_shard(layout, sharding.mesh().rank());
  const Strided storage = dense(memory.data(), Space::device, type, with_ghosts(box.shape(), widths));
  names.resize(static_cast<std::size_t>(layout.rank()));
  return AnyArray(std::make_shared<const ArrayState>(
      ArrayState{sharding, std::move(layout), box, widths, std::move(names), std::move(memory), storage,
                 part_of(storage, owned_part(box.shape(), widths)), serial,
                 is_unprotected(storage.data) ? LateWork::suspend() : nullptr}));
}

std::vector<Region> ghost_regions(const AnyArray& array) {
  const ArrayState& state = array.state();
  return shell({Dims::filled(array.rank(), 0), state.storage.extents}, owned_part(state.box.shape(), state.ghosts));
}

std::vector<int> first_axes(int count) {
  std::vector<int> axes(static_cast<std::size_t>(count));
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims selected(const Dims& values, const std::vector<int>& dims) {
  Dims result;
  for (const int dim : dims) result.push_back(dim < 0 ? 1 : values[dim]);
  return result;
}

std::vector<int> distinct_axes(const AnyArray& array, const std::vector<Axis>& axes) {
  std::vector<int> numbers;
  for (const Axis& axis : axes) {
    const int number = axis.in(array);
    if (std::count(numbers.begin(), numbers.end(), number) > 0) fail("axis {} is given twice", number);
    numbers.push_back(number);
  }
  return numbers;
}

void expect_names(const AxisNames& names, int rank) {
  if (names.size() != static_cast<std::size_t>(rank)) {
    fail("{} names for an array of {} axes; give \"\" for an axis without one", names.size(), rank);
  }
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (!name->empty() && std::find(names.begin(), name, *name) != name) fail("two axes are named '{}'", *name);
  }
}

std::string named_shape(const std::vector<Index>& shape, const AxisNames& names) {
  std::vector<std::string> extents;
  for (const Index extent : shape) {
    const std::string name = names.empty() ? "" : names[extents.size()];
    extents.push_back(name.empty() ? std::to_string(extent) : fmt::format("{}={}", name, extent));
  }
  return fmt::format("({})", fmt::join(extents, ", "));
}

AxisNames names_of(const AnyArray& array, const std::vector<int>& dims) {
  AxisNames names;
  for (const int dim : dims) names.push_back(dim < 0 ? "" : array.names()[static_cast<std::size_t>(dim)]);
  return names;
}

}  // namespace detail
}  // namespace kshard
