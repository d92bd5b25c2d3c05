#pragma once

#include <kshard/core/detail/index_check.hpp>

#include <utility>

namespace kshard {
namespace detail {

/// The owned cells of a shard, indexed from 0, and the ghosts that a stencil has filled around them.
template <class T, int Rank>
struct HaloedCells {
  const T* data;
  Shape<Rank> strides;
  Box<Rank> reach;  ///< The offsets that a cell may read.
  bool has_corners;
};

/// The position of a cell in a shard whose last stride is 1.
template <int Rank, int... Axes>
KOKKOS_FORCEINLINE_FUNCTION Index position_in_rows(const Point<Rank>& index, const Shape<Rank>& strides,
                                                   std::integer_sequence<int, Axes...> /*axes*/) {
  return (... + (Axes == Rank - 1 ? index[Axes] : index[Axes] * strides[Axes]));
}

}  // namespace detail

/// What the functor of a `stencil` sees of an array: `u(0, 0)` is the cell itself, and `u(-1, 0)` the one before it on
/// the first axis. It reaches as far as the ghosts, and is valid only within that call of the functor.
///
/// An offset beyond the ghosts ends the job. That is checked at every cell without `NDEBUG` and in the page-protected
/// build, and otherwise at one cell of each shard.
template <class T, int Rank>
class Neighborhood {
 public:
  using value_type = T;              ///< The type of an element.
  static constexpr int rank = Rank;  ///< The number of axes.

  /// For the library's own use.
  /// @param cells The shard, which must outlive this.
  /// @param center The cell, counted from the first owned one.
  /// @param is_checked Whether each offset is checked.
  KOKKOS_FORCEINLINE_FUNCTION Neighborhood(const detail::HaloedCells<T, Rank>& cells, const Point<Rank>& center,
                                           bool is_checked)
      : cells_(&cells), center_(center), is_checked_(is_checked) {}

  /// The cell at an offset from this one.
  /// @param offsets One integer for each axis, within the ghosts' widths.
  template <class... Offsets>
  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(Offsets... offsets) const {
    static_assert(sizeof...(Offsets) == Rank && (std::is_integral_v<Offsets> && ...),
                  "kshard: give one integer offset for each axis");
    return (*this)[detail::point_of<Rank>(offsets...)];
  }

  /// The same, for an offset that is computed.
  /// @param offset Within the ghosts' widths.
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](const Point<Rank>& offset) const {
    if (is_checked_) check(*cells_, offset);
    return at(offset, std::make_integer_sequence<int, Rank>());
  }

 private:
  template <int... Axes>
  KOKKOS_FORCEINLINE_FUNCTION const T& at(const Point<Rank>& offset, std::integer_sequence<int, Axes...> axes) const {
    const Point<Rank> index{(center_[Axes] + offset[Axes])...};
    return cells_->data[detail::position_in_rows(index, cells_->strides, axes)];
  }

  KOKKOS_FUNCTION static void check(const detail::HaloedCells<T, Rank>& cells, const Point<Rank>& offset) {
    if (!cells.reach.contains(offset)) {
      detail::abort_outside("a stencil's offset", offset, cells.reach, "give the array wider Ghosts");
    }
    if (cells.has_corners) return;
    Box<Rank> line = cells.reach;  // along the first axis that the offset moves on
    bool has_moved = false;
    for (int d = 0; d < Rank; ++d) {
      if (has_moved) {
        line.lo[d] = 0;
        line.hi[d] = 1;
      }
      has_moved = has_moved || offset[d] != 0;
    }
    if (!line.contains(offset)) detail::abort_outside("a stencil's offset", offset, line, "set HaloOptions::corners");
  }

  const detail::HaloedCells<T, Rank>* cells_;
  Point<Rank> center_;
  bool is_checked_;
};

}  // namespace kshard
