#include "core/fail.hpp"
#include "io/hdf5.hpp"

#include <limits>

namespace kshard::detail::h5 {
namespace {

void expect_name(const std::string& name, const char* kind) {
  const std::string last = name.substr(name.find_last_of('/') + 1);
  if (last.empty() || last == "." || name.find('\0') != std::string::npos) fail("'{}' cannot name a {}", name, kind);
  if (name.size() > 2048) fail("a name has at most 2048 bytes, not {}", name.size());
}

}  // namespace

Sizes sizes(const Dims& dims) {
  Sizes result{};
  std::transform(dims.begin(), dims.end(), result.begin(), [](Index n) { return static_cast<hsize_t>(n); });
  return result;
}

H5I_type_t kind_at(hid_t file, const std::string& path) {
  const hid_t object = H5Oopen(file, path.c_str(), H5P_DEFAULT);
  return object < 0 ? H5I_BADID : H5Iget_type(Id(object));
}

void fail_with_cause(std::string_view doing) {
  std::string cause;
  const auto keep_deepest = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep_deepest, &cause);
  if (cause.find("signature not found") != std::string::npos) cause = "it is not an HDF5 file";
  fail("{}: {}", doing, cause);
}

Silence::Silence() {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &argument_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Silence::~Silence() { H5Eset_auto2(H5E_DEFAULT, printer_, argument_); }

Id find_dataset(hid_t file, const std::string& name) {
  expect_name(name, "dataset");
  for (std::size_t end = name.find('/', 1);; end = name.find('/', end + 1)) {
    const std::string path = name.substr(0, end);
    if (kind_at(file, path) == H5I_BADID && H5Lexists(file, path.c_str(), H5P_DEFAULT) <= 0) return {};
    const bool is_last = end == std::string::npos;
    if (kind_at(file, path) != (is_last ? H5I_DATASET : H5I_GROUP)) {
      fail("'{}' is in the file, but is not a {}", path, is_last ? "dataset" : "group");
    }
    if (is_last) return {H5Dopen2(file, name.c_str(), H5P_DEFAULT), fmt::format("cannot open dataset '{}'", name)};
  }
}

std::vector<Link> links_in(hid_t group, bool goes_deep) {
  std::vector<Link> links;
  const auto visit = [](hid_t /*group*/, const char* name, const H5L_info_t* info, void* list) -> herr_t {
    static_cast<std::vector<Link>*>(list)->push_back({name, info->type, info->u.val_size});
    return 0;
  };
  check(goes_deep ? H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, visit, &links)
                  : H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, visit, &links),
        "cannot list a group");
  return links;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto visit = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, visit, &names), "cannot list the attributes");
  return names;
}

void link(hid_t object, hid_t file, const std::string& name) {
  const Id properties(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_char_encoding(properties, H5T_CSET_UTF8);
  // HDF5's own way to make the groups would stamp them with the time.
  if (const std::size_t slash = name.find_last_not_of('/', name.find_last_of('/'));
      name.find('/') != std::string::npos && slash != std::string::npos) {
    open_or_make_group(file, name.substr(0, slash + 1));
  }
  check(H5Olink(object, file, name.c_str(), properties, H5P_DEFAULT), fmt::format("cannot make '{}'", name));
}

Id open_or_make_group(hid_t file, const std::string& name) {
  if (name != "/") expect_name(name, "group");
  if (kind_at(file, name) != H5I_BADID) return Id(H5Oopen(file, name.c_str(), H5P_DEFAULT));
  const Id properties(H5Pcreate(H5P_GROUP_CREATE));
  H5Pset_obj_track_times(properties, false);
  Id group(H5Gcreate_anon(file, properties, H5P_DEFAULT));
  link(group, file, name);
  return group;
}

bool is_in_file(hid_t object, hid_t file) {
  const auto name_of = [](hid_t id) {
    std::string name(static_cast<std::size_t>(check(H5Fget_name(id, nullptr, 0), "cannot name a file")), ' ');
    H5Fget_name(id, name.data(), name.size() + 1);
    return name;
  };
  return name_of(object) == name_of(file);
}

Id make_space(const Dims& shape) { return Id(H5Screate_simple(shape.rank(), sizes(shape).data(), nullptr)); }

Dims shape_of(hid_t dataset) {
  hsize_t extents[H5S_MAX_RANK];
  const int rank =
      check(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset)), extents, nullptr), "cannot read the shape");
  Dims shape;
  for (int d = 0; d < rank; ++d) {
    shape.push_back(static_cast<Index>(std::min<hsize_t>(extents[d], std::numeric_limits<Index>::max())));
  }
  return shape;
}

void set_steps(hid_t dataset, Index count) {
  hsize_t extents[H5S_MAX_RANK];
  check(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset)), extents, nullptr), "cannot read the shape");
  extents[0] = static_cast<hsize_t>(count);
  check(H5Dset_extent(dataset, extents), "cannot change the number of steps");
}

Id select(hid_t dataset, const Region& region) {
  Id space(H5Dget_space(dataset));
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, sizes(region.lo).data(), nullptr, sizes(region.shape()).data(),
                            nullptr),
        "cannot select a slab");
  return space;
}

}  // namespace kshard::detail::h5
