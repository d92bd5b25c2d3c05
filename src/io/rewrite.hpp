#pragma once

// Copies what one HDF5 file holds into a new one, which leaves behind the room of all that was ever removed.

#include "io/hdf5.hpp"

namespace kshard::detail::h5 {

/// An object's attributes, of whatever kinds, in memory.
class AttributeCopies : NonCopyable {
 public:
  explicit AttributeCopies(hid_t object);
  ~AttributeCopies();

  /// Writes those that the object lacks.
  void add_to(hid_t object) const;

 private:
  struct Copy {
    std::string name;
    Id type;
    Id space;
    Id properties;
    std::vector<std::byte> bytes;
  };

  std::vector<Copy> copies_;
};

/// Whether a copy would lose nothing. References between objects would not survive it.
bool is_rewritable(hid_t file);

/// Copies all but the link at one path.
void rewrite(hid_t from, hid_t to, const std::string& left_out);

}  // namespace kshard::detail::h5
