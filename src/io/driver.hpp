#pragma once

// The virtual file driver by which HDF5 reads and writes a `JournaledFile`.

#include "io/hdf5.hpp"
#include "io/journaled_file.hpp"

#include <memory>

namespace kshard::detail::h5 {

/// A file as the driver has it.
struct DriverFile {
  /// Locks the file as HDF5 would, so that other programs keep out while it is written. Throws an `AccessError`.
  DriverFile(Descriptor file, bool is_writable);
  DriverFile(const DriverFile&) = delete;
  DriverFile& operator=(const DriverFile&) = delete;
  ~DriverFile();

  JournaledFile bytes;

  /// Of the first read or write that failed. HDF5 is never told of a failed write, after which it could not close the
  /// file, and would crash at exit.
  std::optional<std::string> failure;

  Index superblock = 0;  ///< Its offset.
  bool is_temporary = false;

 private:
  std::optional<FileIdentity> written_;
};

/// The access properties with which `H5Fopen` and `H5Fcreate` take this file, whatever name they are given. Files that
/// it links to are opened by name, and are never changed.
Id access_to(const std::shared_ptr<DriverFile>& file);

}  // namespace kshard::detail::h5
