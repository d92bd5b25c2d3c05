#include "core/fail.hpp"

#include <kshard/layout/cuts.hpp>

#include <algorithm>

namespace kshard {
namespace {

// Holds the product of an extent and a number of blocks.
__extension__ using Wide = __int128;

}  // namespace

Cuts Cuts::even(Index extent, int blocks) { return {extent, blocks}; }

Cuts Cuts::single(Index extent, int blocks, int holder) {
  Cuts cuts(extent, blocks);
  cuts.holder_ = holder;
  return cuts;
}

Cuts Cuts::from_bounds(std::vector<Index> bounds) {
  if (bounds.size() < 2 || bounds.front() != 0 || !std::is_sorted(bounds.begin(), bounds.end())) {
    detail::fail("the cuts {{{}}} must start at 0, never fall, and end at the extent", fmt::join(bounds, ", "));
  }
  Cuts cuts(bounds.back(), static_cast<int>(bounds.size()) - 1);
  for (int block = 1; block < cuts.blocks_; ++block) {
    if (bounds[static_cast<std::size_t>(block)] != cuts.begin(block)) {
      cuts.bounds_ = std::make_shared<const std::vector<Index>>(std::move(bounds));
      break;
    }
  }
  return cuts;
}

Index Cuts::begin(int block) const {
  if (bounds_) return (*bounds_)[static_cast<std::size_t>(block)];
  if (holder_ >= 0) return block <= holder_ ? 0 : extent_;
  return static_cast<Index>(Wide{block} * extent_ / blocks_);
}

int Cuts::owner(Index index) const {
  if (bounds_)
    return static_cast<int>(std::upper_bound(bounds_->begin(), bounds_->end(), index) - bounds_->begin()) - 1;
  if (holder_ >= 0) return holder_;
  return static_cast<int>((Wide{index + 1} * blocks_ - 1) / extent_);
}

Index Cuts::longest() const {
  if (!bounds_) return holder_ >= 0 ? extent_ : detail::ceil_div(extent_, blocks_);
  Index length = 0;
  for (int block = 0; block < blocks_; ++block) length = std::max(length, end(block) - begin(block));
  return length;
}

bool operator==(const Cuts& a, const Cuts& b) {
  if (a.extent_ != b.extent_ || a.blocks_ != b.blocks_) return false;
  if (a.bounds_ == b.bounds_ && a.holder_ == b.holder_) return true;
  for (int block = 1; block < a.blocks_; ++block) {
    if (a.begin(block) != b.begin(block)) return false;
  }
  return true;
}

std::string to_string(const Cuts& cuts) {
  if (cuts.bounds_) return fmt::format("{{{}}}", fmt::join(*cuts.bounds_, ", "));
  if (cuts.holder_ >= 0) return fmt::format("{} in block {} of {}", cuts.extent_, cuts.holder_, cuts.blocks_);
  return fmt::format("{}/{}", cuts.extent_, cuts.blocks_);
}

}  // namespace kshard
