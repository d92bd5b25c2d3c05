#include "io/catalog.hpp"

#include <cmath>

namespace kshard::detail::h5 {
namespace {

/// HDF5's oldest format, which every reader knows, keeps an attribute within a header of 64 KiB.
constexpr std::size_t max_bytes = std::size_t{32} << 10;

/// The attribute in which HDF5's dimension scales, and so h5py, keep the labels of axes.
constexpr const char* labels_name = "DIMENSION_LABELS";

constexpr const char* cannot_read = "cannot read an attribute";

Id text_type(H5T_cset_t encoding = H5T_CSET_UTF8) {
  Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, encoding);
  return type;
}

Id key_type() {
  Id type(H5Tcreate(H5T_COMPOUND, sizeof(random::Key)));
  H5Tinsert(type, "key0", 0, H5T_NATIVE_UINT32);
  H5Tinsert(type, "key1", sizeof(std::uint32_t), H5T_NATIVE_UINT32);
  return type;
}

bool is_key(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND) return false;
  const Id reordered(H5Tcopy(type));
  return H5Tset_order(reordered, H5Tget_order(H5T_NATIVE_UINT32)) >= 0 && H5Tequal(reordered, key_type()) > 0;
}

template <class T>
std::vector<T> read_values(ReadAs read, hid_t type, std::size_t count) {
  std::vector<T> values(count);
  if (count > 0) read(type, static_cast<void*>(values.data()));
  return values;
}

std::vector<std::string> read_texts(ReadAs read, hid_t type, std::size_t count) {
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    for (char* text : read_values<char*>(read, text_type(H5Tget_cset(type)), count)) {
      texts.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(type);
  const std::vector<char> letters = read_values<char>(read, type, count * width);
  for (const char* first = letters.data(); texts.size() < count; first += width) {
    std::string& text = texts.emplace_back(first, std::find(first, first + width, '\0'));
    if (H5Tget_strpad(type) == H5T_STR_SPACEPAD) text.erase(text.find_last_not_of(' ') + 1);
  }
  return texts;
}

template <class T>
io::Attribute one_or_all(const std::vector<T>& values, bool is_scalar) {
  return is_scalar ? io::Attribute(values.front()) : io::Attribute(values);
}

/// None if a value would change.
std::optional<io::Attribute> exact_numbers(const std::vector<std::byte>& elements, const Encoding& from,
                                           bool is_scalar) {
  const hid_t number = from.parts.front().type;
  if (holds_values_of(H5T_NATIVE_INT64, number)) {
    return one_or_all(convert_reals<Index>(elements, from, H5T_NATIVE_INT64), is_scalar);
  }
  if (holds_values_of(H5T_NATIVE_UINT64, number)) {
    return one_or_all(convert_reals<std::uint64_t>(elements, from, H5T_NATIVE_UINT64), is_scalar);
  }
  const std::vector<double> reals = convert_reals<double>(elements, from, H5T_NATIVE_DOUBLE);
  if (holds_values_of(H5T_NATIVE_DOUBLE, number)) return one_or_all(reals, is_scalar);
  if (!holds_values_of(H5T_NATIVE_LDOUBLE, number)) return std::nullopt;
  const std::vector<long double> exact = convert_reals<long double>(elements, from, H5T_NATIVE_LDOUBLE);
  const auto is_same = [](double real, long double value) { return real == value || std::isnan(value); };
  if (!std::equal(reals.begin(), reals.end(), exact.begin(), is_same)) return std::nullopt;
  return one_or_all(reals, is_scalar);
}

/// Its cells are `count` values of a type at `data`. A scalar has no count.
void store(hid_t object, const std::string& name, hid_t type, std::optional<std::size_t> count, const void* data) {
  const Id properties(H5Pcreate(H5P_ATTRIBUTE_CREATE));
  H5Pset_char_encoding(properties, H5T_CSET_UTF8);
  const std::string doing = fmt::format("cannot write attribute '{}'", name);
  const Id space = count ? make_space({static_cast<Index>(*count)}) : Id(H5Screate(H5S_SCALAR));
  const Id created(H5Acreate2(object, name.c_str(), type, space, properties, H5P_DEFAULT), doing);
  if (count != std::size_t{0}) check(H5Awrite(created, type, data), doing);
}

void expect_to_fit(const std::string& name, std::size_t bytes) {
  if (bytes > max_bytes)
    fail("attribute '{}' takes {} bytes, and may take {}; save it as an array", name, bytes, max_bytes);
}

void store_texts(hid_t object, const std::string& name, const std::vector<std::string>& texts, bool is_scalar) {
  std::vector<const char*> pointers;
  std::size_t bytes = is_scalar ? 0 : 16 * texts.size();
  for (const std::string& text : texts) {
    if (text.find('\0') != std::string::npos) fail("attribute '{}' holds a null character", name);
    pointers.push_back(text.c_str());
    bytes += text.size();
  }
  expect_to_fit(name, bytes);
  store(object, name, text_type(), is_scalar ? std::nullopt : std::optional(texts.size()),
        static_cast<const void*>(pointers.data()));
}

void remove_attribute(hid_t object, const std::string& name) {
  if (has_attribute(object, name)) check(H5Adelete(object, name.c_str()), "cannot remove attribute '" + name + "'");
}

}  // namespace

