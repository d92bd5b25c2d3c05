#include "core/dispatch.hpp"
#include "io/catalog.hpp"
#include "io/decoding.hpp"

#include <cmath>
#include <cstring>

namespace kshard::detail::h5 {
namespace {

constexpr const char* scale_name = "scale_factor";
constexpr const char* offset_name = "add_offset";
constexpr const char* advice_on_raw = "set the option raw for the stored values";
constexpr const char* reading_failed = "HDF5 failed";

bool file_has_attribute(hid_t object, const char* name) {
  return H5Aexists_by_name(object, "/", name, H5P_DEFAULT) > 0;
}

/// NetCDF-4 ties each axis to a dimension scale, so only a scalar has to be known by its file.
bool is_netcdf_variable(hid_t dataset, int rank) {
  if (rank == 0) return file_has_attribute(dataset, "_NCProperties");
  return has_attribute(dataset, "DIMENSION_LIST") || has_attribute(dataset, "_Netcdf4Dimid");
}

/// None if the attribute is missing, or holds something else.
std::vector<double> numbers_in(hid_t dataset, const char* name) {
  const std::optional<io::Attribute> attribute = read_attribute(dataset, name);
  std::vector<double> numbers;
  if (attribute) failure_of([&] { numbers = attribute->reals(); });
  return numbers;
}

/// What `_Unsigned` says, with which NetCDF's classic model makes up for its lack of unsigned types.
std::optional<bool> is_marked_as_signed(hid_t dataset) {
  const io::Attribute mark = read_attribute(dataset, "_Unsigned").value_or("");
  const auto says = [&](const char* word) { return mark == word || mark == std::vector<std::string>{word}; };
  if (says("true") || says("True") || says("TRUE")) return false;
  if (says("false") || says("False") || says("FALSE")) return true;
  return std::nullopt;
}

/// The row-major positions within a cell of the part that the last axes of a region select.
std::vector<std::size_t> positions_in_cell(const Region& region, const std::vector<Index>& cell_shape) {
  std::vector<std::size_t> positions{0};
  int d = region.lo.rank() - static_cast<int>(cell_shape.size());
  for (const Index extent : cell_shape) {
    for (const std::size_t outer : std::exchange(positions, {})) {
      for (Index i = region.lo[d]; i < region.hi[d]; ++i) {
        positions.push_back(outer * static_cast<std::size_t>(extent) + static_cast<std::size_t>(i));
      }
    }
    ++d;
  }
  return positions;
}

}  // namespace

Decoder::Decoder(hid_t dataset, bool is_raw)
    : dataset_(dataset),
      space_rank_(H5Sget_simple_extent_ndims(Id(H5Dget_space(dataset)))),
      encoding_(Id(H5Dget_type(dataset))) {
  if (is_raw || encoding_.parts.size() != 1 || encoding_.type == element_type<bool>()) return;
  const bool holds_integers = H5Tget_class(encoding_.parts.front().type) == H5T_INTEGER;
  is_saved_by_kshard_ = file_has_attribute(dataset, format_name) || has_attribute(dataset, format_name);
  if (is_saved_by_kshard_) {
    if (holds_integers && (has_attribute(dataset, scale_name) || has_attribute(dataset, offset_name))) {
      doubt_ = "it has a scale_factor or an add_offset, which kshard does not apply to what it has saved";
    }
    return;
  }
  if (const std::optional<bool> is_signed = is_marked_as_signed(dataset); is_signed && holds_integers) {
    encoding_.set_sign(*is_signed);
  }
  read_packing();
  read_missing_values();
}

void Decoder::read_packing() {
  const hid_t number = encoding_.parts.front().type;
  Packing packing;
  bool is_single = holds_values_of(H5T_NATIVE_FLOAT, number);
  for (const auto& [name, value] : {std::pair(scale_name, &packing.scale), std::pair(offset_name, &packing.offset)}) {
    if (!has_attribute(dataset_, name)) continue;
    const std::vector<double> given = numbers_in(dataset_, name);
    if (given.size() != 1 || !std::isfinite(given.front())) {
      doubt_ = fmt::format("its {} is not one finite number", name);
      return;
    }
    *value = given.front();
    const Encoding of_attribute{Id(H5Aget_type(Id(H5Aopen(dataset_, name, H5P_DEFAULT))))};
    is_single = is_single && of_attribute.type == element_type<float>();
  }
  if (packing.scale == 1 && packing.offset == 0) return;
  // Cosmological codes give the same name to the expansion factor of a snapshot.
  if (H5Tget_class(number) == H5T_FLOAT && !has_attribute(dataset_, offset_name) &&
      !is_netcdf_variable(dataset_, space_rank_)) {
    doubt_ = "it holds reals with a scale_factor, which outside NetCDF need not mean that they are packed";
    return;
  }
  packing.unpacked = is_single ? element_type<float>() : element_type<double>();
  packing_ = packing;
}

void Decoder::read_missing_values() {
  const hid_t number = encoding_.parts.front().type;
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (double value : numbers_in(dataset_, name)) {
      if (std::isnan(value)) continue;
      if (encoding_.type == element_type<float>()) value = static_cast<float>(value);
      if (H5Tget_class(number) == H5T_INTEGER && is_marked_as_signed(dataset_).has_value()) {
        // The attribute has the stored sign.
        const double range = std::exp2(static_cast<double>(H5Tget_precision(number)));
        const double lowest = H5Tget_sign(number) == H5T_SGN_2 ? -range / 2 : 0;
        value -= range * std::floor((value - lowest) / range);
      }
      missing_values_.push_back(value);
    }
  }
}

