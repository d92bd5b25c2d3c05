#include "array/view_layout.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"

#include <cstdlib>
#include <limits>
#include <numeric>

namespace kshard::detail {
namespace {

/// Derives a layout from each rank's View. All that it does is collective.
class ViewFitter {
 public:
  ViewFitter(std::string_view call, const LocalView& view, const Sharding& sharding)
      : call_(call),
        view_(view),
        sharding_(sharding),
        all_(network_of(sharding.mesh()).all()),
        rank_(view.cells.extents.rank()) {}

  ViewLayout fit(const std::optional<Dims>& shape, const std::optional<Ghosts>& given) {
    agree_on_ghosts(given ? *given : ghosts_from_offsets(shape.has_value()));
    if (shape) fit_shape(*shape);
    ViewLayout result{layout(), Ghosts::from_axes(ghosts_)};
    if (view_.first_index) expect_offsets_to_fit(result.layout.box(all_.rank()));
    return result;
  }

 private:
  const Grid& grid() const { return sharding_.mesh().grid(); }
  const AxisList& axes(int d) const { return sharding_.partition().axes(d); }
  int block(int d) const { return grid().block_of(all_.rank(), axes(d)); }
  int blocks(int d) const { return grid().block_count(axes(d)); }
  Index low(int d) const { return ghosts_[static_cast<std::size_t>(d)].before(block(d)); }
  Index high(int d) const { return ghosts_[static_cast<std::size_t>(d)].after(block(d), blocks(d)); }
  Index owned(int d) const { return view_.cells.extents[d] - low(d) - high(d); }

  /// An all-reduce, since ranks in different calls could meet in a broadcast.
  Dims of_rank(int root, Dims values) const {
    if (all_.rank() != root) values = Dims::filled(values.rank(), 0);
    all_.sum(&values[0], values.rank());
    return values;
  }

  /// The indices below 0 of the first OffsetView. They tell nothing of the high side, which only a shape can confirm.
  Ghosts ghosts_from_offsets(bool has_shape) const {
    if (!view_.first_index) return {};
    const Dims first = of_rank(0, *view_.first_index);
    Dims widths;
    for (const Index index : first) widths.push_back(std::max<Index>(-index, 0));
    const Ghosts ghosts(widths);
    if (!has_shape && ghosts != Ghosts()) {
      fail(
          "{}: the OffsetView begins at {}; give the global shape, or its ghosts, as in {}, or Ghosts(0) if it has "
          "none",
          call_, to_string(first), to_string(ghosts));
    }
    return ghosts;
  }

  /// Rank 0 has the first block of every axis and the last rank the last, so together they show all the widths.
  void agree_on_ghosts(const Ghosts& given) {
    Dims lows;
    Dims highs;
    all_.agree(call_, [&] {
      const Ghosts widths = given.for_rank(rank_);
      for (int d = 0; d < rank_; ++d) {
        lows.push_back(widths.along(d).before(block(d)));
        highs.push_back(widths.along(d).after(block(d), blocks(d)));
        if (lows[d] > view_.cells.extents[d] - highs[d]) {
          fail("a View of extents {} has no room for {}", to_string(view_.cells.extents), to_string(given));
        }
      }
    });
    const Dims first[] = {of_rank(0, lows), of_rank(0, highs)};
    const Dims last[] = {of_rank(all_.size() - 1, lows), of_rank(all_.size() - 1, highs)};
    for (int d = 0; d < rank_; ++d) ghosts_.push_back({last[0][d], first[1][d], first[0][d], last[1][d]});
    all_.agree(call_, [&] {
      for (int d = 0; d < rank_; ++d) {
        if (lows[d] == low(d) && highs[d] == high(d)) continue;
        fail(
            "{} has {} and {} ghosts on axis {}, where the first and the last rank imply {} and {}; ranks may differ "
            "only in the ghosts beyond the ends of the domain",
            to_string(given), lows[d], highs[d], d, low(d), high(d));
      }
    });
  }

