#include "core/fail.hpp"
#include "io/files.hpp"
#include "io/hdf5.hpp"

#include <array>
#include <limits>

namespace kshard::detail::h5 {
namespace {

using Sizes = std::array<hsize_t, max_rank>;

Sizes sizes(const Dims& dims) {
  Sizes result{};
  std::transform(dims.begin(), dims.end(), result.begin(), [](Index n) { return static_cast<hsize_t>(n); });
  return result;
}

/// The kind of object at a path whose groups exist, or `H5I_BADID`.
H5I_type_t kind_at(hid_t file, const std::string& path) {
  const hid_t object = H5Oopen(file, path.c_str(), H5P_DEFAULT);
  return object < 0 ? H5I_BADID : H5Iget_type(Id(object));
}

}  // namespace

void fail_with_cause(std::string_view doing) {
  std::string cause;
  const auto keep_deepest = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep_deepest, &cause);
  if (cause.find("unable to lock") != std::string::npos) {
    cause += "; close the file in other programs, or set HDF5_USE_FILE_LOCKING=FALSE if the file system has no locks";
  } else if (cause.find("signature not found") != std::string::npos) {
    cause = "it is not an HDF5 file";
  }
  fail("{}: {}", doing, cause);
}

Silence::Silence() {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &argument_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Silence::~Silence() { H5Eset_auto2(H5E_DEFAULT, printer_, argument_); }

Id open_file(const std::string& path, unsigned access) {
  expect_access(path, access == H5F_ACC_RDWR);
  return {H5Fopen(path.c_str(), access, H5P_DEFAULT), fmt::format("cannot open '{}'", path)};
}

Id find_dataset(hid_t file, const std::string& name) {
  const std::string last = name.substr(name.find_last_of('/') + 1);
  if (last.empty() || last == "." || name.find('\0') != std::string::npos) fail("'{}' cannot name a dataset", name);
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

std::string list_datasets(hid_t file) {
  constexpr std::size_t most = 20;
  std::vector<std::string> names;
  const auto visit = [](hid_t group, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    auto& found = *static_cast<std::vector<std::string>*>(list);
    if (link->type == H5L_TYPE_HARD && kind_at(group, name) == H5I_DATASET) {
      found.push_back(found.size() < most ? fmt::format("'{}'", name) : "...");
    }
    return found.size() > most ? 1 : 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &names);
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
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

Id select(hid_t dataset, const Region& region) {
  Id space(H5Dget_space(dataset));
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, sizes(region.lo).data(), nullptr, sizes(region.shape()).data(),
                            nullptr),
        "cannot select a slab");
  return space;
}

}  // namespace kshard::detail::h5
