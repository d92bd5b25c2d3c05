// The members of `File` that read elements.

#include "array/storage.hpp"
#include "io/axis_order.hpp"
#include "io/catalog.hpp"
#include "io/decoding.hpp"
#include "io/streaming.hpp"
#include "io/virtual_sources.hpp"

#include <fmt/ranges.h>

namespace kshard::detail {
namespace {

std::string subject_of(const FileState& file, const std::string& name) {
  return fmt::format("dataset '{}' of '{}'", name, file.path);
}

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

/// One dataset on its way into one array. Only the root has it open.
class Reading {
 public:
  /// `target` has the names of the array's axes, if there is an array already.
  Reading(FileState& file, const std::string& name, const ElementType& type, int rank, const io::LoadOptions& options,
          const AxisNames& target = {})
      : file_(file), subject_(subject_of(file, name)), how_{"load", options.slab_bytes, options.mode, options.readers} {
    file.check("load", fmt::format("'{}' with {} axes, mode {} on {}, slabs of {}", name, rank,
                                   static_cast<int>(how_.mode), how_.ranks, how_.slab_bytes));
    expect_valid(how_);
    io::DatasetInfo info;
    window_ = file.ask_root("load", [&] {
      dataset_ = file.store->dataset(name);
      info = h5::describe(dataset_, name);
      if (info.shape.empty() && rank == 1 && !options.step) {
        info.shape = {1};
        info.names = {""};
      }
      return in_call(subject_, [&] { return open(info, type, rank, options, target); });
    });
    const AxisNames stored = file.ask_root("load", [&] { return info.names; });
    shape = Dims::filled(rank, 0);
    names.resize(static_cast<std::size_t>(rank));
    for (int d = 0; d < window_.box.lo.rank(); ++d) {
      const auto axis = static_cast<int>(window_.array_axes[d]);
      if (axis < 0) continue;
      shape[axis] = window_.box.shape()[d];
      names[static_cast<std::size_t>(axis)] = stored[static_cast<std::size_t>(d)];
    }
  }

  void into(const AnyArray& array) const {
    stream_in(file_, array, window_, how_, [&](const Region& slab, void* data) {
      in_call(cannot_read_, [&] { decoder_->read(slab, array.element_type(), data); });
    });
  }

  Dims shape;
  AxisNames names;

 private:
  Window open(const io::DatasetInfo& info, const ElementType& type, int rank, const io::LoadOptions& options,
              const AxisNames& target) {
    const Store& store = *file_.store;
    const std::size_t wanted = static_cast<std::size_t>(rank) + (options.step ? 1 : 0);
    expect_dataspace(info);
    if (!info.type) fail("it holds text or records, and not numbers; the file has {}", h5::list_datasets(store.id()));
    if (info.shape.size() != wanted) {
      fail("it has {} axes, not {}; the file has {}", info.shape.size(), wanted, h5::list_datasets(store.id()));
    }
    const h5::Decoder& decoder = decoder_.emplace(dataset_, options.raw);
    decoder.expect_readable_as(type, options.allow_narrowing);
    cannot_read_ = "cannot read " + subject_;
    if (!info.filters.empty()) cannot_read_ += fmt::format(" through {}", fmt::join(info.filters, " and "));

    Dims extents;
    for (const Index extent : info.shape) extents.push_back(extent);
    const Region box = wanted_box(extents, options);
    const Dims by_position = axes_by_position(rank, options.reverse_axes, options.step.has_value());
    const Dims axes = axes_by_name(by_position, info.names, target);
    h5::expect_sources(dataset_, box);
    if (decoder.is_direct(type)) return window_of(store, dataset_, type, box, axes);

    // Without an offset the root reads every slab. HDF5 reads whole cells, so a slab is made of those.
    Window window;
    window.box = box;
    window.array_axes = axes;
    std::vector<Index> block = info.chunks.empty() ? decoder.cell_shape() : info.chunks;
    block.insert(block.begin(), wanted - block.size(), 1);
    for (const Index extent : block) window.chunks.push_back(extent);
    return window;
  }

  const h5::Silence silence_;
  const FileState& file_;
  std::string subject_;
  Streaming how_;
  Window window_;

  // Only on the root.
  h5::Id dataset_;
  std::optional<h5::Decoder> decoder_;
  std::string cannot_read_;
};

}  // namespace
}  // namespace kshard::detail

namespace kshard::io {

AnyArray File::load(const std::string& name, const ElementType& type, int rank, const Sharding& sharding,
                    const Ghosts& ghosts, const LoadOptions& options) const {
  if (rank < 1 || rank > max_rank) detail::fail("load: an array has 1 to {} axes, not {}", max_rank, rank);
  detail::in_call("load", [&] { detail::expect_same_processes(state().mesh, sharding.mesh()); });
  const detail::Reading reading(state(), name, type, rank, options);
  AnyArray array =
      detail::allocate("load", type, reading.shape, sharding, ghosts, detail::Zeroed::ghosts, reading.names);
  reading.into(array);
  return array;
}

void File::load_into(const AnyArray& array, const std::string& name, const LoadOptions& options) const {
  const detail::Reading reading(state(), name, array.element_type(), array.rank(), options, array.names());
  if (reading.shape != array.shape()) {
    detail::fail("load: '{}' of '{}' has shape {}, but the target has {}", name, state_->path,
                 kshard::to_string(reading.shape), kshard::to_string(array.shape()));
  }
  reading.into(array);
}

Attribute File::load_scalar(const std::string& name) const {
  namespace h5 = detail::h5;
  const detail::FileState& file = state();
  file.check("load_scalar", name);
  return file.ask_root("load_scalar", [&] {
    const h5::Id dataset = file.store->dataset(name);
    return detail::in_call(detail::subject_of(file, name), [&] {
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