  /// Where one side has more ghosts than the other, they may be faces that the neighbour owns. At the domain's end
  /// there is no neighbour, and the shape says whether they are cells of the array.
  void fit_shape(const Dims& shape) {
    const Dims first = of_rank(0, shape);
    all_.agree(call_, [&] {
      if (shape == first) return;
      fail(ErrorCode::mismatched_calls, "the global shape is {}, but on rank 0 it is {}", to_string(shape),
           to_string(first));
    });
    Dims found;
    for (int d = 0; d < rank_; ++d) found.push_back(cuts(d).extent());
    std::vector<AxisGhosts> fitted = ghosts_;
    for (int d = 0; d < rank_; ++d) {
      if (shape[d] == found[d]) continue;
      AxisGhosts& widths = fitted[static_cast<std::size_t>(d)];
      if (shape[d] < found[d] || shape[d] - found[d] > std::abs(widths.high - widths.low) || !widths.is_uniform()) {
        fail("{}: without their ghosts, {}, the Views make an array of shape {}, not {}. {}", call_,
             to_string(Ghosts::from_axes(ghosts_)), to_string(found), to_string(shape), advice(found, shape));
      }
      (widths.high > widths.low ? widths.last_high : widths.first_low) -= shape[d] - found[d];
    }
    ghosts_ = std::move(fitted);
  }

  std::string advice(const Dims& found, const Dims& shape) const {
    std::vector<AxisGhosts> staggered = ghosts_;
    for (int d = 0; d < rank_; ++d) {
      const bool has_one_more_at_each_cut = shape[d] == found[d] - blocks(d) + 1 || shape[d] == found[d] - blocks(d);
      AxisGhosts& widths = staggered[static_cast<std::size_t>(d)];
      if (shape[d] != found[d] && has_one_more_at_each_cut) widths = {widths.low, widths.high + 1};
    }
    if (staggered != ghosts_) {
      return fmt::format("If faces are held twice, by the ranks on both sides, make each a ghost of the lower rank: {}",
                         to_string(Ghosts::from_axes(staggered)));
    }
    return "The extents of a View include its ghosts, and a face held twice counts as one, by Ghosts::low_high";
  }

  /// The first rank of each block tells its length.
  Cuts cuts(int d) const {
    std::vector<Index> bounds(static_cast<std::size_t>(blocks(d)) + 1);
    if (grid().with_block(all_.rank(), axes(d), 0) == 0) bounds[static_cast<std::size_t>(block(d)) + 1] = owned(d);
    all_.sum(bounds.data(), static_cast<Index>(bounds.size()));
    std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
    return Cuts::from_bounds(std::move(bounds));
  }

  Layout layout() const {
    Partition partition = sharding_.partition();
    Dims shape;
    for (int d = 0; d < rank_; ++d) {
      const Cuts found = cuts(d);
      shape.push_back(found.extent());
      if (const auto& given = partition.cuts(d); given && *given != found) {
        fail("{}: the Views cut dimension {} at {}, but the sharding at {}", call_, d, to_string(found),
             to_string(*given));
      }
      if (!found.is_even()) partition = partition.with_cuts(d, found);
    }
    Layout result = in_call(call_, [&] { return Layout(partition, shape); });
    all_.agree(call_, [&] {
      const Dims expected = result.box(all_.rank()).shape();
      for (int d = 0; d < rank_; ++d) {
        if (owned(d) == expected[d]) continue;
        fail("the View has {} owned cells on axis {}, but that of rank {} has {}; under {} they must agree", owned(d),
             d, grid().with_block(0, axes(d), block(d)), expected[d], to_string(sharding_));
      }
    });
    return result;
  }

  /// Along each axis, OffsetViews number their cells either alike on every rank or globally, from any origin.
  void expect_offsets_to_fit(const Region& box) const {
    const auto is_common = [&](Index value) {
      const bool counts = box.shape().size() > 0;
      constexpr Index lowest = -std::numeric_limits<Index>::max();
      const Index largest = all_.largest(counts ? value : lowest);
      return all_.all(!counts || value == largest);
    };
    for (int d = 0; d < rank_; ++d) {
      const Index first = (*view_.first_index)[d];
      if (is_common(first) || is_common(first + low(d)) || is_common(first + low(d) - box.lo[d])) continue;
      fail(
          "{}: the indices of the OffsetViews on axis {} are neither the same on every rank, nor those of the blocks "
          "that their extents and {} give. If faces are held twice, make each a ghost by Ghosts::low_high; if blocks "
          "are on other ranks, change the sharding; to ignore the indices, give view.view()",
          call_, d, to_string(Ghosts::from_axes(ghosts_)));
    }
  }

  std::string_view call_;
  const LocalView& view_;
  const Sharding& sharding_;
  const Communicator& all_;
  int rank_;
  std::vector<AxisGhosts> ghosts_;
};

}  // namespace

ViewLayout layout_of_views(std::string_view call, const LocalView& view, const std::optional<Dims>& shape,
                           const Sharding& sharding, const std::optional<Ghosts>& ghosts) {
  return ViewFitter(call, view, sharding).fit(shape, ghosts);
}

}  // namespace kshard::detail
