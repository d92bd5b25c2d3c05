// The members of `File` that write elements.

#include "io/axis_order.hpp"
#include "io/blueprint.hpp"
#include "io/catalog.hpp"
#include "io/restarts.hpp"
#include "io/rewrite.hpp"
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
  /// `stored` are the names of a dataset that is there already.
  Outline(const AnyArray& array, const SaveOptions& options, bool has_steps, const AxisNames& stored = {})
      : axes(detail::axes_by_name(detail::axes_by_position(array.rank(), options.reverse_axes, has_steps), stored,
                                  array.names())) {
    for (const Index axis : axes) {
      shape.push_back(axis < 0 ? 1 : array.shape()[static_cast<int>(axis)]);
      names.push_back(axis < 0 ? "" : array.names()[static_cast<std::size_t>(axis)]);
    }
  }

  Window window(const Store& store, hid_t dataset, const ElementType& type, const Dims& origin) const {
    Region box{origin, origin};
    for (int d = 0; d < shape.rank(); ++d) box.hi[d] += shape[d];
    return window_of(store, dataset, type, box, axes);
  }

  Dims axes;
  Dims shape;
  AxisNames names;
};

/// One array on its way into one dataset, which only the root has open.
struct Writing {
  Writing(std::string_view call, FileState& state, const std::string& name, const AnyArray& source,
          const SaveOptions& options)
      : file(state), array(source), how{call, options.slab_bytes, options.mode, options.writers} {
    file.check(call, array, "as", name, "mode", how.mode, "on", how.ranks, "in slabs of", how.slab_bytes);
    expect_valid(how);
    detail::in_call(call, [&] { detail::expect_same_processes(file.mesh, array.mesh()); });
  }

  /// On the root, `open` sets the dataset and says where the array goes. In the end `done` runs there.
  void run(detail::FunctionRef<Window(Store&)> open, detail::FunctionRef<void(Store&)> done) {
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
      } catch (...) {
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

bool has_type(const DatasetInfo& info, const ElementType& type) {
  return info.type == type && info.stored_as.empty() && !info.is_null;
}

/// Throws unless a part of the dataset can be written from the array.
void expect_writable(const Store& store, hid_t dataset, const DatasetInfo& info, const AnyArray& array) {
  store.expect_own(dataset, info.name);
  if (!has_type(info, array.element_type())) {
    fail("the array is of {}, and the dataset is {}{}", kshard::to_string(array.element_type()), to_string(info),
         info.type == array.element_type() ? ", in a form that kshard only reads" : "");
  }
  const h5::Id properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) > 0) {
    fail("{} has its elements in other files; change those", to_string(info));
  }
}

DatasetInfo info_with_steps(hid_t dataset, const std::string& name) {
  DatasetInfo info = h5::describe(dataset, name);
  if (!info.has_steps) fail("{} has no steps; only append makes those", to_string(info));
  return info;
}

}  // namespace

// NOLINTBEGIN(readability-make-member-function-const): they change the file
void File::save(const std::string& name, const AnyArray& array, const SaveOptions& options) {
  Writing writing("save", state(), name, array, options);
  const Outline outline(array, options, false);
  bool is_new = true;
  std::optional<h5::AttributeCopies> kept;
  const auto open = [&](Store& store) {
    const detail::Blueprint blueprint(array.element_type(), outline.shape, options);
    if (h5::Id old = h5::find_dataset(store.id(), name); old >= 0) {
      store.expect_own(old, name);
      const DatasetInfo info = h5::describe(old, name);
      if (info.has_steps) fail("{} has steps; append to it, or remove it first", to_string(info));
      const bool is_alike =
          has_type(info, array.element_type()) &&
          std::equal(info.shape.begin(), info.shape.end(), outline.shape.begin(), outline.shape.end());
      if (!is_alike && !options.replace) {
        fail("'{}' has {}, and the array is {} {}; set SaveOptions::replace to discard that, or choose another name",
             store.path(), to_string(info), kshard::to_string(array.element_type()), kshard::to_string(outline.shape));
      }
      is_new = !blueprint.is_met_by(old);
      if (is_new && is_alike) kept.emplace(old);
      old = {};
      is_new ? store.remove(name) : store.begin_change(detail::room_for(outline.shape, array.element_type(), {}));
    }
    writing.dataset = is_new ? blueprint.create(store, false) : store.dataset(name);
    return outline.window(store, writing.dataset, array.element_type(), Dims::filled(array.rank(), 0));
  };
  writing.run(open, [&](Store& store) {
    if (kept) kept->add_to(writing.dataset);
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
  const auto open = [&](Store& store) {
    writing.dataset = store.dataset(name);
    const DatasetInfo info = h5::describe(writing.dataset, name);
    expect_writable(store, writing.dataset, info, array);
    const Outline outline(array, options, false, info.names);
    bool fits = origin.rank() == array.rank() && info.shape.size() == outline.names.size();
    Dims touched = outline.shape;
    for (int d = 0; fits && d < origin.rank(); ++d) {
      fits = origin[d] >= 0 && origin[d] <= info.shape[static_cast<std::size_t>(d)] - outline.shape[d];
      if (!info.chunks.empty()) touched[d] += origin[d] % info.chunks[static_cast<std::size_t>(d)];
    }
    if (!fits)
      fail("shape {} at {} does not lie within {}", kshard::to_string(outline.shape), kshard::to_string(origin),
           to_string(info));
    store.begin_change(detail::room_for(touched, array.element_type(), info.chunks));
    return outline.window(store, writing.dataset, array.element_type(), origin);
  };
  writing.run(open, [](Store& /*store*/) {});
}

Index File::append(const std::string& name, const AnyArray& array, const SaveOptions& options) {
  Writing writing("append", state(), name, array, options);
  if (array.rank() == max_rank) fail("append: a step has at most {} axes", max_rank - 1);
  const Outline first(array, options, true);
  bool is_new = false;
  const auto open = [&](Store& store) {
    writing.dataset = h5::find_dataset(store.id(), name);
    is_new = writing.dataset < 0;
    Dims no_steps = first.shape;
    no_steps[0] = 0;
    if (is_new) writing.dataset = detail::Blueprint(array.element_type(), no_steps, options, true).create(store, false);
    const DatasetInfo info = info_with_steps(writing.dataset, name);
    expect_writable(store, writing.dataset, info, array);
    const Outline outline(array, options, true, info.names);
    if (!std::equal(info.shape.begin() + 1, info.shape.end(), outline.shape.begin() + 1, outline.shape.end())) {
      fail("shape {} is not that of a step of {}", kshard::to_string(array.shape()), to_string(info));
    }
    store.begin_change(detail::room_for(outline.shape, array.element_type(), info.chunks));
    Dims origin = Dims::filled(outline.shape.rank(), 0);
    origin[0] = info.shape[0];
    h5::set_steps(writing.dataset, origin[0] + 1);
    return outline.window(store, writing.dataset, array.element_type(), origin);
  };
  writing.run(open, [&](Store& store) {
    if (!is_new) return;
    h5::write_axis_names(writing.dataset, first.names);
    h5::link(writing.dataset, store.id(), name);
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
    state_->store->expect_own(dataset, name);
    if (count < info.shape[0]) detail::Restart::expect_to_allow_dropping(info, count);
    state_->store->begin_change(0);
    h5::set_steps(dataset, count);
  };
  state_->change("keep_steps", [&] { state_->on_root("keep_steps", shrink); });
}

}  // namespace kshard::io
