#include "core/fail.hpp"
#include "layout/words.hpp"

#include <kshard/core/index.hpp>
#include <kshard/layout/grid.hpp>

#include <algorithm>
#include <limits>

namespace kshard {
namespace {

using detail::fail;

std::string axes_text(const std::vector<MeshAxis>& axes) {
  std::string text;
  for (const MeshAxis& axis : axes) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", detail::as_word(axis.name),
                        axis.size == automatic ? "auto" : std::to_string(axis.size));
  }
  return text;
}

void check_axes(const std::vector<MeshAxis>& axes) {
  if (axes.empty()) fail("a mesh needs at least one axis");
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    if (axis->name.empty() || axis->name == "None")
      fail("mesh {}: '{}' cannot name an axis", axes_text(axes), axis->name);
    if (axis->size < 1 && axis->size != automatic) {
      fail("mesh {}: the size of axis '{}' must be at least 1, or automatic", axes_text(axes), axis->name);
    }
    if (std::any_of(axes.begin(), axis, [&](const MeshAxis& other) { return other.name == axis->name; })) {
      fail("mesh {}: two axes are named '{}'", axes_text(axes), axis->name);
    }
  }
}

/// The largest divisor of `n` whose `k`-th power does not exceed `n`.
int divisor_below_root(int n, int k) {
  if (k == 1) return n;
  int best = 1;
  for (int d = 2;; ++d) {
    Index power = 1;
    for (int i = 0; i < k && power <= n; ++i) power *= d;
    if (power > n) return best;
    if (n % d == 0) best = d;
  }
}

void resolve_automatic(std::vector<MeshAxis>& axes, int ranks) {
  int open = 0;
  Index given = 1;
  for (const MeshAxis& axis : axes) {
    open += axis.size == automatic ? 1 : 0;
    given *= axis.size == automatic ? 1 : axis.size;
    if (given > std::numeric_limits<int>::max()) fail("mesh {} has more ranks than MPI can number", axes_text(axes));
  }
  if (ranks == automatic) {
    if (open > 0) fail("mesh {}: give the size of every axis", axes_text(axes));
    return;
  }
  if (open == 0 && given != ranks) {
    fail("mesh {} needs {} ranks, but has {}; change a size, or make one automatic", axes_text(axes), given, ranks);
  }
  if (ranks < 1 || ranks % given != 0) {
    fail("mesh {} needs a multiple of {} ranks, but has {}", axes_text(axes), given, ranks);
  }
  int left = ranks / static_cast<int>(given);
  for (MeshAxis& axis : axes) {
    if (axis.size != automatic) continue;
    axis.size = divisor_below_root(left, open--);
    left /= axis.size;
  }
}

}  // namespace

Grid::Grid(std::vector<MeshAxis> axes, int ranks) : axes_(std::move(axes)), strides_(axes_.size()) {
  check_axes(axes_);
  resolve_automatic(axes_, ranks);
  for (std::size_t a = axes_.size(); a-- > 0;) {
    strides_[a] = size_;
    size_ *= axes_[a].size;
  }
}

Grid Grid::xy(int ranks, int rows, int cols) { return Grid({{"x", rows}, {"y", cols}}, ranks); }

Grid Grid::zy(int ranks, int p0, int p1) {
  // JaxPM transposes a row-major (p0, p1) grid, so its first axis is the one along which ranks are adjacent.
  Grid grid({{"y", p0}, {"z", p1}}, ranks);
  std::swap(grid.axes_[0], grid.axes_[1]);
  std::swap(grid.strides_[0], grid.strides_[1]);
  return grid;
}

int Grid::axis(std::string_view name) const {
  const auto found = std::find_if(axes_.begin(), axes_.end(), [&](const MeshAxis& axis) { return axis.name == name; });
  if (found == axes_.end()) fail("mesh {} has no axis '{}'", axes_text(axes_), name);
  return static_cast<int>(found - axes_.begin());
}

int Grid::neighbor(int rank, int axis, int offset) const {
  const int here = coordinate(rank, axis);
  return rank + (static_cast<int>(detail::wrap(Index{here} + offset, size(axis))) - here) * stride(axis);
}

int Grid::block_count(const AxisList& axes) const {
  int count = 1;
  for (const int axis : axes) count *= size(axis);
  return count;
}

int Grid::block_of(int rank, const AxisList& axes) const {
  int block = 0;
  for (const int axis : axes) block = block * size(axis) + coordinate(rank, axis);
  return block;
}

int Grid::with_block(int rank, const AxisList& axes, int block) const {
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    rank += (block % size(*axis) - coordinate(rank, *axis)) * stride(*axis);
    block /= size(*axis);
  }
  return rank;
}

bool operator==(const Grid& a, const Grid& b) {
  return a.strides_ == b.strides_ &&
         std::equal(a.axes_.begin(), a.axes_.end(), b.axes_.begin(),
                    [](const MeshAxis& x, const MeshAxis& y) { return x.name == y.name && x.size == y.size; });
}

std::string to_string(const Grid& grid) { return axes_text(grid.axes()); }

}  // namespace kshard
