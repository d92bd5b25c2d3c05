#include "io/hdf5.hpp"

namespace kshard::detail::h5 {
namespace {

/// Lets one entry of HDF5's stack of errors overrule those above it.
herr_t diagnose(unsigned /*depth*/, const H5E_error2_t* entry, void* diagnosis) {
  auto& [code, cause] = *static_cast<std::pair<ErrorCode, std::string>*>(diagnosis);
  const hid_t part = entry->maj_num;
  const hid_t what = entry->min_num;
  if (entry->desc != nullptr) cause = what == H5E_NOTHDF5 ? "it is not an HDF5 file" : entry->desc;
  const hid_t damage[] = {H5E_NOTHDF5, H5E_TRUNCATED, H5E_CANTLOAD, H5E_CANTDECODE, H5E_CANTPROTECT};
  if (part == H5E_DATATYPE && what == H5E_CANTLOAD) {
    code = ErrorCode::unsupported;
    cause += fmt::format("; its type is newer than this HDF5 {}.{}, as the complex numbers of HDF5 2 are",
                         H5_VERS_MAJOR, H5_VERS_MINOR);
  } else if (part == H5E_PLUGIN || (part == H5E_PLINE && what == H5E_READERROR)) {
    code = ErrorCode::unsupported;  // a missing filter, unless a deeper entry comes from the filter itself
  } else if (part == H5E_PLINE || part == H5E_STORAGE || std::count(std::begin(damage), std::end(damage), what) > 0) {
    code = ErrorCode::damaged_file;
  } else if (part == H5E_VFL && what == H5E_READERROR) {
    code = ErrorCode::file_access;
  } else if (part == H5E_SYM && what == H5E_NOTFOUND) {
    code = ErrorCode::not_found;
  }
  return 0;
}

template <class Info>
herr_t collect_name(hid_t /*object*/, const char* name, const Info* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

void fail_with_cause(std::string_view doing) {
  std::pair diagnosis(ErrorCode::external, std::string());
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, diagnose, &diagnosis);
  fail(diagnosis.first, "{}: {}", doing, diagnosis.second);
}

Silence::Silence() {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &argument_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Silence::~Silence() { H5Eset_auto2(H5E_DEFAULT, printer_, argument_); }

Id open(hid_t file, const std::string& path) {
  return {H5Oopen(file, path.c_str(), H5P_DEFAULT), fmt::format("cannot open '{}'", path)};
}

H5I_type_t kind_at(hid_t file, const std::string& path) {
  const hid_t object = H5Oopen(file, path.c_str(), H5P_DEFAULT);
  return object < 0 ? H5I_BADID : H5Iget_type(Id(object));
}

bool is_in_file(hid_t object, hid_t file) { return name_from(H5Fget_name, object) == name_from(H5Fget_name, file); }

void expect_name(const std::string& name, const char* kind) {
  const std::string last = name.substr(name.find_last_of('/') + 1);
  if (last.empty() || last == "." || name.find('\0') != std::string::npos) fail("'{}' cannot name a {}", name, kind);
  if (name.size() > 2048) fail("a name has at most 2048 bytes, not {}", name.size());
}

Link link_at(hid_t group, const std::string& name) {
  H5L_info_t info{};
  check(H5Lget_info(group, name.c_str(), &info, H5P_DEFAULT), "cannot read a link");
  if (info.type == H5L_TYPE_HARD) return {name, info.type, {}};
  std::vector<char> value(info.u.val_size);
  check(H5Lget_val(group, name.c_str(), value.data(), value.size(), H5P_DEFAULT), "cannot read a link");
  return {name, info.type, value};
}

std::vector<Link> links_in(hid_t group, bool goes_deep) {
  std::vector<std::string> names;
  check(goes_deep ? H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, collect_name, &names)
                  : H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names),
        "cannot list a group");
  std::vector<Link> links(names.size());
  std::transform(names.begin(), names.end(), links.begin(), [&](const auto& name) { return link_at(group, name); });
  return links;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name, &names),
        "cannot list the attributes");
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
  if (kind_at(file, name) != H5I_BADID) return open(file, name);
  const Id properties(H5Pcreate(H5P_GROUP_CREATE));
  H5Pset_obj_track_times(properties, false);
  Id group(H5Gcreate_anon(file, properties, H5P_DEFAULT));
  link(group, file, name);
  return group;
}

Extents extents_of(hid_t space) {
  hsize_t extents[H5S_MAX_RANK];
  return {extents, extents + check(H5Sget_simple_extent_dims(space, extents, nullptr), "cannot read a shape")};
}

bool has_steps(hid_t space) {
  hsize_t limits[H5S_MAX_RANK] = {};
  return H5Sget_simple_extent_dims(space, nullptr, limits) > 0 && limits[0] == H5S_UNLIMITED;
}

Id make_space(const Dims& shape) { return Id(H5Screate_simple(shape.rank(), extents(shape).data(), nullptr)); }

void set_steps(hid_t dataset, Index count) {
  Extents shape = extents_of(Id(H5Dget_space(dataset)));
  shape.at(0) = static_cast<hsize_t>(count);
  check(H5Dset_extent(dataset, shape.data()), "cannot change the number of steps");
}

Id select(hid_t dataset, const Region& region) {
  Id space(H5Dget_space(dataset));
  const Extents start = extents(region.lo);
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, extents(region.shape()).data(), nullptr),
        "cannot select a slab");
  return space;
}

}  // namespace kshard::detail::h5
