#pragma once

#include <kshard/core/index.hpp>

#include <memory>
#include <string>
#include <vector>

namespace kshard {

/// The boundaries of the blocks along one dimension. Blocks may be empty.
class Cuts {
 public:
  /// Block `i` begins at `floor(i * extent / blocks)`.
  static Cuts even(Index extent, int blocks);

  /// Block `holder` is the whole dimension.
  static Cuts single(Index extent, int blocks, int holder);

  /// Block `i` runs from `bounds[i]` to `bounds[i + 1]`. Throws unless they start at 0 and never fall.
  static Cuts from_bounds(std::vector<Index> bounds);

  Index extent() const { return extent_; }
  int blocks() const { return blocks_; }
  bool is_even() const { return !bounds_ && holder_ < 0; }

  /// `begin(blocks())` is the extent.
  Index begin(int block) const;
  Index end(int block) const { return begin(block + 1); }

  /// The block that holds `index`, which must lie within the extent.
  int owner(Index index) const;

  /// The length of the longest block.
  Index longest() const;

  friend bool operator==(const Cuts& a, const Cuts& b);
  friend bool operator!=(const Cuts& a, const Cuts& b) { return !(a == b); }
  friend std::string to_string(const Cuts& cuts);

 private:
  Cuts(Index extent, int blocks) : extent_(extent), blocks_(blocks) {}

  Index extent_;
  int blocks_;
  int holder_ = -1;
  std::shared_ptr<const std::vector<Index>> bounds_;
};

}  // namespace kshard
