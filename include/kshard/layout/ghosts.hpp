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
  class Side;

  Ghosts() = default;

  /// The same width before and after a shard. A negative one throws when an array is made with it.
  /// @param widths In cells: one for all axes, or one for each.
  template <class... Widths, std::enable_if_t<(sizeof...(Widths) > 0) && (std::is_integral_v<Widths> && ...), int> = 0>
  explicit Ghosts(Widths... widths) : Ghosts(Dims{static_cast<Index>(widths)...}) {
    static_assert(sizeof...(Widths) <= max_rank, "kshard: an array has 1 to 5 axes");
  }

  /// The same, for a number of axes that is known only at run time.
  /// @param widths In cells: one for all axes, or one for each.
  explicit Ghosts(const Dims& widths);

  /// Other widths before a shard than after it, as in `low_high(1, 2)` or `low_high(1, {2, 1, 1})`. Throws if the two
  /// are lists of different lengths, neither of them 1.
  /// @param low The widths before a shard.
  /// @param high Those after it.
  static Ghosts low_high(const Side& low, const Side& high);

  /// The width before a shard. For the ghosts of an array, that is this rank's shard.
  /// @param axis From 0; it is not checked.
  Index low(int axis) const { return is_first_[slot(axis)] ? along(axis).first_low : along(axis).low; }

  /// The width after a shard, likewise.
  /// @param axis From 0; it is not checked.
  Index high(int axis) const { return is_last_[slot(axis)] ? along(axis).last_high : along(axis).high; }

  /// The width on both sides. Throws if they differ.
  /// @param axis From 0; it is not checked.
  Index operator[](int axis) const;

  /// With an entry for each axis. Throws if a width is negative or their number does not suit `rank`.
  /// @param rank The array's number of axes.
  Ghosts for_rank(int rank) const;

  /// The ghosts of an array whose axis `d` has those of `axes[d]` here, or none where that is -1.
  /// @param axes One entry for each axis of that array.
  Ghosts select(const std::vector<int>& axes) const;

  /// Whether all widths agree; one width for all axes equals a list of it. It gives the same on every rank.
  /// @param a,b The two to compare.
  friend bool operator==(const Ghosts& a, const Ghosts& b);

  /// Whether some width differs.
  /// @param a,b The two to compare.
  friend bool operator!=(const Ghosts& a, const Ghosts& b) { return !(a == b); }

  /// As in "Ghosts(2, 2, 0)" or "Ghosts::low_high(1, {2, 1})". It is the same on every rank.
  /// @param ghosts What to describe.
  friend std::string to_string(const Ghosts& ghosts);

  /// For the library's own use: the widths of all blocks along an axis.
  /// @param axis From 0; it is not checked.
  const detail::AxisGhosts& along(int axis) const { return axes_[slot(axis)]; }

  /// For the library's own use: the inverse of `along`.
  /// @param axes One entry for each axis.
  static Ghosts from_axes(const std::vector<detail::AxisGhosts>& axes);

  /// For the library's own use: the same ghosts, with `low` and `high` answering for the shard of `rank`.
  /// @param layout The array's.
  /// @param rank A rank of its grid.
  Ghosts for_shard(const Layout& layout, int rank) const;

 private:
  std::size_t slot(int axis) const { return rank_ == 1 ? 0 : static_cast<std::size_t>(axis); }

  std::array<detail::AxisGhosts, max_rank> axes_{};
  std::array<bool, max_rank> is_first_{};
  std::array<bool, max_rank> is_last_{};
  int rank_ = 1;
};

/// The widths on one side: a number for every axis, a braced list with one for each, or that side of a `Ghosts`.
class Ghosts::Side {
 public:
  /// One width for all axes.
  /// @param width In cells.
  Side(Index width) : ghosts_(width) {}

  /// A width for each axis, in braces.
  /// @param widths In cells.
  Side(std::initializer_list<Index> widths) : ghosts_(Dims(widths)) {}

  /// A width for each axis, from a list that is made at run time.
  /// @param widths In cells.
  Side(const Dims& widths) : ghosts_(widths) {}

  /// The low widths of other ghosts where it is given as the low side, and otherwise their high ones.
  /// @param ghosts Such as an array's.
  Side(const Ghosts& ghosts) : ghosts_(ghosts) {}

 private:
  friend class Ghosts;

  Ghosts ghosts_;
};

/// The extents of a shard with its ghosts. Throws if one overflows.
/// @param extents Those of the owned cells.
/// @param ghosts With one width, or one for each axis.
Dims with_ghosts(const Dims& extents, const Ghosts& ghosts);

}  // namespace kshard
