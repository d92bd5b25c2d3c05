#pragma once

#include <kshard/layout/print.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace kshard {

/// Stands for a size that kshard is to choose.
inline constexpr int automatic = -1;

/// One axis of a mesh or a grid, as in `{"x", 4}`.
struct MeshAxis {
  std::string name;      ///< Unique in its mesh, and neither empty nor "None".
  int size = automatic;  ///< The number of ranks along it: at least 1, or `automatic`.
};

/// As in "x=4".
/// @param axis What to describe.
std::string to_string(const MeshAxis& axis);

/// Axes of a grid by number, the most significant first.
using AxisList = std::vector<int>;

/// The geometry of a `Mesh`: ranks laid out along named axes. It needs no MPI, so it can stand for a job of any size.
class Grid {
 public:
  /// Ranks in row-major order. Automatic axes share what the others leave of `ranks`, as evenly as they can, the
  /// smaller ones first. Throws if a name is bad or repeated, or the sizes do not suit `ranks`.
  /// @param axes At least one, the slowest first.
  /// @param ranks Their total. Without it, every size must be given.
  explicit Grid(std::vector<MeshAxis> axes, int ranks = automatic);

  /// The grid of `Mesh::xy`.
  /// @param ranks The total.
  /// @param rows The size of "x", or `automatic`.
  /// @param cols That of "y", along which ranks are adjacent.
  static Grid xy(int ranks, int rows = automatic, int cols = automatic);

  /// The grid of `Mesh::zy`.
  /// @param ranks The total.
  /// @param p0 The size of "y", or `automatic`.
  /// @param p1 That of "z", along which ranks are adjacent.
  static Grid zy(int ranks, int p0 = automatic, int p1 = automatic);

  /// The number of ranks.
  int size() const { return size_; }

  /// The axes in order, with every automatic size resolved.
  const std::vector<MeshAxis>& axes() const { return axes_; }

  /// The number of the axis with this name. Throws if there is none.
  /// @param name As it was given to the constructor.
  int axis(std::string_view name) const;

  /// The number of ranks along an axis.
  /// @param axis From 0; it is not checked.
  int size(int axis) const { return axes_[static_cast<std::size_t>(axis)].size; }

  /// The difference between two ranks that are one step apart along an axis.
  /// @param axis From 0; it is not checked.
  int stride(int axis) const { return strides_[static_cast<std::size_t>(axis)]; }

  /// The place of a rank along an axis, from 0.
  /// @param rank From 0 to `size() - 1`; it is not checked.
  /// @param axis From 0; it is not checked.
  int coordinate(int rank, int axis) const { return rank / stride(axis) % size(axis); }

  /// The rank `offset` steps along an axis, wrapping around.
  /// @param rank From 0 to `size() - 1`; it is not checked.
  /// @param axis From 0; it is not checked.
  /// @param offset Of any sign and size.
  int neighbor(int rank, int axis, int offset) const;

  /// The number of blocks that some axes cut a dimension into: the product of their sizes.
  /// @param axes Numbers of distinct axes, the most significant first.
  int block_count(const AxisList& axes) const;

  /// The coordinates of `rank` on `axes`, read as one mixed-radix number.
  /// @param rank From 0 to `size() - 1`; it is not checked.
  /// @param axes Numbers of distinct axes, the most significant first.
  int block_of(int rank, const AxisList& axes) const;

  /// The rank whose `block_of` is `block`, and whose other coordinates are those of `rank`.
  /// @param rank From 0 to `size() - 1`; it is not checked.
  /// @param axes Numbers of distinct axes, the most significant first.
  /// @param block From 0 to `block_count(axes) - 1`.
  int with_block(int rank, const AxisList& axes, int block) const;

  /// Whether they have the same names, sizes and order of ranks.
  /// @param a,b The two to compare.
  friend bool operator==(const Grid& a, const Grid& b);

  /// Whether a name, a size or the order of ranks differs.
  /// @param a,b The two to compare.
  friend bool operator!=(const Grid& a, const Grid& b) { return !(a == b); }

 private:
  std::vector<MeshAxis> axes_;
  std::vector<int> strides_;
  int size_ = 1;
};

/// As in "x=2,y=3". `parse_mesh_axes` reads it.
/// @param grid What to describe.
std::string to_string(const Grid& grid);

}  // namespace kshard
