#pragma once

#include <kshard/layout/dims.hpp>

#include <array>
#include <type_traits>

namespace kshard {

class Layout;

namespace detail {

/// The ghosts of all blocks along one axis.
struct AxisGhosts {
  Index low = 0;
  Index high = 0;
  Index first_low = low;   ///< The first block has this instead of `low`,
  Index last_high = high;  ///< and the last one this instead of `high`.

  Index before(int block) const { return block == 0 ? first_low : low; }
  Index after(int block, int blocks) const { return block == blocks - 1 ? last_high : high; }

  Index narrowest() const { return std::min({low, high, first_low, last_high}); }
  Index widest_low() const { return std::max(low, first_low); }
  Index widest_high() const { return std::max(high, last_high); }
  bool is_uniform() const { return first_low == low && last_high == high; }

  friend bool operator==(const AxisGhosts& a, const AxisGhosts& b) {
    return a.low == b.low && a.high == b.high && a.first_low == b.first_low && a.last_high == b.last_high;
  }
};

}  // namespace detail

/// How many ghost cells lie on both sides of a shard: `Ghosts(2)` on every axis, `Ghosts(2, 2, 0)` on each.
///
/// Those of an adopted array may have other widths at the two ends of the domain; see `from_local`.
class Ghosts {
 public:
  /// The widths on one side: a number for every axis, a braced list with one for each, or that side of a `Ghosts`.
  class Side;

  Ghosts() = default;

  template <class... Widths, std::enable_if_t<(sizeof...(Widths) > 0) && (std::is_integral_v<Widths> && ...), int> = 0>
  explicit Ghosts(Widths... widths) : Ghosts(Dims{static_cast<Index>(widths)...}) {
    static_assert(sizeof...(Widths) <= max_rank, "kshard: an array has 1 to 5 axes");
  }

  explicit Ghosts(const Dims& widths);

  /// Other widths before a shard than after it, as in `low_high(1, 2)` or `low_high(1, {2, 1, 1})`.
  static Ghosts low_high(const Side& low, const Side& high);

  /// The widths before and after a shard. For the ghosts of an array, that is this rank's shard.
  Index low(int axis) const { return is_first_[slot(axis)] ? along(axis).first_low : along(axis).low; }
  Index high(int axis) const { return is_last_[slot(axis)] ? along(axis).last_high : along(axis).high; }

  /// The width on both sides. Throws if they differ.
  Index operator[](int axis) const;

  /// With an entry for each axis. Throws if a width is negative or their number does not suit `rank`.
  Ghosts for_rank(int rank) const;

  /// The ghosts of an array whose axis `d` has those of `axes[d]` here, or none where that is -1.
  Ghosts select(const std::vector<int>& axes) const;

  /// These and `to_string` give the same on every rank.
  friend bool operator==(const Ghosts& a, const Ghosts& b);
  friend bool operator!=(const Ghosts& a, const Ghosts& b) { return !(a == b); }

  /// As in "Ghosts(2, 2, 0)" or "Ghosts::low_high(1, {2, 1})".
  friend std::string to_string(const Ghosts& ghosts);

  /// For the library's own use.
  const detail::AxisGhosts& along(int axis) const { return axes_[slot(axis)]; }
  static Ghosts from_axes(const std::vector<detail::AxisGhosts>& axes);

  /// For the library's own use: the same ghosts, with `low` and `high` answering for the shard of `rank`.
  Ghosts for_shard(const Layout& layout, int rank) const;

 private:
  std::size_t slot(int axis) const { return rank_ == 1 ? 0 : static_cast<std::size_t>(axis); }

  std::array<detail::AxisGhosts, max_rank> axes_{};
  std::array<bool, max_rank> is_first_{};
  std::array<bool, max_rank> is_last_{};
  int rank_ = 1;
};

class Ghosts::Side {
 public:
  Side(Index width) : ghosts_(width) {}
  Side(std::initializer_list<Index> widths) : ghosts_(Dims(widths)) {}
  Side(const Dims& widths) : ghosts_(widths) {}
  Side(const Ghosts& ghosts) : ghosts_(ghosts) {}

 private:
  friend class Ghosts;

  Ghosts ghosts_;
};

/// The extents of a shard with its ghosts. Throws if one overflows.
Dims with_ghosts(const Dims& extents, const Ghosts& ghosts);

}  // namespace kshard
