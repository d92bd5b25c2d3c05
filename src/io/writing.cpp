// The members of `File` that write elements.

#include "core/job.hpp"
#include "io/axis_order.hpp"
#include "io/blueprint.hpp"
#include "io/catalog.hpp"
#include "io/streaming.hpp"

#include <kshard/array/gather.hpp>

namespace kshard::io {
namespace {

using detail::fail;
using detail::FileState;
using detail::Store;
using detail::Window;
namespace h5 = detail::h5;

/// An array's shape and names in the order of its dataset's axes.
struct Outline {
  Outline(const AnyArray& array, const SaveOptions& options, bool has_steps = false) {
    if (has_steps) {
      shape.push_back(1);
      names.emplace_back();
    }
    for (int d = 0; d < array.rank(); ++d) {
      const int axis = options.reverse_axes ? array.rank() - 1 - d : d;
      shape.push_back(array.shape()[axis]);
      names.push_back(array.names()[static_cast<std::size_t>(axis)]);
    }
  }

  Region at(const Dims& origin) const {
    Region box{origin, origin};
    for (int d = 0; d < shape.rank(); ++d) box.hi[d] += shape[d];
    return box;
  }

  Dims shape;
  AxisNames names;
};

/// One array on its way into one dataset, which only the root has open.
struct Writing {
  Writing(std::string_view call, FileState& state, const std::string& name, const AnyArray& source,
          const SaveOptions& options)
      : file(state), array(source), how{call, options.slab_bytes, options.mode, options.writers} {
    file.check(call, fmt::format("{} as '{}', mode {} on {}, slabs of {}", kshard::to_string(array), name,
                                 static_cast<int>(how.mode), how.ranks, how.slab_bytes));
    expect_valid(how);
    detail::in_call(call, [&] { detail::expect_same_processes(file.mesh, array.mesh()); });
  }

  /// On the root, `open` sets the dataset and says where the array goes. Then `done` or `undo` runs there.
  void run(
      detail::FunctionRef<Window(Store&)> open, detail::FunctionRef<void(Store&)> done,
      detail::FunctionRef<void()> undo = [] {}) {
    const auto write = [&](const Region& slab, const void* data) {
      h5::check(H5Dwrite(dataset, h5::type_for(array.element_type()), h5::make_space(slab.shape()),
                         h5::select(dataset, slab), H5P_DEFAULT, data),
                file.store->cannot_write());
    };
    file.change(how.call, [&] {
      try {
        window = file.ask_root(how.call, [&] { return open(*file.store); });
        stream_out(file, array, window, how, write);
        file.on_root(how.call, [&] {
          done(*file.store);
          dataset.close(file.store->cannot_write());
        });
      } catch (const Error&) {
        if (dataset >= 0) undo();
        dataset = {};
        throw;
      }
    });
  }

