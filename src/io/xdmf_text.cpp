#include "core/fail.hpp"
#include "io/xdmf_description.hpp"

#include <iconv.h>

namespace kshard::detail::xdmf {
namespace {

/// Xdmf 2 copies a dataset's name to a buffer of 1024 bytes.
constexpr std::size_t max_name_bytes = 1000;

std::wstring decoded(std::string name) {
  std::wstring letters(name.size(), L'\0');
  char* in = name.data();
  char* out = reinterpret_cast<char*>(letters.data());
  std::size_t unread = name.size();
  std::size_t room = letters.size() * sizeof(wchar_t);
  iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    fail(ErrorCode::unsupported, "this system's iconv cannot read UTF-8");
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread > 0) {
    fail("XDMF needs names in UTF-8, and one has the byte 0x{:02X} after '{}'", static_cast<unsigned char>(*in),
         name.substr(0, name.size() - unread));
  }
  letters.resize(letters.size() - room / sizeof(wchar_t));
  return letters;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const std::size_t special = std::string_view("&<>\"'").find(letter);
    constexpr const char* entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    result += special == std::string_view::npos ? std::string(1, letter) : entities[special];
  }
  return result;
}

/// Xdmf 2 strips blanks and all but ASCII from both ends, and takes some bare words, such as CORE, for HDF5 drivers.
std::string reference(const std::string& file, const std::string& dataset) {
  const auto is_stripped = [](char letter) { return static_cast<signed char>(letter) <= ' '; };
  const bool needs_folder = is_stripped(file.front()) || file.find('.') == std::string::npos;
  return escaped(fmt::format("{}{}:/{}{}", needs_folder ? "./" : "", file, dataset,  //
                             is_stripped(dataset.back()) ? "/" : ""));
}

template <class T>
std::string listed(const std::vector<T>& values) {
  return fmt::format("{}", fmt::join(values, " "));
}

/// A plane is described as a grid one point thick.
template <class T>
std::string in_space(const Grid& grid, const std::vector<T>& values, int across) {
  return (grid.shape.size() == 2 ? fmt::format("{} ", across) : "") + listed(values);
}

/// Xdmf 2 takes `Type` for `ItemType`, and reads the two items within. Xdmf 3, whose own HyperSlab items ParaView shows
/// as empty, ignores both and reads the selection after the bar.
std::string hyperslab(const Field& field, Index step, const std::string& dimensions, const std::string& storage,
                      const std::string& source) {
  std::vector<Index> count = field.shape;
  if (field.info.has_steps) count.insert(count.begin(), 1);
  std::vector<Index> start(count.size(), 0);
  if (field.info.has_steps) start.front() = step;
  // The steps so far, and not all that there are, so that the text stands as the series grows.
  std::vector<Index> whole = count;
  whole.front() += start.front();
  return fmt::format(R"(<DataItem Dimensions="{0}" {1} Type="HyperSlab">{2}|{3}:{4}:{5}:{6})"
                     R"(<DataItem Dimensions="3 {7}" NumberType="Int" Format="XML">{3} {4} {5}</DataItem>)"
                     R"(<DataItem Dimensions="{6}" {1}>{2}</DataItem></DataItem>)",
                     dimensions, storage, source, listed(start), listed(std::vector(count.size(), 1)), listed(count),
                     listed(whole), count.size());
}

std::string attribute(const std::string& file, const Grid& grid, const Field& field, Index step) {
  const char* kind = "Scalar";
  if (field.shape.size() > grid.shape.size()) kind = field.shape.back() == 3 ? "Vector" : "Matrix";
  const std::string dimensions = in_space(grid, field.shape, 1);
  const std::string storage =
      fmt::format(R"(NumberType="{}" Precision="{}" Format="HDF")", field.type.name, field.type.bytes);
  const std::string source = reference(file, field.info.name);
  // Xdmf 2 selects a part of a plain item by the axes of the grid, so the dataset must have just those.
  const std::string item =
      field.info.has_steps || grid.shape.size() == 2
          ? hyperslab(field, step, dimensions, storage, source)
          : fmt::format(R"(<DataItem Dimensions="{}" {}>{}</DataItem>)", dimensions, storage, source);
  return fmt::format("  <Attribute Name=\"{}\" AttributeType=\"{}\" Center=\"Node\">\n   {}\n  </Attribute>\n",
                     escaped(field.info.name), kind, item);
}

std::string uniform_grid(const std::string& file, const Grid& grid, std::optional<Index> step, std::string_view time) {
  std::vector<std::string> names;
  std::string attributes;
  for (const Field& field : grid.fields) {
    names.push_back(escaped(field.info.name));
    if (step || !field.info.has_steps) attributes += attribute(file, grid, field, step.value_or(0));
  }
  return fmt::format(R"( <Grid Name="{}" GridType="Uniform">{}
  <Topology TopologyType="3DCoRectMesh" Dimensions="{}"/>
  <Geometry GeometryType="ORIGIN_DXDYDZ">
   <DataItem Dimensions="3" NumberType="Float" Precision="8" Format="XML">{}</DataItem>
   <DataItem Dimensions="3" NumberType="Float" Precision="8" Format="XML">{}</DataItem>
  </Geometry>
{} </Grid>
)",
                     fmt::join(names, ", "), time, in_space(grid, grid.shape, 1), in_space(grid, grid.origin, 0),
                     in_space(grid, grid.spacing, 1), attributes);
}

}  // namespace

void expect_nameable(const std::string& name) {
  for (const wchar_t letter : decoded(name)) {
    if (letter < L' ') fail("XDMF cannot name '{}', which holds a control character", name);
    if (letter == 0xFFFE || letter == 0xFFFF || letter > 0x10FFFF)
      fail("XDMF cannot name '{}': XML does not allow U+{:X}", name, std::char_traits<wchar_t>::to_int_type(letter));
    // Readers split a reference at these.
    if (letter == L':' || letter == L'|')
      fail("XDMF cannot refer to '{}', which holds a {}", name, letter == L':' ? "colon" : "vertical bar");
  }
  if (name.size() > max_name_bytes)
    fail("XDMF cannot refer to '{}', which is longer than {} bytes", name, max_name_bytes);
}

std::string Description::text(std::optional<Index> step, std::string_view time) const {
  if (grids.size() == 1) return uniform_grid(file_name, grids.front(), step, time);
  std::string all = fmt::format("<Grid Name=\"grids\" GridType=\"Collection\" CollectionType=\"Spatial\">{}\n", time);
  for (const Grid& grid : grids) all += uniform_grid(file_name, grid, step, "");
  return all + "</Grid>\n";
}

}  // namespace kshard::detail::xdmf
