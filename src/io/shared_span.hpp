#pragma once

// Reading and writing a span of a file without HDF5, from several ranks.

#include "io/parcel.hpp"
#include "io/store.hpp"

namespace kshard::detail {

/// What the root tells the others of a span, so that they find it, and know that their host has the same file there.
struct SharedSpan {
  /// On the root. A span that is to be written begins with random bytes for now.
  static SharedSpan to_write(const Store& store, Index offset, Index bytes, bool has_others);
  static SharedSpan to_read(const Store& store, Index offset, Index bytes);

  /// On another rank. Throws if its host has no file at the location, or another one.
  Descriptor open(const std::string& shown) const;

  /// Forgets the first `bytes` of the span. NFS would go on using a page that it has, whatever other hosts write there.
  void drop_from_cache(const Descriptor& file, Index bytes) const;

  void pass_to(Parcel& parcel) { parcel(location, offset, sampled_bytes, is_written, fingerprint); }

  std::string location;
  Index offset = -1;  ///< Negative if only HDF5 can reach the span.
  Index sampled_bytes = 0;
  bool is_written = false;
  std::uint64_t fingerprint = 0;
};

/// A shorter span cannot hold the random bytes.
inline constexpr Index min_shared_bytes = 16;

}  // namespace kshard::detail
