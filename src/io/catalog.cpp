#include "array/storage.hpp"
#include "io/catalog.hpp"
#include "io/decoding.hpp"

namespace kshard {
namespace detail::h5 {
namespace {

/// The extents of a dataspace or a chunk, and then those of a cell.
std::vector<Index> with_cell(const Extents& extents, const std::vector<Index>& cell) {
  std::vector<Index> shape;
  shape.reserve(extents.size() + cell.size());
  for (const hsize_t extent : extents) shape.push_back(static_cast<Index>(std::min<hsize_t>(extent, INT64_MAX)));
  shape.insert(shape.end(), cell.begin(), cell.end());
  return shape;
}

io::LinkInfo target_of(const Link& link) {
  const char* file = "";
  const char* target = link.type == H5L_TYPE_SOFT ? link.value.data() : "";
  if (link.type == H5L_TYPE_EXTERNAL) {
    check(H5Lunpack_elink_val(link.value.data(), link.value.size(), nullptr, &file, &target), "cannot read a link");
  }
  return {link.name, file, target, ""};
}

}  // namespace

io::DatasetInfo describe(hid_t dataset, const std::string& name) {
  io::DatasetInfo info;
  info.name = name.substr(std::min(name.find_first_not_of('/'), name.size()));
  const Decoder decoder(dataset);
  info.type = decoder.type();
  info.stored_as = decoder.stored_as();
  const Id space(H5Dget_space(dataset));
  info.is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
  if (info.is_null) return info;

  const Extents extents = extents_of(space);
  info.shape = with_cell(extents, decoder.cell_shape());
  info.has_steps = has_steps(space);
  info.names = read_axis_names(dataset, extents.size());
  info.names.resize(info.shape.size());

  const Id properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) != H5D_CHUNKED) return info;
  Extents chunks(extents.size());
  check(H5Pget_chunk(properties, static_cast<int>(chunks.size()), chunks.data()), "cannot read the chunks");
  info.chunks = with_cell(chunks, decoder.cell_shape());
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

Id find_dataset(hid_t file, const std::string& name) {
  expect_name(name, "dataset");
  for (std::size_t end = name.find('/', 1);; end = name.find('/', end + 1)) {
    const std::string path = name.substr(0, end);
    const bool is_broken = kind_at(file, path) == H5I_BADID;
    if (is_broken && H5Lexists(file, path.c_str(), H5P_DEFAULT) <= 0) return {};
    const std::string shown = is_broken ? to_string(target_of(link_at(file, path))) : path;
    Id object(H5Oopen(file, path.c_str(), H5P_DEFAULT), shown + " cannot be opened");
    const bool is_last = end == std::string::npos;
    if (H5Iget_type(object) != (is_last ? H5I_DATASET : H5I_GROUP)) {
      fail("'{}' is in the file, but is not a {}", path, is_last ? "dataset" : "group");
    }
    if (is_last) return object;
  }
}

std::vector<std::string> dataset_names(hid_t file) {
  std::vector<std::string> names;
  for (const Link& link : links_in(file, true)) {
    if (link.type == H5L_TYPE_HARD && kind_at(file, link.name) == H5I_DATASET) names.push_back(link.name);
  }
  return names;
}

std::vector<io::LinkInfo> describe_links(hid_t file) {
  std::vector<io::LinkInfo> all;
  for (const Link& link : links_in(file, true)) {
    const H5I_type_t kind = kind_at(file, link.name);
    if (link.type == H5L_TYPE_HARD && kind != H5I_BADID) continue;
    io::LinkInfo& info = all.emplace_back(target_of(link));
    info.is_dataset = kind == H5I_DATASET;
    const auto follow = [&] { const Id object(H5Oopen(file, link.name.c_str(), H5P_DEFAULT), "cannot be opened"); };
    if (const auto fault = failure_of(follow)) info.fault = fault->what();
  }
  return all;
}

std::string list_datasets(hid_t file) {
  constexpr std::size_t max_count = 20;
  std::vector<std::string> lines = dataset_names(file);
  lines.resize(std::min(lines.size(), max_count + 1));
  for (std::string& line : lines) line = to_string(describe(open(file, line), line));
  if (lines.size() > max_count) lines.back() = "...";
  return lines.empty() ? "none" : fmt::format("{}", fmt::join(lines, ", "));
}

}  // namespace detail::h5

Dims detail::dims_of(const std::vector<Index>& values) {
  Dims dims;
  for (const Index value : values) dims.push_back(value);
  return dims;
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
