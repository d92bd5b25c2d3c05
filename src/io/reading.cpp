// The calls that read elements.

#include "array/storage.hpp"
#include "comm/axis_ranks.hpp"
#include "io/catalog.hpp"
#include "io/decoding.hpp"
#include "io/two_phase.hpp"
#include "io/virtual_sources.hpp"

#include <kshard/io/save_load.hpp>

namespace kshard::detail {
namespace {

void expect_dataspace(const io::DatasetInfo& info) {
  if (info.is_null) fail("it has a null dataspace, and so neither a shape nor a value");
}

Region wanted_box(const Dims& shape, const io::LoadOptions& options) {
  Region box{Dims::filled(shape.rank(), 0), shape};
  const int first = options.step ? 1 : 0;
  if (options.step) {
    if (*options.step < -shape[0] || *options.step >= shape[0])
      fail("it has {} steps, and no step {}", shape[0], *options.step);
    box.lo[0] = wrap(*options.step, shape[0]);
    box.hi[0] = box.lo[0] + 1;
  }
  if (!options.box) return box;
  const Region& part = *options.box;
  bool fits = part.lo.rank() == shape.rank() - first && part.hi.rank() == part.lo.rank();
  for (int d = 0; fits && d < part.lo.rank(); ++d) {
    fits = 0 <= part.lo[d] && part.lo[d] <= part.hi[d] && part.hi[d] <= shape[first + d];
    box.lo[first + d] = part.lo[d];
    box.hi[first + d] = part.hi[d];
  }
  if (!fits) fail("box {} does not lie within its shape {}", to_string(part), to_string(shape));
  return box;
}

/// Throws unless the dataset holds numbers on so many axes.
void expect_numbers(const SerialFile& file, const io::DatasetInfo& info, int rank) {
  expect_dataspace(info);
  if (!info.type) {
    fail(ErrorCode::unsupported, "it holds text or records, and not numbers; the file has {}",
         h5::list_datasets(file.id()));
  }
  if (static_cast<int>(info.shape.size()) != rank) {
    fail("it has {} axes, not {}; the file has {}", info.shape.size(), rank, h5::list_datasets(file.id()));
  }
}

/// `array_for` gets the shape and names that the dataset gives an array. `own_names` are those of one that exists.
AnyArray read_array(const FileState& file, const std::string& name, const ElementType& type, int rank,
                    const AxisNames& own_names, const io::LoadOptions& options,
                    FunctionRef<AnyArray(const Dims&, const AxisNames&)> array_for) {
  const TwoPhaseIo io{file, "load", false, options.slab_bytes, options.mode, options.readers};
  const auto region =
      file.enter("load", name, "with", rank, "axes, mode", io.mode, "on", io.aggregators, "in slabs of", io.slab_bytes);
  io.expect_valid();
  const h5::Silence silence;
  std::string subject = fmt::format("dataset '{}' of '{}'", name, file.path);
  h5::Id dataset;  // only the root has it open
  std::optional<h5::Decoder> decoder;
  const auto locate = [&] {
    io::DatasetInfo info = h5::describe(dataset, name);
    if (info.shape.empty() && rank == 1 && !options.step) {
      info.shape = {1};
      info.names = {""};
    }
    expect_numbers(*file.serial, info, rank + (options.step ? 1 : 0));
    decoder.emplace(dataset, options.raw).expect_readable_as(type, options.allow_narrowing);
    const Region box = wanted_box(dims_of(info.shape), options);
    const Dims axes = match_axes(rank, own_names, info.names, options.reverse_axes, options.step.has_value());
    h5::expect_sources(dataset, box);
    Hyperslab hyperslab = hyperslab_of(*file.serial, dataset, type, box, axes);
    if (!decoder->is_direct(type)) hyperslab.offset = -1;  // so the root reads and decodes every slab
    if (!info.filters.empty()) subject += fmt::format(" through {}", fmt::join(info.filters, " and "));
    return std::pair(hyperslab, info.names);
  };
  const auto [hyperslab, stored_names] = file.ask_root("load", [&] {
    dataset = file.serial->dataset(name);
    return in_call(subject, locate);
  });

  Dims shape = Dims::filled(rank, 0);
  AxisNames names(static_cast<std::size_t>(rank));
  for (int d = options.step ? 1 : 0; d < hyperslab.array_axes.rank(); ++d) {
    const Index axis = hyperslab.array_axes[d];
    shape[static_cast<int>(axis)] = hyperslab.box.shape()[d];
    names[static_cast<std::size_t>(axis)] = stored_names[static_cast<std::size_t>(d)];
  }
  AnyArray array = array_for(shape, names);
  const auto on_rank_0 = [&] {
    return allocate("load", type, array.shape(), held_by_rank_0(array.mesh(), array.shape()), {}, Zeroed::nothing);
  };
  const AnyArray target = is_widely_replicated(array) ? on_rank_0() : array;
  io.run(target, hyperslab, dataset, [&](const Region& slab, void* data) {
    in_call("cannot read " + subject, [&] { decoder->read(slab, type, data); });
  });
  if (is_widely_replicated(array)) broadcast_into(array, target.state().interior, 0);
  return array;
}

}  // namespace

AnyArray load(const std::string& path, const std::string& name, const ElementType& type, int rank,
              const Sharding& sharding, const Ghosts& ghosts, const io::LoadOptions& options) {
  io::File file("load", sharding.mesh(), path, io::Access::read);
  AnyArray array = file.load(name, type, rank, sharding, ghosts, options);
  file.close();
  return array;
}

}  // namespace kshard::detail

namespace kshard::io {

AnyArray File::load(const std::string& name, const ElementType& type, int rank, const Sharding& sharding,
                    const Ghosts& ghosts, const LoadOptions& options) const {
  if (rank < 1 || rank > max_rank) detail::fail("load: an array has 1 to {} axes, not {}", max_rank, rank);
  detail::in_call("load", [&] { detail::expect_same_processes(state().mesh, sharding.mesh()); });
  return detail::read_array(state(), name, type, rank, {}, options, [&](const Dims& shape, const AxisNames& names) {
    return detail::allocate("load", type, shape, sharding, ghosts, detail::Zeroed::ghosts, names);
  });
}

void File::load_into(const AnyArray& array, const std::string& name, const LoadOptions& options) const {
  const auto same_array = [&](const Dims& shape, const AxisNames& /*names*/) {
    if (shape == array.shape()) return array;
    detail::fail("load: '{}' of '{}' has shape {}, but the target has {}", name, state_->path, to_string(shape),
                 to_string(array.shape()));
  };
  detail::read_array(state(), name, array.element_type(), array.rank(), array.names(), options, same_array);
}

Attribute File::load_scalar(const std::string& name) const {
  namespace h5 = detail::h5;
  return state().query("load_scalar", name, [&](const detail::SerialFile& file) {
    const h5::Id dataset = file.dataset(name);
    return detail::in_call(fmt::format("dataset '{}' of '{}'", name, file.path()), [&] {
      const DatasetInfo info = h5::describe(dataset, name);
      detail::expect_dataspace(info);
      if (std::any_of(info.shape.begin(), info.shape.end(), [](Index extent) { return extent != 1; })) {
        detail::fail("it has shape ({}), and not one element", fmt::join(info.shape, ", "));
      }
      h5::expect_sources(dataset, {});
      return h5::Decoder(dataset).read_only_element();
    });
  });
}

}  // namespace kshard::io
