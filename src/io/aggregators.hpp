#pragma once

// The ranks that read and write a span of a file without HDF5, and how they find it.

#include "io/file_state.hpp"

namespace kshard::detail {

/// The ranks that touch the file in parallel mode: at most `limit`, and `wanted` or for `automatic` one on each node. A
/// node has a second only if all have one. If there is just one, it is `root`. Collective.
std::vector<int> choose_aggregators(const Network& network, int wanted, Index limit, int root);

/// What the root tells the others of a span, so that they find it, and know that their host has the same file there.
struct SharedSpan {
  static constexpr Index min_bytes = 16;  ///< A shorter span cannot hold the random bytes.

  /// On the root. A span that is to be written begins with random bytes for now.
  static SharedSpan to_write(const SerialFile& file, Index offset, Index bytes, bool has_others);
  static SharedSpan to_read(const SerialFile& file, Index offset, Index bytes);

  /// On another rank. Throws if its host has no file at the location, or another one.
  Descriptor open(const std::string& shown) const;

  /// Forgets the first `bytes` of the span. NFS would go on using a page that it has, whatever other hosts write there.
  void drop_from_cache(const Descriptor& file, Index bytes) const;

  void serialize(Serializer& archive) { archive(location, offset, sampled_bytes, is_written, fingerprint); }

  std::string location;
  Index offset = -1;  ///< Negative if only HDF5 can reach the span.
  Index sampled_bytes = 0;
  bool is_written = false;
  std::uint64_t fingerprint = 0;
};

}  // namespace kshard::detail
