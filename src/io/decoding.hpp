#pragma once

#include "io/types.hpp"

#include <kshard/io/attribute.hpp>

namespace kshard::detail::h5 {

/// Reads the values that a dataset's elements stand for: by its datatype, and by the attributes of NetCDF's
/// conventions. The dataset must outlive it.
class Decoder {
 public:
  /// A raw one ignores the attributes.
  explicit Decoder(hid_t dataset, bool is_raw = false);

  /// As `DatasetInfo` has them.
  std::optional<ElementType> type() const;
  std::string stored_as() const;

  const std::vector<Index>& cell_shape() const { return encoding_.cell_shape; }

  /// Needs a `type()`.
  void expect_readable_as(const ElementType& to, bool allow_narrowing) const;

  /// Whether HDF5 alone gives the right values.
  bool is_direct(const ElementType& to) const;

  /// A region has the axes of the dataspace and then those of a cell. That of a scalar has one axis.
  void read(const Region& region, const ElementType& to, void* data) const;

  /// For a dataset of one element. Throws unless an `Attribute` holds it exactly.
  io::Attribute read_only_element() const;

 private:
  struct Packing {
    double scale = 1;
    double offset = 0;
    ElementType unpacked;
  };

  void read_packing();
  void read_missing_values();

  bool changes_values(const ElementType& to) const;
  std::vector<std::byte> read_elements(const Region& region) const;
  std::vector<double> unpack(const std::vector<std::byte>& elements) const;

  hid_t dataset_;
  int space_rank_;
  Encoding encoding_;
  std::optional<Packing> packing_;
  std::vector<double> missing_values_;

  /// Why the attributes leave the values in doubt, if they do. Integers that kshard saved are not in doubt as such.
  std::string doubt_;
  bool is_saved_by_kshard_ = false;
};

}  // namespace kshard::detail::h5
