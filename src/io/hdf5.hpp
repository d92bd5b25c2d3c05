#pragma once

// A thin layer over HDF5's C interface: owned identifiers, and failures as exceptions.

#include "core/fail.hpp"

#include <kshard/layout/dims.hpp>

#include <hdf5.h>

namespace kshard::detail::h5 {

/// Throws an `Error` with `doing` and the cause that HDF5 gives for its last failure, and a code for that cause.
[[noreturn]] void fail_with_cause(std::string_view doing);

template <class Status>
Status check(Status status, std::string_view doing) {
  if (status < 0) fail_with_cause(doing);
  return status;
}

/// Owns an identifier of any kind.
class Id {
 public:
  Id() = default;
  Id(hid_t id, std::string_view doing) : id_(check(id, doing)) {}
  explicit Id(hid_t id) : Id(id, "HDF5 failed") {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

  /// Closes it now, so that a failure to write is heard of.
  void close(std::string_view doing) {
    if (id_ >= 0) check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), doing);
  }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// While one exists, HDF5 prints no error stacks.
class Silence : NonCopyable {
 public:
  Silence();
  ~Silence();

 private:
  H5E_auto2_t printer_ = nullptr;
  void* argument_ = nullptr;
};

/// For HDF5's functions that fill a buffer and return the length of a name.
template <class Get, class... Arguments>
std::string name_from(Get get, Arguments... arguments) {
  std::string name(static_cast<std::size_t>(check(get(arguments..., nullptr, 0), "cannot read a name")), ' ');
  get(arguments..., name.data(), name.size() + 1);
  return name;
}

Id open(hid_t file, const std::string& path);

/// The kind of object at a path, or `H5I_BADID`.
H5I_type_t kind_at(hid_t file, const std::string& path);

/// Whether an object is in this file, and not in one that a link leads to.
bool is_in_file(hid_t object, hid_t file);

/// Throws unless a new dataset or group could have the name.
void expect_name(const std::string& name, const char* kind);

struct Link {
  std::string name;
  H5L_type_t type;
  std::vector<char> value;  ///< Empty for a hard link.
};

Link link_at(hid_t group, const std::string& name);

/// Those of a group, and if asked of all groups below it, in order of name.
std::vector<Link> links_in(hid_t group, bool goes_deep);

std::vector<std::string> attribute_names(hid_t object);
inline bool has_attribute(hid_t object, const std::string& name) { return H5Aexists(object, name.c_str()) > 0; }

/// Gives an object a name, and makes the groups that it lies in.
void link(hid_t object, hid_t file, const std::string& name);

/// Whatever has the name, or else a new group.
Id open_or_make_group(hid_t file, const std::string& name);

using Extents = std::vector<hsize_t>;

inline Extents extents(const Dims& dims) { return {dims.begin(), dims.end()}; }
Extents extents_of(hid_t space);

/// Whether the first axis is unlimited.
bool has_steps(hid_t space);

Id make_space(const Dims& shape);

/// Sets the extent of a dataset's first axis.
void set_steps(hid_t dataset, Index count);

/// The dataset's space, with `region` selected.
Id select(hid_t dataset, const Region& region);

}  // namespace kshard::detail::h5