std::optional<ElementType> Decoder::type() const { return packing_ ? packing_->unpacked : encoding_.type; }

std::string Decoder::stored_as() const {
  if (!packing_) return encoding_.stored_as;
  return "packed " + (encoding_.stored_as.empty() ? to_string(*encoding_.type) : encoding_.stored_as);
}

void Decoder::expect_readable_as(const ElementType& to, bool allow_narrowing) const {
  const std::string held = stored_as().empty() ? to_string(*type()) : stored_as();
  const Conversion of_stored = conversion(encoding_, to);
  if (of_stored == Conversion::impossible) fail("it holds {}, which cannot be read as {}", held, to_string(to));
  if (!doubt_.empty() && !(is_saved_by_kshard_ && is_integer(to))) fail("{}; {}", doubt_, advice_on_raw);
  if (packing_ && is_integer(to)) {
    fail("it holds {} with scale_factor {} and add_offset {}; load it as {}, or {}", held, packing_->scale,
         packing_->offset, to_string(*type()), advice_on_raw);
  }
  const bool is_too_short = packing_ && real_part(to).bytes < packing_->unpacked.bytes;
  if (allow_narrowing || (of_stored == Conversion::exact && !is_too_short)) return;
  const bool has_exact_type = conversion(encoding_, *type()) == Conversion::exact;
  fail("it holds {}, which {} cannot hold exactly; {}set allow_narrowing", held, to_string(to),
       has_exact_type ? fmt::format("load it as {}, or ", to_string(*type())) : "");
}

bool Decoder::changes_values(const ElementType& to) const {
  return packing_ || (!missing_values_.empty() && !is_integer(to));
}

bool Decoder::is_direct(const ElementType& to) const {
  return space_rank_ > 0 && encoding_.stored_as.empty() && is_real(*encoding_.type) == is_real(to) &&
         !changes_values(to);
}

void Decoder::read(const Region& region, const ElementType& to, void* data) const {
  if (is_direct(to)) {
    check(H5Dread(dataset_, type_for(to), make_space(region.shape()), select(dataset_, region), H5P_DEFAULT, data),
          reading_failed);
  } else if (changes_values(to)) {
    const std::vector<double> values = unpack(read_elements(region));
    const auto* const bytes = reinterpret_cast<const std::byte*>(values.data());
    convert({bytes, bytes + values.size() * sizeof(double)}, Encoding(type_for(element_type<double>())), to, data);
  } else {
    convert(read_elements(region), encoding_, to, data);
  }
}

io::Attribute Decoder::read_only_element() const {
  if (!doubt_.empty() && !is_saved_by_kshard_) fail("{}; load it as an array, and {}", doubt_, advice_on_raw);
  const auto read_all = [&](hid_t type, void* data) {
    check(H5Dread(dataset_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data), "cannot read it");
  };
  if (changes_values(element_type<double>())) {
    std::vector<std::byte> element(encoding_.element_bytes);
    read_all(encoding_.cell_type, element.data());
    if (const double value = unpack(element).front(); packing_ || std::isnan(value)) return value;
  }
  if (const std::optional<io::Attribute> value = read_cells(encoding_, 1, true, read_all)) return *value;
  if (!type()) fail(ErrorCode::unsupported, "it holds {}, and neither a number nor text", stored_as());
  fail("it holds {}, which neither a 64-bit integer nor a double holds exactly; load it as an array",
       stored_as().empty() ? to_string(*type()) : stored_as());
}

std::vector<std::byte> Decoder::read_elements(const Region& region) const {
  Region cells;
  for (int d = 0; d < space_rank_; ++d) {
    cells.lo.push_back(region.lo[d]);
    cells.hi.push_back(region.hi[d]);
  }
  const auto count = static_cast<std::size_t>(cells.shape().size());
  const std::size_t cell_bytes = H5Tget_size(encoding_.cell_type);
  std::vector<std::byte> bytes(count * cell_bytes);
  const Id stored = space_rank_ > 0 ? select(dataset_, cells) : Id(H5Dget_space(dataset_));
  const Id memory = space_rank_ > 0 ? make_space(cells.shape()) : Id(H5Screate(H5S_SCALAR));
  check(H5Dread(dataset_, encoding_.cell_type, memory, stored, H5P_DEFAULT, bytes.data()), reading_failed);

  const std::vector<std::size_t> positions = positions_in_cell(region, encoding_.cell_shape);
  const std::size_t width = encoding_.element_bytes;
  if (positions.size() * width == cell_bytes) return bytes;
  std::size_t kept = 0;
  for (std::size_t cell = 0; cell < count; ++cell) {
    for (const std::size_t position : positions) {
      std::memmove(&bytes[kept], &bytes[cell * cell_bytes + position * width], width);
      kept += width;
    }
  }
  bytes.resize(kept);
  return bytes;
}

std::vector<double> Decoder::unpack(const std::vector<std::byte>& elements) const {
  std::vector<double> values = convert_reals<double>(elements, encoding_, H5T_NATIVE_DOUBLE);
  for (double& value : values) {
    if (std::find(missing_values_.begin(), missing_values_.end(), value) != missing_values_.end()) {
      value = std::numeric_limits<double>::quiet_NaN();
    } else if (packing_) {
      value = value * packing_->scale + packing_->offset;
    }
  }
  return values;
}

}  // namespace kshard::detail::h5
