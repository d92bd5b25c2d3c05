// The members of `File` that read elements.

#include "array/storage.hpp"
#include "core/dispatch.hpp"
#include "io/axis_order.hpp"
#include "io/catalog.hpp"
#include "io/streaming.hpp"

namespace kshard::detail {
namespace {

void expect_convertible(const io::DatasetInfo& info, const ElementType& type, bool allow_narrowing) {
  const h5::Conversion conversion = h5::conversion(*info.type, type);
  if (conversion == h5::Conversion::impossible) {
    fail("it holds {}, which cannot be read as {}", to_string(*info.type), to_string(type));
  }
  if (conversion == h5::Conversion::narrowing && !allow_narrowing) {
    fail("it holds {}, which {} cannot hold exactly; load it as that type, or set allow_narrowing",
         to_string(*info.type), to_string(type));
  }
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
      : file_(file),
        subject_(fmt::format("dataset '{}' of '{}'", name, file.path)),
        how_{"load", options.slab_bytes, options.mode, options.readers} {
    file.check("load", fmt::format("'{}' with {} axes, mode {} on {}, slabs of {}", name, rank,
                                   static_cast<int>(how_.mode), how_.ranks, how_.slab_bytes));
    expect_valid(how_);
    io::DatasetInfo info;
    window_ = file.ask_root("load", [&] {
      dataset_ = file.store->dataset(name);
      info = h5::describe(dataset_, name);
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
    stream_in(file_, array, window_, how_,
              [&](const Region& slab, void* data) { read(slab, array.element_type(), data); });
  }

  Dims shape;
  AxisNames names;

 private:
  Window open(const io::DatasetInfo& info, const ElementType& type, int rank, const io::LoadOptions& options,
              const AxisNames& target) {
    const Store& store = *file_.store;
    const std::size_t wanted = static_cast<std::size_t>(rank) + (options.step ? 1 : 0);
    if (!info.type) fail("it holds text or records, and not numbers; the file has {}", h5::list_datasets(store.id()));
    if (info.shape.size() != wanted) {
      fail("it has {} axes, not {}; the file has {}", info.shape.size(), wanted, h5::list_datasets(store.id()));
    }
    expect_convertible(info, type, options.allow_narrowing);
    filters_ = info.filters;
    makes_complex_ = real_part(type) != type && real_part(*info.type) == *info.type;
    const Region box = wanted_box(h5::shape_of(dataset_), options);
    const Dims by_position = axes_by_position(rank, options.reverse_axes, options.step.has_value());
    return window_of(store, dataset_, type, box, axes_by_name(by_position, info.names, target));
  }

  void read(const Region& slab, const ElementType& type, void* data) const {
    const Index count = slab.shape().size();
    const h5::Id memory = h5::make_space(makes_complex_ ? Dims{count, 2} : slab.shape());
    if (makes_complex_) {
      std::memset(data, 0, static_cast<std::size_t>(count * type.bytes));
      H5Sselect_hyperslab(memory, H5S_SELECT_SET, h5::Sizes().data(), nullptr, h5::sizes({count, 1}).data(), nullptr);
    }
    const std::string through = filters_.empty() ? "" : fmt::format(" through {}", fmt::join(filters_, " and "));
    h5::check(H5Dread(dataset_, h5::type_for(makes_complex_ ? real_part(type) : type), memory,
                      h5::select(dataset_, slab), H5P_DEFAULT, data),
              "cannot read " + subject_ + through);
  }

  const h5::Silence silence_;
  const FileState& file_;
  std::string subject_;
  Streaming how_;
  h5::Id dataset_;
  Window window_;
  std::vector<std::string> filters_;
  bool makes_complex_ = false;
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

}  // namespace kshard::io
