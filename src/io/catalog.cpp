#include "array/storage.hpp"
#include "core/fail.hpp"
#include "io/catalog.hpp"
#include "io/decoding.hpp"
#include "io/file_state.hpp"
#include "platform/job.hpp"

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

io::LinkInfo describe_link(hid_t file, const std::string& name) {
  constexpr const char* cannot_read_link = "cannot read a link";
  io::LinkInfo info;
  info.name = name;
  H5L_info_t link{};
  check(H5Lget_info(file, name.c_str(), &link, H5P_DEFAULT), cannot_read_link);
  if (link.type == H5L_TYPE_SOFT || link.type == H5L_TYPE_EXTERNAL) {
    std::vector<char> value(link.u.val_size + 1);
    check(H5Lget_val(file, name.c_str(), value.data(), link.u.val_size, H5P_DEFAULT), cannot_read_link);
    const char* other_file = "";
    const char* target = value.data();
    if (link.type == H5L_TYPE_EXTERNAL) {
      check(H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &other_file, &target), cannot_read_link);
    }
    info.file = other_file;
    info.target = target;
  }
  const auto open = [&] {
    info.is_dataset = H5Iget_type(Id(H5Oopen(file, name.c_str(), H5P_DEFAULT), "cannot be opened")) == H5I_DATASET;
  };
  if (const auto fault = failure_of(open)) info.fault = fault->what();
  if (info.fault.find("version number for datatype") != std::string::npos) {
    info.fault += fmt::format("; its type is newer than this HDF5 {}.{}, as the complex numbers of HDF5 2 are",
                              H5_VERS_MAJOR, H5_VERS_MINOR);
  }
  return info;
}

}  // namespace

void write_axis_names(hid_t dataset, const AxisNames& names) {
  const bool has_any = std::any_of(names.begin(), names.end(), [](const std::string& name) { return !name.empty(); });
  has_any ? write_attribute(dataset, labels_name, names) : remove_attribute(dataset, labels_name);
}

io::DatasetInfo describe(hid_t dataset, const std::string& name) {
  io::DatasetInfo info;
  info.name = name.substr(std::min(name.find_first_not_of('/'), name.size()));
  const Decoder decoder(dataset);
  info.type = decoder.type();
  info.stored_as = decoder.stored_as();
  const Id space(H5Dget_space(dataset));
  info.is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
  if (info.is_null) return info;

  hsize_t extents[H5S_MAX_RANK];
  hsize_t limits[H5S_MAX_RANK];
  const int rank = check(H5Sget_simple_extent_dims(space, extents, limits), "cannot read a shape");
  const std::vector<Index>& cell = decoder.cell_shape();
  info.shape = as_indices(extents, rank);
  info.has_steps = rank > 0 && limits[0] == H5S_UNLIMITED;
  info.names = axis_names(dataset, info.shape.size());
  info.shape.insert(info.shape.end(), cell.begin(), cell.end());
  info.names.resize(info.shape.size());

  const Id properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) != H5D_CHUNKED) return info;
  info.chunks = as_indices(extents, check(H5Pget_chunk(properties, H5S_MAX_RANK, extents), "cannot read the chunks"));
  info.chunks.insert(info.chunks.end(), cell.begin(), cell.end());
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

void expect_sound_links(hid_t file, const std::string& name) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = name.find('/', end + 1);
    const std::string path = name.substr(0, end);
    if (kind_at(file, path) != H5I_BADID) continue;
    if (H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0) fail("{}", to_string(describe_link(file, path)));
    return;
  }
}

std::string list_datasets(hid_t file) {
  constexpr std::size_t most = 20;
  std::vector<std::string> lines;
  for (const io::DatasetInfo& info : describe_all(file, most + 1))
    lines.push_back(lines.size() < most ? to_string(info) : "...");
  return lines.empty() ? "none" : fmt::format("{}", fmt::join(lines, ", "));
}

}  // namespace detail::h5

std::vector<io::LinkInfo> io::links(const File& file) {
  namespace h5 = detail::h5;
  const detail::FileState& state = file.state();
  state.check("links", "the file");
  return state.ask_root("links", [&] {
    const hid_t root = state.store->id();
    std::vector<LinkInfo> all;
    for (const h5::Link& link : h5::links_in(root, true)) {
      if (link.type == H5L_TYPE_HARD && h5::kind_at(root, link.name) != H5I_BADID) continue;
      all.push_back(h5::describe_link(root, link.name));
    }
    return all;
  });
}

std::string io::to_string(const DatasetInfo& info) {
  return fmt::format("'{}' {} {}{}", info.name, info.type ? kshard::to_string(*info.type) : info.stored_as,
                     info.is_null ? "with a null dataspace" : detail::named_shape(info.shape, info.names),
                     info.type && !info.stored_as.empty() ? " stored as " + info.stored_as : "");
}

std::string io::to_string(const LinkInfo& link) {
  std::string text = fmt::format("'{}'", link.name);
  if (!link.target.empty()) text += fmt::format(" -> '{}'", link.target);
  if (!link.file.empty()) text += fmt::format(" in '{}'", link.file);
  return link.fault.empty() ? text : text + " " + link.fault;
}

}  // namespace kshard
