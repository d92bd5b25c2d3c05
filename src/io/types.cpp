#include "core/dispatch.hpp"
#include "io/types.hpp"

#include <cctype>
#include <cmath>
#include <cstring>

namespace kshard::detail::h5 {
namespace {

hid_t native_type(Scalar scalar) {
  const hid_t types[] = {H5T_NATIVE_INT8,   H5T_NATIVE_INT16,  H5T_NATIVE_INT32,  H5T_NATIVE_INT64, H5T_NATIVE_UINT8,
                         H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[static_cast<int>(scalar) - static_cast<int>(Scalar::i8)];
}

/// The values of a type have so many binary digits, are multiples of 2^min_exponent, and lie below 2^top_exponent.
struct Values {
  double digits;
  double min_exponent;
  double top_exponent;
  bool is_signed;
  bool is_integer;
};

Values values_of(hid_t number) {
  if (H5Tget_class(number) == H5T_INTEGER) {
    const bool is_signed = H5Tget_sign(number) == H5T_SGN_2;
    const double digits = static_cast<double>(H5Tget_precision(number)) - (is_signed ? 1 : 0);
    return {digits, 0, digits, is_signed, true};
  }
  std::size_t exponent_bits = 0;
  std::size_t mantissa_bits = 0;
  H5Tget_fields(number, nullptr, nullptr, &exponent_bits, nullptr, &mantissa_bits);
  const double digits = static_cast<double>(mantissa_bits) + (H5Tget_norm(number) == H5T_NORM_IMPLIED ? 1 : 0);
  const auto bias = static_cast<double>(H5Tget_ebias(number));
  return {digits, 2 - bias - digits, std::exp2(static_cast<double>(exponent_bits)) - 1 - bias, true, false};
}

bool holds_parts(const ElementType& to, const std::vector<Part>& parts) {
  const hid_t real = native_type(real_part(to).scalar);
  return std::all_of(parts.begin(), parts.end(), [&](const Part& part) { return holds_values_of(real, part.type); });
}

/// The smallest type of the same kind that holds the values, or else the largest.
ElementType nearest_type(const std::vector<Part>& parts) {
  const Values values = values_of(parts.front().type);
  std::pair range(Scalar::f32, Scalar::f64);
  if (values.is_integer)
    range = values.is_signed ? std::pair(Scalar::i8, Scalar::i64) : std::pair(Scalar::u8, Scalar::u64);
  if (parts.size() == 2) range = {Scalar::c64, Scalar::c128};
  ElementType type;
  for (int scalar = static_cast<int>(range.first); scalar <= static_cast<int>(range.second); ++scalar) {
    type = dispatch(static_cast<Scalar>(scalar), [](auto tag) { return element_type<typename decltype(tag)::Type>(); });
    if (holds_parts(type, parts)) break;
  }
  return type;
}

std::string name_of_number(hid_t number) {
  const Values values = values_of(number);
  const char* const integer = values.is_signed ? "int" : "uint";
  return fmt::format("{}{}", values.is_integer ? integer : "float", H5Tget_precision(number));
}

/// HDF5 converts a bitfield only to other bitfields.
Id integer_with_bits_of(hid_t bitfield) {
  Id integer(H5Tcopy(H5Tget_order(bitfield) == H5T_ORDER_BE ? H5T_STD_U8BE : H5T_STD_U8LE));
  check(H5Tset_size(integer, H5Tget_size(bitfield)), "cannot read a bitfield");
  H5Tset_precision(integer, H5Tget_precision(bitfield));
  H5Tset_offset(integer, static_cast<std::size_t>(H5Tget_offset(bitfield)));
  return integer;
}

std::string member_name(hid_t type, unsigned member) {
  char* const letters = H5Tget_member_name(type, member);
  std::string name = letters != nullptr ? letters : "";
  H5free_memory(letters);
  return name;
}

bool is_boolean(hid_t enumeration) {
  if (H5Tget_size(enumeration) != 1 || H5Tget_nmembers(enumeration) != 2) return false;
  const auto has = [&](const char* name, std::uint8_t wanted) {
    std::uint8_t value = 0;
    return H5Tenum_valueof(enumeration, name, &value) >= 0 && value == wanted;
  };
  return has("FALSE", 0) && has("TRUE", 1);
}

/// None unless the compound is a complex number.
std::vector<Part> complex_parts(hid_t compound) {
  if (H5Tget_nmembers(compound) != 2) return {};
  std::vector<Part> parts;
  std::vector<std::string> names;
  for (unsigned member = 0; member < 2; ++member) {
    const H5T_class_t kind = H5Tget_member_class(compound, member);
    if (kind != H5T_INTEGER && kind != H5T_FLOAT) return {};
    parts.push_back({Id(H5Tget_member_type(compound, member)), H5Tget_member_offset(compound, member)});
    for (char& letter : names.emplace_back(member_name(compound, member))) {
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  if (names[0] < names[1]) {  // in each spelling the real part sorts last
    std::swap(names[0], names[1]);
    std::swap(parts[0], parts[1]);
  }
  const std::vector<std::string> spellings[] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}};
  if (std::count(std::begin(spellings), std::end(spellings), names) == 0) return {};
  return parts;
}

std::vector<Part> parts_of(hid_t element) {
  std::vector<Part> parts;
  const H5T_class_t kind = H5Tget_class(element);
  if (kind == H5T_COMPOUND) return complex_parts(element);
  if (kind == H5T_INTEGER || kind == H5T_FLOAT) parts.push_back({Id(H5Tcopy(element))});
  if (kind == H5T_ENUM) parts.push_back({Id(H5Tget_super(element))});
  if (kind == H5T_BITFIELD) parts.push_back({integer_with_bits_of(element)});
#if H5_VERSION_GE(2, 0, 0)
  if (kind == H5T_COMPLEX) {
    parts.push_back({Id(H5Tget_super(element))});
    parts.push_back({Id(H5Tget_super(element)), H5Tget_size(element) / 2});
  }
#endif
  return parts;
}

std::string name_of_element(hid_t element, const std::vector<Part>& parts) {
  std::string number = parts.empty() ? "" : name_of_number(parts.front().type);
  if (parts.size() == 2) return "complex pairs of " + number;
  // clang-format off
  switch (H5Tget_class(element)) {
    case H5T_ENUM: return "enum of " + number;
    case H5T_BITFIELD: return "bitfield of " + number;
    case H5T_OPAQUE: return "tagged bytes";
    case H5T_STRING: return "text";
    case H5T_COMPOUND: return "records";
    case H5T_REFERENCE: return "references";
    case H5T_VLEN: return "sequences";
    case H5T_TIME: return "times";
    default: return number;
  }
  // clang-format on
}

/// In either byte order.
bool is_stored_as_by_kshard(hid_t element, const ElementType& type) {
  if (type.scalar == Scalar::boolean || H5Tequal(element, type_for(type)) > 0) return true;
  const Id reordered(H5Tcopy(element));
  return H5Tset_order(reordered, H5Tget_order(H5T_NATIVE_INT)) >= 0 && H5Tequal(reordered, type_for(type)) > 0;
}

}  // namespace

Id type_for(const ElementType& type) {
  const auto bytes = static_cast<std::size_t>(type.bytes);
  if (type.scalar == Scalar::opaque) return Id(H5Tcreate(H5T_OPAQUE, bytes));
  if (type.scalar == Scalar::boolean) {
    Id truth(H5Tenum_create(H5T_NATIVE_INT8));
    const std::int8_t values[] = {0, 1};
    H5Tenum_insert(truth, "FALSE", &values[0]);
    H5Tenum_insert(truth, "TRUE", &values[1]);
    return truth;
  }
  const hid_t real = native_type(real_part(type).scalar);
  if (real_part(type) == type) return Id(H5Tcopy(real));
  Id pair(H5Tcreate(H5T_COMPOUND, bytes));
  H5Tinsert(pair, "r", 0, real);
  H5Tinsert(pair, "i", bytes / 2, real);
  return pair;
}

Encoding::Encoding(Id datatype) : cell_type(std::move(datatype)) {
  Id element(H5Tcopy(cell_type));
  while (H5Tget_class(element) == H5T_ARRAY) {
    std::vector<hsize_t> extents(static_cast<std::size_t>(check(H5Tget_array_ndims(element), "cannot read a type")));
    H5Tget_array_dims2(element, extents.data());
    cell_shape.insert(cell_shape.end(), extents.begin(), extents.end());
    element = Id(H5Tget_super(element));
  }
  element_bytes = H5Tget_size(element);
  parts = parts_of(element);
  const H5T_class_t kind = H5Tget_class(element);
  if (!parts.empty()) type = kind == H5T_ENUM && is_boolean(element) ? element_type<bool>() : nearest_type(parts);
  if (kind == H5T_OPAQUE) type = ElementType{Scalar::opaque, static_cast<Index>(element_bytes)};
  if (!type || !is_stored_as_by_kshard(element, *type)) stored_as = name_of_element(element, parts);
  if (type && !cell_shape.empty()) stored_as = "array cells of " + (stored_as.empty() ? to_string(*type) : stored_as);
}

void Encoding::set_sign(bool is_signed) {
  const Id& integer = parts.front().type;
  if (values_of(integer).is_signed == is_signed) return;
  stored_as = name_of_number(integer) + (is_signed ? " marked as signed" : " marked as unsigned");
  H5Tset_sign(integer, is_signed ? H5T_SGN_2 : H5T_SGN_NONE);
  type = nearest_type(parts);
}

bool is_integer(const ElementType& type) { return Scalar::i8 <= type.scalar && type.scalar <= Scalar::u64; }

bool holds_values_of(hid_t to, hid_t from) {
  const Values source = values_of(from);
  const Values target = values_of(to);
  return target.digits >= source.digits && target.min_exponent <= source.min_exponent &&
         target.top_exponent >= source.top_exponent && (target.is_signed || !source.is_signed) &&
         (source.is_integer || !target.is_integer);
}

Conversion conversion(const Encoding& from, const ElementType& to) {
  if (from.parts.empty() || to.scalar <= Scalar::boolean) {
    return from.type == to ? Conversion::exact : Conversion::impossible;
  }
  if (from.parts.size() == 2 && is_real(to)) return Conversion::impossible;
  return from.type == element_type<bool>() || holds_parts(to, from.parts) ? Conversion::exact : Conversion::narrowing;
}

void convert_parts(std::vector<std::byte> elements, const Encoding& from, hid_t to, std::size_t stride, void* out) {
  const std::size_t count = elements.size() / from.element_bytes;
  if (count == 0) return;
  // Between compounds HDF5 converts each member in place, and takes the rest from a background buffer.
  const Id source(H5Tcreate(H5T_COMPOUND, from.element_bytes));
  const Id target(H5Tcreate(H5T_COMPOUND, stride));
  for (std::size_t p = 0; p < from.parts.size(); ++p) {
    check(H5Tinsert(source, p == 0 ? "r" : "i", from.parts[p].offset, from.parts[p].type), "cannot read a type");
    H5Tinsert(target, p == 0 ? "r" : "i", p * H5Tget_size(to), to);
  }
  elements.resize(count * std::max(stride, from.element_bytes));
  std::memset(out, 0, count * stride);
  check(H5Tconvert(source, target, count, elements.data(), out, H5P_DEFAULT), "cannot convert numbers");
  std::memcpy(out, elements.data(), count * stride);
}

void convert(std::vector<std::byte> elements, const Encoding& from, const ElementType& to, void* out) {
  if (to.scalar <= Scalar::boolean) {
    std::copy(elements.begin(), elements.end(), static_cast<std::byte*>(out));
  } else {
    convert_parts(std::move(elements), from, native_type(real_part(to).scalar), static_cast<std::size_t>(to.bytes),
                  out);
  }
}

}  // namespace kshard::detail::h5
