#pragma once

#include <kshard/layout/dims.hpp>

#include <type_traits>

namespace kshard {

/// How many ghost cells lie on both sides of a shard: `Ghosts(2)` on every axis, `Ghosts(2, 2, 0)` on each.
class Ghosts {
 public:
  Ghosts() = default;

  template <class... Widths, std::enable_if_t<(sizeof...(Widths) > 0) && (std::is_integral_v<Widths> && ...), int> = 0>
  explicit Ghosts(Widths... widths) : widths_{static_cast<Index>(widths)...} {
    static_assert(sizeof...(Widths) <= max_rank, "kshard: an array has 1 to 5 axes");
  }

  explicit Ghosts(const Dims& widths) : widths_(widths) {}

  Index operator[](int axis) const { return widths_[widths_.rank() == 1 ? 0 : axis]; }

  /// One width per axis. Throws if a width is negative or their number does not suit `rank`.
  Dims for_rank(int rank) const;

  friend bool operator==(const Ghosts& a, const Ghosts& b);
  friend bool operator!=(const Ghosts& a, const Ghosts& b) { return !(a == b); }

  /// As in "Ghosts(2, 2, 0)".
  friend std::string to_string(const Ghosts& ghosts) { return "Ghosts" + to_string(ghosts.widths_); }

 private:
  Dims widths_{0};
};

/// The extents of a shard with its ghosts. Throws if one overflows.
Dims with_ghosts(const Dims& extents, const Dims& ghosts);

}  // namespace kshard
