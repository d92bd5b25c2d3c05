#pragma once

// A thin layer over HDF5's C interface: owned identifiers, and failures as exceptions.

#include <kshard/layout/dims.hpp>

#include <hdf5.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kshard::detail::h5 {

/// Throws an `Error` with `doing` and the cause that HDF5 gives for its last failure.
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
  void close(std::string_view doing) { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), doing); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// While one exists, HDF5 prints no error stacks.
class Silence {
 public:
  Silence();
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence();

 private:
  H5E_auto2_t printer_ = nullptr;
  void* argument_ = nullptr;
};

/// Opens an HDF5 file with `H5F_ACC_RDONLY` or `H5F_ACC_RDWR`.
Id open_file(const std::string& path, unsigned access);

/// The dataset at a path within a file, or no identifier if nothing is there. Throws if the path is malformed, or
/// something else is in the way.
Id find_dataset(hid_t file, const std::string& name);

/// The first few datasets of a file, for a message.
std::string list_datasets(hid_t file);

Id make_space(const Dims& shape);

/// Throws past `max_rank`.
Dims shape_of(hid_t dataset);

/// The dataset's space, with `region` selected.
Id select(hid_t dataset, const Region& region);

}  // namespace kshard::detail::h5
