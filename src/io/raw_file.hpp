#pragma once

#include <kshard/core/index.hpp>

#include <mpi.h>

#include <string>

namespace kshard::detail {

/// One rank's own access to the bytes of a file, through MPI-IO. Nothing is collective, so a failure on one rank leaves
/// no other inside a call.
class RawFile {
 public:
  /// `shown` is the path for messages.
  RawFile(const std::string& location, const std::string& shown, bool is_writing);
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;
  ~RawFile();

  /// Writes or reads under 2 GiB.
  void transfer(Index offset, void* data, Index bytes);

  void close(bool syncs);

 private:
  void expect_success(int code) const;

  std::string doing_;
  bool is_writing_;
  MPI_File file_ = MPI_FILE_NULL;
};

}  // namespace kshard::detail
