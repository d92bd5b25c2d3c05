#pragma once

// HDF5's datatypes: those that kshard writes, and how the numbers of any other become kshard's elements.

#include "io/hdf5.hpp"

#include <kshard/core/element.hpp>

namespace kshard::detail::h5 {

/// The type in memory and in the files that kshard writes. Complex numbers and bool are as h5py spells them.
Id type_for(const ElementType& type);

/// A real number within a stored element.
struct Part {
  Id type;  ///< Of HDF5's integer or float class, which it can convert.
  std::size_t offset = 0;
};

/// A stored datatype, taken apart. A cell of an array type has several elements, and any other cell has one.
struct Encoding {
  explicit Encoding(Id datatype);

  /// Takes the bits of an integer as signed or unsigned, whatever its type says.
  void set_sign(bool is_signed);

  Id cell_type;
  std::vector<Index> cell_shape;
  std::size_t element_bytes = 0;
  std::vector<Part> parts;  ///< One for a real number, the real and imaginary ones for a complex one, and else none.

  /// As `DatasetInfo` has them.
  std::optional<ElementType> type;
  std::string stored_as;
};

bool is_integer(const ElementType& type);

/// Whether an integer or float type has every value of another.
bool holds_values_of(hid_t to, hid_t from);

enum class Conversion { exact, narrowing, impossible };

/// `from` has a `type`.
Conversion conversion(const Encoding& from, const ElementType& to);

/// Writes the elements to `out`, `stride` bytes apart, with each part as an integer or float type and zeros after them.
void convert_parts(std::vector<std::byte> elements, const Encoding& from, hid_t to, std::size_t stride, void* out);

/// Real elements as values of `T`, which `to` describes.
template <class T>
std::vector<T> convert_reals(const std::vector<std::byte>& elements, const Encoding& from, hid_t to) {
  std::vector<T> values(elements.size() / from.element_bytes);
  convert_parts(elements, from, to, sizeof(T), values.data());
  return values;
}

/// Writes the elements to `out`, by a conversion that is not impossible.
void convert(std::vector<std::byte> elements, const Encoding& from, const ElementType& to, void* out);

}  // namespace kshard::detail::h5
