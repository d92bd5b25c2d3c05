#include "core/fail.hpp"

#include <kshard/layout/ghosts.hpp>
#include <kshard/layout/layout.hpp>

#include <limits>

namespace kshard {

using detail::AxisGhosts;
using detail::fail;

Ghosts::Ghosts(const Dims& widths) : rank_(widths.rank()) {
  for (int d = 0; d < rank_; ++d) axes_[slot(d)] = {widths[d], widths[d]};
}

Ghosts Ghosts::from_axes(const std::vector<AxisGhosts>& axes) {
  Ghosts ghosts(Dims::filled(static_cast<int>(axes.size()), 0));
  std::copy(axes.begin(), axes.end(), ghosts.axes_.begin());
  return ghosts;
}

Ghosts Ghosts::low_high(const Side& low, const Side& high) {
  const Ghosts& before = low.ghosts_;
  const Ghosts& after = high.ghosts_;
  if (before.rank_ != after.rank_ && before.rank_ != 1 && after.rank_ != 1) {
    fail("Ghosts::low_high has {} low widths and {} high ones; give one width, or one for each axis", before.rank_,
         after.rank_);
  }
  Ghosts ghosts;
  ghosts.rank_ = before.rank_ == 1 ? after.rank_ : before.rank_;
  for (int d = 0; d < ghosts.rank_; ++d) {
    const AxisGhosts& a = before.along(d);
    const AxisGhosts& b = after.along(d);
    ghosts.axes_[ghosts.slot(d)] = {a.low, b.high, a.first_low, b.last_high};
  }
  return ghosts;
}

Index Ghosts::operator[](int axis) const {
  const AxisGhosts& widths = along(axis);
  if (widths.low != widths.high || !widths.is_uniform()) {
    fail("{} has no single width on axis {}; ask for low({}) or high({})", to_string(*this), axis, axis, axis);
  }
  return widths.low;
}

Ghosts Ghosts::for_rank(int rank) const {
  if (rank_ != 1 && rank_ != rank) {
    fail("{} has {} widths for an array of {} axes; give one width, or one for each axis", to_string(*this), rank_,
         rank);
  }
  Ghosts ghosts;
  ghosts.rank_ = rank;
  for (int d = 0; d < rank; ++d) {
    if (along(d).narrowest() < 0) fail("{} has a negative width", to_string(*this));
    ghosts.axes_[ghosts.slot(d)] = along(d);
  }
  return ghosts;
}

Ghosts Ghosts::for_shard(const Layout& layout, int rank) const {
  Ghosts ghosts = for_rank(layout.rank());
  for (int d = 0; d < layout.rank(); ++d) {
    if (along(d).is_uniform()) continue;
    const int block = layout.block(rank, d);
    ghosts.is_first_[ghosts.slot(d)] = block == 0;
    ghosts.is_last_[ghosts.slot(d)] = block == layout.cuts(d).blocks() - 1;
  }
  return ghosts;
}

Ghosts Ghosts::select(const std::vector<int>& axes) const {
  std::vector<AxisGhosts> selected(axes.size());
  std::transform(axes.begin(), axes.end(), selected.begin(), [&](int d) { return d < 0 ? AxisGhosts() : along(d); });
  return from_axes(selected);
}

bool operator==(const Ghosts& a, const Ghosts& b) {
  if (a.rank_ != b.rank_ && a.rank_ != 1 && b.rank_ != 1) return false;
  for (int d = 0; d < std::max(a.rank_, b.rank_); ++d) {
    if (!(a.along(d) == b.along(d))) return false;
  }
  return true;
}

std::string to_string(const Ghosts& ghosts) {
  const auto widths = [&](Index AxisGhosts::*side) {
    Dims list;
    for (int d = 0; d < ghosts.rank_; ++d) list.push_back(ghosts.along(d).*side);
    return list;
  };
  const auto argument = [](const Dims& list) {
    return list.rank() == 1 ? std::to_string(list[0]) : fmt::format("{{{}}}", fmt::join(list, ", "));
  };
  const auto spelling = [&](const Dims& low, const Dims& high) {
    if (low == high) return "Ghosts" + to_string(low);
    return fmt::format("Ghosts::low_high({}, {})", argument(low), argument(high));
  };
  const std::string between = spelling(widths(&AxisGhosts::low), widths(&AxisGhosts::high));
  const std::string at_ends = spelling(widths(&AxisGhosts::first_low), widths(&AxisGhosts::last_high));
  return between == at_ends ? between : fmt::format("{} with {} at the domain's ends", between, at_ends);
}

Dims with_ghosts(const Dims& extents, const Ghosts& ghosts) {
  Dims padded = extents;
  for (int d = 0; d < extents.rank(); ++d) {
    for (const Index width : {ghosts.low(d), ghosts.high(d)}) {
      if (width > std::numeric_limits<Index>::max() - padded[d]) {
        fail("the size of a shard {} with {} overflows", to_string(extents), to_string(ghosts));
      }
      padded[d] += width;
    }
  }
  return padded;
}

}  // namespace kshard
