#pragma once

// A hash of all the bytes of a file that HDF5 parses, kept after the file's end. HDF5 trusts those bytes, and damage to
// them can crash it. See docs/format.md.

#include "platform/files.hpp"

#include <vector>

namespace kshard::detail {

struct ByteRange {
  Index offset;
  Index bytes;
};

/// `left_out` are the elements of contiguous datasets, which have checksums of their own.
void append_seal(const Descriptor& file, std::vector<ByteRange> left_out);

/// Whether the file has a seal. Throws if it has one that is broken.
bool verify_seal(const Descriptor& file);

}  // namespace kshard::detail