  FileState& file;
  const AnyArray& array;
  detail::Streaming how;
  h5::Id dataset;
  Window window;
};

void expect_type(const DatasetInfo& info, const AnyArray& array) {
  if (info.type != array.element_type()) {
    fail("the array is of {}, and the dataset is {}", kshard::to_string(array.element_type()), to_string(info));
  }
}

DatasetInfo info_with_steps(hid_t dataset, const std::string& name) {
  DatasetInfo info = h5::describe(dataset, name);
  if (!info.has_steps) fail("{} has no steps; only append makes those", to_string(info));
  return info;
}

void set_steps(hid_t dataset, const DatasetInfo& info, Index count) {
  std::vector<hsize_t> extents(info.shape.begin(), info.shape.end());
  extents[0] = static_cast<hsize_t>(count);
  h5::check(H5Dset_extent(dataset, extents.data()), "cannot change the number of steps");
}

}  // namespace

// NOLINTBEGIN(readability-make-member-function-const): they change the file
void File::save(const std::string& name, const AnyArray& array, const SaveOptions& options) {
  Writing writing("save", state(), name, array, options);
  const Outline outline(array, options);
  bool is_new = true;
  Attributes kept;
  const auto open = [&](Store& store) {
    const detail::Blueprint blueprint(array.element_type(), outline.shape, options);
    h5::Id old = h5::find_dataset(store.id(), name);
    if (const DatasetInfo info = old >= 0 ? h5::describe(old, name) : DatasetInfo(); info.has_steps) {
      fail("{} has steps; append to it, or remove it first", to_string(info));
    }
    is_new = old < 0 || !blueprint.is_met_by(old) || !h5::is_in_file(old, store.id());
    if (is_new && old >= 0) {
      kept = h5::read_attributes(old);
      old = {};
      store.remove(name);
    }
    if (!is_new) store.begin_change(0);
    writing.dataset = is_new ? blueprint.create(store, false) : std::move(old);
    return window_of(store, writing.dataset, array.element_type(), outline.at(Dims::filled(array.rank(), 0)),
                     detail::axes_by_position(array.rank(), options.reverse_axes, false));
  };
  writing.run(open, [&](Store& store) {
    for (const auto& [key, attribute] : kept) h5::write_attribute(writing.dataset, key, attribute);
    h5::write_axis_names(writing.dataset, outline.names);
    if (is_new) h5::link(writing.dataset, store.id(), name);
  });
}

void File::create(const std::string& name, const ElementType& type, const Dims& shape, const SaveOptions& options) {
  state().check("create", name);
  const auto make = [&] {
    Store& store = *state_->store;
    if (h5::find_dataset(store.id(), name) >= 0) fail("'{}' has a dataset '{}' already", store.path(), name);
    h5::link(detail::Blueprint(type, shape, options).create(store, true), store.id(), name);
  };
  state_->change("create", [&] { state_->on_root("create", make); });
}

void File::save_box(const std::string& name, const AnyArray& array, const Dims& origin, const SaveOptions& options) {
  Writing writing("save_box", state(), name, array, options);
  const Outline outline(array, options);
  const auto open = [&](Store& store) {
    writing.dataset = store.dataset(name);
    const DatasetInfo info = h5::describe(writing.dataset, name);
    expect_type(info, array);
    bool fits = origin.rank() == array.rank() && info.shape.size() == outline.names.size();
    Dims touched = outline.shape;
    for (int d = 0; fits && d < origin.rank(); ++d) {
      fits = origin[d] >= 0 && origin[d] <= info.shape[static_cast<std::size_t>(d)] - outline.shape[d];
      if (!info.chunks.empty()) touched[d] += origin[d] % info.chunks[static_cast<std::size_t>(d)];
    }
    if (!fits)
      fail("shape {} at {} does not lie within {}", kshard::to_string(outline.shape), kshard::to_string(origin),
           to_string(info));
    const bool has_room = info.chunks.empty() && H5Dget_storage_size(writing.dataset) > 0;
    if (info.chunks.empty()) touched = h5::shape_of(writing.dataset);
    store.begin_change(has_room ? 0 : detail::room_for(touched, array.element_type(), info.chunks));
    return window_of(store, writing.dataset, array.element_type(), outline.at(origin),
                     detail::axes_by_position(array.rank(), options.reverse_axes, false));
  };
  writing.run(open, [](Store& /*store*/) {});
}

Index File::append(const std::string& name, const AnyArray& array, const SaveOptions& options) {
  Writing writing("append", state(), name, array, options);
  if (array.rank() == max_rank) fail("append: a step has at most {} axes", max_rank - 1);
  const Outline outline(array, options, true);
  Dims origin = Dims::filled(outline.shape.rank(), 0);
  bool is_new = false;
  std::optional<DatasetInfo> before;
  const auto open = [&](Store& store) {
    writing.dataset = h5::find_dataset(store.id(), name);
    is_new = writing.dataset < 0;
    Dims no_steps = outline.shape;
    no_steps[0] = 0;
    if (is_new) writing.dataset = detail::Blueprint(array.element_type(), no_steps, options, true).create(store, false);
    const DatasetInfo info = info_with_steps(writing.dataset, name);
    expect_type(info, array);
    if (!std::equal(info.shape.begin() + 1, info.shape.end(), outline.shape.begin() + 1, outline.shape.end())) {
      fail("shape {} is not that of a step of {}", kshard::to_string(array.shape()), to_string(info));
    }
    store.begin_change(detail::room_for(outline.shape, array.element_type(), info.chunks));
    before = info;
    origin[0] = info.shape[0];
    set_steps(writing.dataset, info, origin[0] + 1);
    return window_of(store, writing.dataset, array.element_type(), outline.at(origin),
                     detail::axes_by_position(array.rank(), options.reverse_axes, true));
  };
  const auto done = [&](Store& store) {
    if (!is_new) return;
    h5::write_axis_names(writing.dataset, outline.names);
    h5::link(writing.dataset, store.id(), name);
  };
  writing.run(open, done, [&] {
    if (before) detail::failure_of([&] { set_steps(writing.dataset, *before, before->shape[0]); });
  });
  return writing.window.box.lo[0];
}

// NOLINTEND(readability-make-member-function-const)

Index File::append(const std::string& name, const std::vector<double>& row) {
  return append(name, scatter(HostView<const double, 1>(row.data(), row.size()), 0, replicated(state().mesh)));
}

void File::remove(const std::string& name) {
  state().check("remove", name);
  state_->change("remove", [&] { state_->on_root("remove", [&] { state_->store->remove(name); }); });
}

void File::keep_steps(const std::string& name, Index count) {
  state().check("keep_steps", fmt::format("{} of '{}'", count, name));
  const auto shrink = [&] {
    if (count == 0 && h5::find_dataset(state_->store->id(), name) < 0) return;
    const h5::Id dataset = state_->store->dataset(name);
    const DatasetInfo info = info_with_steps(dataset, name);
    if (count < 0 || count > info.shape[0]) fail("cannot keep {} steps of {}", count, to_string(info));
    state_->store->begin_change(0);
    set_steps(dataset, info, count);
  };
  state_->change("keep_steps", [&] { state_->on_root("keep_steps", shrink); });
}

}  // namespace kshard::io
