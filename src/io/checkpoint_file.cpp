#include "io/axis_order.hpp"
#include "io/catalog.hpp"
#include "io/checkpoint_file.hpp"
#include "io/checksum.hpp"
#include "io/file_state.hpp"
#include "io/seal.hpp"
#include "platform/fnv.hpp"
#include "tree/leaves.hpp"

#include <kshard/layout/detail/slabs.hpp>

#include <fcntl.h>

#include <numeric>

namespace kshard::detail {
namespace {

constexpr std::string_view arrays_group = "arrays/";

std::string dataset_of(const std::string& leaf) { return std::string(arrays_group) + leaf; }
std::string group_of_output(std::size_t number) { return fmt::format("outputs/{}", number); }

/// A hash of a checkpoint's scalars, and of the names and shapes of its arrays.
class Manifest {
 public:
  Manifest(const io::Attributes& scalars, const AbstractTree& leaves) {
    for (const auto& [name, attribute] : scalars) {
      add(name);
      std::visit([this](const auto& value) { this->add(value); }, attribute.value());
    }
    leaves.visit([this](const std::string& path, const AbstractArray& leaf) {
      add(path);
      add(leaf.type.bytes);
      add(std::vector<Index>(leaf.shape.begin(), leaf.shape.end()));
    });
  }

  std::uint64_t hash() const { return fnv_.hash(); }

 private:
  template <class T>
  void add(const T& value) {
    fnv_.add(as_bytes(&value));
  }

  template <class T>
  void add(const std::vector<T>& values) {
    for (const T& value : values) add(value);
  }

  void add(const std::string& text) { fnv_.add({text.c_str(), text.size() + 1}); }

  Fnv fnv_;
};

AbstractTree leaves_of(const std::vector<io::DatasetInfo>& arrays) {
  AbstractTree leaves;
  for (const io::DatasetInfo& info : arrays) {
    Dims shape;
    for (const Index extent : info.shape) shape.push_back(extent);
    leaves.set(info.name.substr(arrays_group.size()), {*info.type, shape, info.names});
  }
  return leaves;
}

io::Attributes attributes_at(hid_t file, const std::string& name) {
  return h5::read_attributes(h5::Id(H5Oopen(file, name.c_str(), H5P_DEFAULT), fmt::format("cannot open '{}'", name)));
}

void parse(hid_t file, CheckpointContents& contents) {
  const io::Attributes root = attributes_at(file, "/");
  std::map<Index, std::pair<io::DatasetInfo, std::uint64_t>> in_order;
  for (const io::DatasetInfo& info : h5::describe_all(file)) {
    if (info.name.rfind(arrays_group, 0) != 0 || !info.type) continue;
    const io::Attributes attributes = attributes_at(file, info.name);
    const auto* const sum = std::get_if<std::uint64_t>(&attributes.at("kshard_checksum").value());
    in_order[attributes.at("kshard_place").integer()] = {info, sum != nullptr ? *sum : 0};
  }
  const Index count = root.at("kshard_leaves").integer();
  if (static_cast<Index>(in_order.size()) != count) fail("it has {} of its {} arrays", in_order.size(), count);
  for (const auto& [place, array] : in_order) {
    contents.arrays.push_back(array.first);
    contents.checksums.push_back(array.second);
  }
  contents.scalars = attributes_at(file, "scalars");
  if (root.at("kshard_manifest") != Manifest(contents.scalars, leaves_of(contents.arrays)).hash()) {
    fail("its scalars or the names of its arrays are damaged: their checksum differs");
  }
  while (h5::kind_at(file, group_of_output(contents.outputs.size())) == H5I_GROUP) {
    const io::Attributes output = attributes_at(file, group_of_output(contents.outputs.size()));
    const SeriesLengths& lengths =
        contents.outputs.emplace_back(SeriesLengths{output.at("file").text(), output.at("exists") == 1,
                                                    output.at("series").texts(), output.at("steps").integers()});
    if (lengths.names.size() != lengths.steps.size()) fail("its record of '{}' is damaged", lengths.output);
  }
}

/// On the root.
CheckpointContents examine(const std::string& path) {
  expect_access(path, false);
  const Seal seal = check_seal(Descriptor(path, O_RDONLY, path));
  CheckpointContents contents;
  contents.is_sealed = seal == Seal::intact;
  try {
    if (seal == Seal::broken) fail("its headers or compressed arrays differ from their checksum");
    const Store store(path, io::Access::read);
    store.checked([&] { parse(store.id(), contents); });
  } catch (const AccessError&) {
    throw;
  } catch (const Error& error) {
    if (contents.is_sealed) throw;
    contents = {};
    contents.damage = fmt::format("'{}' is damaged: {}", path, error.what());
  }
  return contents;
}

void seal_and_close(Store& store, const Tree& arrays) {
  std::vector<ByteRange> elements;
  for (const std::string& leaf : arrays.paths()) {
    const h5::Id dataset = store.dataset(dataset_of(leaf));
    if (const haddr_t offset = H5Dget_offset(dataset); offset != HADDR_UNDEF) {
      elements.push_back({static_cast<Index>(offset), static_cast<Index>(H5Dget_storage_size(dataset))});
    }
  }
  store.close([&](const Descriptor& file) { append_seal(file, elements); });
}

/// For each axis of a stored leaf, that of the array which is to take it.
Dims axes_for(const AbstractArray& stored, const AxisNames& names) {
  return axes_by_name(axes_by_position(stored.shape.rank(), false, false), stored.names, names);
}

Dims permuted(const Dims& values, const Dims& axes) {
  Dims result = values;
  for (int d = 0; d < axes.rank(); ++d) result[static_cast<int>(axes[d])] = values[d];
  return result;
}

Sharding along_longest_axis(const Mesh& mesh, const Dims& shape) {
  std::vector<SpecEntry> spec(static_cast<std::size_t>(std::max_element(shape.begin(), shape.end()) - shape.begin()) +
                              1);
  for (const MeshAxis& axis : mesh.grid().axes()) spec.back().names.push_back(axis.name);
  return {mesh, PartitionSpec(spec)};
}

}  // namespace

void write_checkpoint(const Mesh& mesh, const std::string& path, Index step, const Tree& arrays,
                      const io::Attributes& scalars, const std::vector<SeriesLengths>& outputs,
                      const io::SaveOptions& options) {
  io::File file("checkpoint", mesh, path, io::Access::replace);
  file.transaction([&] {
    file.set_attributes("scalars", scalars);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const SeriesLengths& lengths = outputs[i];
      file.set_attributes(
          group_of_output(i),
          {{"file", lengths.output}, {"exists", lengths.exists}, {"series", lengths.names}, {"steps", lengths.steps}});
    }
    Index place = 0;
    arrays.visit([&](const std::string& leaf, const AnyArray& array) {
      in_call(at_leaf("checkpoint", leaf), [&] {
        file.save(dataset_of(leaf), array, options);
        file.set_attributes(dataset_of(leaf), {{"kshard_checksum", io::checksum(array)}, {"kshard_place", place++}});
      });
    });
    file.set_attributes("/", {{"kshard_step", step},
                              {"kshard_leaves", arrays.size()},
                              {"kshard_manifest", Manifest(scalars, abstract(arrays)).hash()}});
  });
  file.state().on_root("checkpoint", [&] { seal_and_close(*file.state().store, arrays); });
  file.close();
}

