#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kshard {

/// Stands for a size that kshard is to choose.
inline constexpr int automatic = -1;

struct MeshAxis {
  std::string name;
  int size = automatic;
};

/// Axes of a grid by number, the most significant first.
using AxisList = std::vector<int>;

/// The geometry of a `Mesh`: ranks laid out along named axes. It needs no MPI, so it can stand for a job of any size.
class Grid {
 public:
  /// Ranks in row-major order. Automatic axes share what the others leave of `ranks`, as evenly as they can, the
  /// smaller ones first. Without `ranks`, every size must be given.
  explicit Grid(std::vector<MeshAxis> axes, int ranks = automatic);

  /// The grids of `Mesh::xy` and `Mesh::zy`.
  static Grid xy(int ranks, int rows = automatic, int cols = automatic);
  static Grid zy(int ranks, int p0 = automatic, int p1 = automatic);

  int size() const { return size_; }
  const std::vector<MeshAxis>& axes() const { return axes_; }

  /// The number of the axis with this name. Throws if there is none.
  int axis(std::string_view name) const;

  int size(int axis) const { return axes_[static_cast<std::size_t>(axis)].size; }
  int stride(int axis) const { return strides_[static_cast<std::size_t>(axis)]; }
  int coordinate(int rank, int axis) const { return rank / stride(axis) % size(axis); }

  /// The rank `offset` steps along an axis, wrapping around.
  int neighbor(int rank, int axis, int offset) const;

  /// The product of the sizes of `axes`.
  int block_count(const AxisList& axes) const;

  /// The coordinates of `rank` on `axes`, read as one mixed-radix number.
  int block_of(int rank, const AxisList& axes) const;

  /// The rank whose `block_of` is `block`, and whose other coordinates are those of `rank`.
  int with_block(int rank, const AxisList& axes, int block) const;

  friend bool operator==(const Grid& a, const Grid& b);
  friend bool operator!=(const Grid& a, const Grid& b) { return !(a == b); }

 private:
  std::vector<MeshAxis> axes_;
  std::vector<int> strides_;
  int size_ = 1;
};

/// As in "x=2,y=3".
std::string to_string(const Grid& grid);

}  // namespace kshard
