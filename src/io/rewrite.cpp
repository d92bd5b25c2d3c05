#include "io/rewrite.hpp"

namespace kshard::detail::h5 {
namespace {

constexpr const char* cannot_copy = "cannot copy the file's other objects";

bool holds_references(hid_t object) {
  const auto refers = [](hid_t type) { return H5Tdetect_class(Id(type), H5T_REFERENCE) != 0; };
  const std::vector<std::string> names = attribute_names(object);
  const auto is_reference = [&](const std::string& name) {
    return refers(H5Aget_type(Id(H5Aopen(object, name.c_str(), H5P_DEFAULT))));
  };
  return (H5Iget_type(object) == H5I_DATASET && refers(H5Dget_type(object))) ||
         std::any_of(names.begin(), names.end(), is_reference);
}

void copy_attributes(hid_t from, hid_t to) {
  for (const std::string& name : attribute_names(from)) {
    if (H5Aexists(to, name.c_str()) > 0) continue;
    const Id source(H5Aopen(from, name.c_str(), H5P_DEFAULT));
    const Id type(H5Tcopy(Id(H5Aget_type(source))));
    const Id space(H5Aget_space(source));
    const Id target(H5Acreate2(to, name.c_str(), type, space, Id(H5Aget_create_plist(source)), H5P_DEFAULT),
                    cannot_copy);
    std::vector<std::byte> bytes(H5Tget_size(type) * static_cast<std::size_t>(H5Sget_simple_extent_npoints(space)));
    if (bytes.empty()) continue;
    check(H5Aread(source, type, bytes.data()), cannot_copy);
    check(H5Awrite(target, type, bytes.data()), cannot_copy);
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes.data());
  }
}

/// For a link that only names its target.
void copy_link(hid_t from, hid_t to, const Link& link) {
  std::vector<char> value(link.value_bytes);
  check(H5Lget_val(from, link.name.c_str(), value.data(), value.size(), H5P_DEFAULT), cannot_copy);
  const char* const name = link.name.c_str();
  check(link.type == H5L_TYPE_SOFT
            ? H5Lcreate_soft(value.data(), to, name, H5P_DEFAULT, H5P_DEFAULT)
            : H5Lcreate_ud(to, name, link.type, value.data(), value.size(), H5P_DEFAULT, H5P_DEFAULT),
        cannot_copy);
}

}  // namespace

bool is_rewritable(hid_t file) {
  const std::vector<Link> all = links_in(file, true);
  const auto refers = [&](const Link& link) {
    return link.type == H5L_TYPE_HARD && holds_references(Id(H5Oopen(file, link.name.c_str(), H5P_DEFAULT)));
  };
  return !holds_references(file) && std::none_of(all.begin(), all.end(), refers);
}

void rewrite(hid_t from, hid_t to, const std::string& left_out) {
  const std::size_t begin = left_out.find_first_not_of('/');
  const std::size_t end = left_out.find('/', begin);
  const Id in_utf8(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_char_encoding(in_utf8, H5T_CSET_UTF8);
  copy_attributes(from, to);
  for (const Link& link : links_in(from, false)) {
    const char* const name = link.name.c_str();
    const bool is_on_the_way = link.name == left_out.substr(begin, end - begin);
    if (is_on_the_way && end == std::string::npos) continue;
    if (link.type != H5L_TYPE_HARD) {
      copy_link(from, to, link);
    } else if (is_on_the_way) {
      rewrite(Id(H5Gopen2(from, name, H5P_DEFAULT)), open_or_make_group(to, link.name), left_out.substr(end));
    } else {
      check(H5Ocopy(from, name, to, name, H5P_DEFAULT, in_utf8), cannot_copy);
    }
  }
}

}  // namespace kshard::detail::h5