CheckpointFile::CheckpointFile(const Mesh& mesh, std::string path, const io::LoadOptions& options)
    : mesh_(mesh),
      path_(std::move(path)),
      contents_(FileState{mesh, path_}.ask_root("restore", [&] { return examine(path_); })),
      leaves_(leaves_of(contents_.arrays)) {
  // Without a seal any failure to read may be damage, unless the root's own reads have failed. So only the root reads.
  options_ = {options.slab_bytes, false, contents_.is_sealed ? options.mode : io::Mode::gather, options.readers};
  if (!is_damaged()) file_.emplace("restore", mesh, path_, io::Access::read);
}

void CheckpointFile::expect_to_suit(const AbstractTree& like, bool allows_partial) const {
  like.visit([&](const std::string& path, const AbstractArray& wanted) {
    in_call(fmt::format("restore: '{}'", path_), [&] {
      const AbstractArray& stored = leaves_.at(path);
      if (stored.type == wanted.type && stored.shape.rank() == wanted.shape.rank() &&
          permuted(stored.shape, axes_for(stored, wanted.names)) == wanted.shape) {
        return;
      }
      fail("leaf '{}' is {} {}, not {} {}", path, to_string(stored.type), to_string(stored.shape),
           to_string(wanted.type), to_string(wanted.shape));
    });
  });
  for (const std::string& path : leaves_.paths()) {
    if (allows_partial || like.is_leaf(path)) continue;
    fail(
        "restore: '{}' also has the leaf '{}', which later checkpoints would lack; restore it too, or set "
        "RestoreOptions::allow_partial",
        path_, path);
  }
}

void CheckpointFile::check(const std::string& leaf, FunctionRef<std::uint64_t(const std::string&)> read) {
  if (is_damaged()) return;
  const auto is_it = [&](const io::DatasetInfo& info) { return info.name == dataset_of(leaf); };
  const auto place = std::find_if(contents_.arrays.begin(), contents_.arrays.end(), is_it) - contents_.arrays.begin();
  try {
    if (read(dataset_of(leaf)) == contents_.checksums[static_cast<std::size_t>(place)]) return;
    contents_.damage = fmt::format("leaf '{}' of '{}' is damaged: its checksum differs", leaf, path_);
  } catch (const Error& error) {
    const FileState& state = file_->state();
    if (contents_.is_sealed || state.ask_root("restore", [&] { return state.store->has_failed(); })) throw;
    contents_.damage = error.what();
  }
}

void CheckpointFile::read_into(const Tree& arrays) {
  arrays.visit([&](const std::string& leaf, const AnyArray& array) {
    check(leaf, [&](const std::string& dataset) {
      file_->load_into(array, dataset, options_);
      const AbstractArray& stored = leaves_.at(leaf);
      return checksum_of_part(array, 0, permuted(row_major_strides(stored.shape), axes_for(stored, array.names())));
    });
  });
}

void CheckpointFile::verify(const std::vector<std::string>& paths) {
  constexpr Index piece_bytes = Index{32} << 20;
  for (const std::string& leaf : paths) {
    const AbstractArray& stored = leaves_.at(leaf);
    const Dims strides = row_major_strides(stored.shape);
    const Slabs pieces(stored.shape, piece_bytes * mesh_.size() / stored.type.bytes);
    check(leaf, [&](const std::string& dataset) {
      std::uint64_t sum = 0;
      for (Index i = 0; i < pieces.count(); ++i) {
        io::LoadOptions options = options_;
        const Region& box = options.box.emplace(pieces[i]);
        const AnyArray piece =
            file_->load(dataset, stored.type, stored.shape.rank(), along_longest_axis(mesh_, box.shape()), {}, options);
        sum += checksum_of_part(piece, std::inner_product(box.lo.begin(), box.lo.end(), strides.begin(), Index{0}),
                                strides);
      }
      return sum;
    });
  }
}

}  // namespace kshard::detail
