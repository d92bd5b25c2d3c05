#include "core/fail.hpp"

#include <kshard/layout/ghosts.hpp>

#include <limits>

namespace kshard {

Dims Ghosts::for_rank(int rank) const {
  if (widths_.rank() != 1 && widths_.rank() != rank) {
    detail::fail("Ghosts{} has {} widths for an array of {} axes; give one width, or one for each axis",
                 to_string(widths_), widths_.rank(), rank);
  }
  Dims widths;
  for (int d = 0; d < rank; ++d) {
    if ((*this)[d] < 0) detail::fail("Ghosts{} has a negative width", to_string(widths_));
    widths.push_back((*this)[d]);
  }
  return widths;
}

bool operator==(const Ghosts& a, const Ghosts& b) {
  if (a.widths_.rank() != 1 && b.widths_.rank() != 1) return a.widths_ == b.widths_;
  for (int d = 0; d < std::max(a.widths_.rank(), b.widths_.rank()); ++d) {
    if (a[d] != b[d]) return false;
  }
  return true;
}

Dims with_ghosts(const Dims& extents, const Dims& ghosts) {
  Dims padded = extents;
  for (int d = 0; d < extents.rank(); ++d) {
    if (ghosts[d] > (std::numeric_limits<Index>::max() - extents[d]) / 2) {
      detail::fail("the size of a shard {} with ghosts {} overflows", to_string(extents), to_string(ghosts));
    }
    padded[d] += 2 * ghosts[d];
  }
  return padded;
}

}  // namespace kshard
