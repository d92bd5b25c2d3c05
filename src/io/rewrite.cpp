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

}  // namespace

AttributeCopies::AttributeCopies(hid_t object) {
  for (const std::string& name : attribute_names(object)) {
    const Id source(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    Copy& copy = copies_.emplace_back(Copy{
        name, Id(H5Tcopy(Id(H5Aget_type(source)))), Id(H5Aget_space(source)), Id(H5Aget_create_plist(source)), {}});
    copy.bytes.resize(H5Tget_size(copy.type) * static_cast<std::size_t>(H5Sget_simple_extent_npoints(copy.space)));
    if (!copy.bytes.empty()) check(H5Aread(source, copy.type, copy.bytes.data()), cannot_copy);
  }
}

AttributeCopies::~AttributeCopies() {
  for (Copy& copy : copies_) {
    if (copy.bytes.empty()) continue;
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(copy.type, copy.space, H5P_DEFAULT, copy.bytes.data());
#else
    H5Dvlen_reclaim(copy.type, copy.space, H5P_DEFAULT, copy.bytes.data());
#endif
  }
}

void AttributeCopies::add_to(hid_t object) const {
  for (const Copy& copy : copies_) {
    if (has_attribute(object, copy.name)) continue;
    const Id target(H5Acreate2(object, copy.name.c_str(), copy.type, copy.space, copy.properties, H5P_DEFAULT),
                    cannot_copy);
    if (!copy.bytes.empty()) check(H5Awrite(target, copy.type, copy.bytes.data()), cannot_copy);
  }
}

bool is_rewritable(hid_t file) {
  const std::vector<Link> all = links_in(file, true);
  const auto refers = [&](const Link& link) {
    return link.type == H5L_TYPE_HARD && holds_references(open(file, link.name));
  };
  return !holds_references(file) && std::none_of(all.begin(), all.end(), refers);
}

void rewrite(hid_t from, hid_t to, const std::string& left_out) {
  const std::size_t begin = left_out.find_first_not_of('/');
  const std::size_t end = left_out.find('/', begin);
  const Id in_utf8(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_char_encoding(in_utf8, H5T_CSET_UTF8);
  AttributeCopies(from).add_to(to);
  for (const Link& link : links_in(from, false)) {
    const char* const name = link.name.c_str();
    const bool is_on_the_way = link.name == left_out.substr(begin, end - begin);
    if (is_on_the_way && end == std::string::npos) continue;
    if (link.type == H5L_TYPE_SOFT) {
      check(H5Lcreate_soft(link.value.data(), to, name, H5P_DEFAULT, H5P_DEFAULT), cannot_copy);
    } else if (link.type != H5L_TYPE_HARD) {
      check(H5Lcreate_ud(to, name, link.type, link.value.data(), link.value.size(), H5P_DEFAULT, H5P_DEFAULT),
            cannot_copy);
    } else if (is_on_the_way) {
      rewrite(open(from, link.name), open_or_make_group(to, link.name), left_out.substr(end));
    } else {
      check(H5Ocopy(from, name, to, name, H5P_DEFAULT, in_utf8), cannot_copy);
    }
  }
}

}  // namespace kshard::detail::h5
