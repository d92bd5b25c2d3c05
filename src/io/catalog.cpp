#include "array/storage.hpp"
#include "core/fail.hpp"
#include "io/catalog.hpp"
#include "io/types.hpp"

namespace kshard {
namespace detail::h5 {
namespace {

/// The attribute in which HDF5's dimension scales, and so h5py, keep the labels of axes.
constexpr const char* labels_name = "DIMENSION_LABELS";

AxisNames axis_names(hid_t dataset, std::size_t rank) {
  const std::optional<io::Attribute> labels = read_attribute(dataset, labels_name);
  const auto* const given = labels ? std::get_if<AxisNames>(&labels->value()) : nullptr;
  AxisNames names(rank);
  for (std::size_t d = 0; given != nullptr && d < std::min(rank, given->size()); ++d) {
    if (std::count(names.begin(), names.end(), (*given)[d]) == 0) names[d] = (*given)[d];
  }
  return names;
}

std::vector<Index> as_indices(const hsize_t* values, int count) {
  std::vector<Index> result(static_cast<std::size_t>(count));
  std::transform(values, values + count, result.begin(), [](hsize_t value) {
    return static_cast<Index>(std::min<hsize_t>(value, std::numeric_limits<Index>::max()));
  });
  return result;
}

}  // namespace

void write_axis_names(hid_t dataset, const AxisNames& names) {
  const bool has_any = std::any_of(names.begin(), names.end(), [](const std::string& name) { return !name.empty(); });
  has_any ? write_attribute(dataset, labels_name, names) : remove_attribute(dataset, labels_name);
}

io::DatasetInfo describe(hid_t dataset, const std::string& name) {
  io::DatasetInfo info;
  info.name = name.substr(std::min(name.find_first_not_of('/'), name.size()));
  info.type = element_type_of(Id(H5Dget_type(dataset)));
  hsize_t extents[H5S_MAX_RANK];
  hsize_t limits[H5S_MAX_RANK];
  const int rank = check(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset)), extents, limits), "cannot read a shape");
  info.shape = as_indices(extents, rank);
  info.has_steps = rank > 0 && limits[0] == H5S_UNLIMITED;
  info.names = axis_names(dataset, info.shape.size());

  const Id properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) != H5D_CHUNKED) return info;
  info.chunks = as_indices(extents, check(H5Pget_chunk(properties, H5S_MAX_RANK, extents), "cannot read the chunks"));
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    char text[64] = {};
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, static_cast<unsigned>(i), nullptr, nullptr, nullptr, sizeof text - 1, text, nullptr);
    info.filters.push_back(text[0] != '\0' ? text : fmt::format("filter {}", filter));
  }
  return info;
}

io::DatasetInfo describe_with_size(hid_t dataset, const std::string& name) {
  io::DatasetInfo info = describe(dataset, name);
  info.stored_bytes = static_cast<Index>(H5Dget_storage_size(dataset));
  return info;
}

std::vector<io::DatasetInfo> describe_all(hid_t file, std::size_t most) {
  std::vector<io::DatasetInfo> all;
  for (const Link& link : links_in(file, true)) {
    if (all.size() == most) break;
    if (link.type != H5L_TYPE_HARD || kind_at(file, link.name) != H5I_DATASET) continue;
    all.push_back(describe_with_size(Id(H5Dopen2(file, link.name.c_str(), H5P_DEFAULT)), link.name));
  }
  return all;
}

std::string list_datasets(hid_t file) {
  constexpr std::size_t most = 20;
  std::vector<std::string> lines;
  for (const io::DatasetInfo& info : describe_all(file, most + 1))
    lines.push_back(lines.size() < most ? to_string(info) : "...");
  return lines.empty() ? "none" : fmt::format("{}", fmt::join(lines, ", "));
}

}  // namespace detail::h5

std::string io::to_string(const DatasetInfo& info) {
  return fmt::format("'{}' {} {}", info.name, info.type ? kshard::to_string(*info.type) : "text or records",
                     detail::named_shape(info.shape, info.names));
}

}  // namespace kshard