std::optional<io::Attribute> read_cells(const Encoding& encoding, std::size_t count, bool is_scalar, ReadAs read) {
  const hid_t type = encoding.cell_type;
  if (H5Tget_class(type) == H5T_STRING) return one_or_all(read_texts(read, type, count), is_scalar);
  if (is_scalar && is_key(type)) return read_values<random::Key>(read, key_type(), 1).front();
  if (encoding.parts.size() != 1) return std::nullopt;
  return exact_numbers(read_values<std::byte>(read, type, count * H5Tget_size(type)), encoding, is_scalar);
}

std::optional<io::Attribute> read_attribute(hid_t object, const std::string& name) {
  if (!has_attribute(object, name)) return std::nullopt;
  const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), cannot_read);
  const Encoding encoding{Id(H5Aget_type(attribute))};
  const Id space(H5Aget_space(attribute));
  return read_cells(encoding, static_cast<std::size_t>(H5Sget_simple_extent_npoints(space)),
                    H5Sget_simple_extent_type(space) == H5S_SCALAR && encoding.cell_shape.empty(),
                    [&](hid_t type, void* data) { check(H5Aread(attribute, type, data), cannot_read); });
}

io::Attributes read_attributes(hid_t object) {
  io::Attributes attributes;
  for (const std::string& name : attribute_names(object)) {
    if (const auto attribute = read_attribute(object, name)) attributes.emplace(name, *attribute);
  }
  return attributes;
}

void write_attribute(hid_t object, const std::string& name, const io::Attribute& attribute) {
  if (name.empty() || name.size() > 1024) fail("the name of an attribute has 1 to 1024 bytes, not {}", name.size());
  if (name.find('\0') != std::string::npos) fail("the name of attribute '{}' holds a null character", name.c_str());
  if (read_attribute(object, name) == attribute) return;
  remove_attribute(object, name);
  const auto write = [&](const auto& value) {
    using T = std::decay_t<decltype(value)>;
    if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<std::string>>) {
      store_texts(object, name, attribute.texts(), std::is_same_v<T, std::string>);
    } else if constexpr (std::is_same_v<T, random::Key>) {
      store(object, name, key_type(), std::nullopt, &value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      store(object, name, type_for(element_type<T>()), std::nullopt, &value);
    } else {
      expect_to_fit(name, 8 * value.size());
      store(object, name, type_for(element_type<typename T::value_type>()), value.size(), value.data());
    }
  };
  std::visit(write, attribute.value());
}

AxisNames read_axis_names(hid_t dataset, std::size_t rank) {
  const std::optional<io::Attribute> labels = read_attribute(dataset, labels_name);
  const auto* const given = labels ? std::get_if<AxisNames>(&labels->value()) : nullptr;
  AxisNames names(rank);
  for (std::size_t d = 0; given != nullptr && d < std::min(rank, given->size()); ++d) {
    if (std::count(names.begin(), names.end(), (*given)[d]) == 0) names[d] = (*given)[d];
  }
  return names;
}

void write_axis_names(hid_t dataset, const AxisNames& names) {
  names == AxisNames(names.size()) ? remove_attribute(dataset, labels_name)
                                   : write_attribute(dataset, labels_name, names);
}

}  // namespace kshard::detail::h5
