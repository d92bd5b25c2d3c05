#include "support/geometry.hpp"

#include <kshard/layout/detail/planner.hpp>

#include <map>

namespace kshard::test {
namespace {

detail::CommSchedule reshard_schedule(const Layout& from, const Layout& to, int rank) {
  return detail::plan_reshard({from, {}}, {to, {}}, rank);
}

/// The row-major global index of each element of a piece, as one of its ends sees it.
std::vector<Index> elements(const detail::Piece& piece, const detail::PieceSide& side, const Layout& layout, int rank) {
  std::vector<Index> of_shard;
  for_each_index(layout.box(rank), [&](const Dims& index) { of_shard.push_back(flat(index, layout.shape())); });
  std::vector<Index> result;
  for_each_index(whole_of(piece.extents), [&](const Dims& index) {
    Index offset = side.offset;
    for (int d = 0; d < index.rank(); ++d) offset += index[d] * side.strides[d];
    result.push_back(of_shard.at(static_cast<std::size_t>(offset)));
  });
  return result;
}

}  // namespace

TEST(Planner, BothEndsListTheSameElementsOnUpTo36Ranks) {
  Dice dice;
  for (int i = 0; i < 150; ++i) {
    const int ranks = dice.number(1, 36);
    const Dims shape = dice.shape(dice.number(1, 4));
    const Layout from(dice.partition(Grid(dice.axes(ranks)), shape), shape);
    const Layout to(dice.partition(dice.one_in(2) ? from.grid() : Grid(dice.axes(ranks)), shape), shape);
    SCOPED_TRACE(to_string(from) + " to " + to_string(to));
    std::map<std::pair<int, int>, std::vector<Index>> sent;
    std::map<std::pair<int, int>, std::vector<Index>> received;
    const auto append = [](std::vector<Index>& list, const std::vector<Index>& more) {
      list.insert(list.end(), more.begin(), more.end());
    };
    for (int rank = 0; rank < ranks; ++rank) {
      const detail::CommSchedule schedule = reshard_schedule(from, to, rank);
      for (const auto& piece : schedule.sends)
        append(sent[{rank, piece.peer}], elements(piece, piece.source, from, rank));
      for (const auto& piece : schedule.receives)
        append(received[{piece.peer, rank}], elements(piece, piece.target, to, rank));
      for (const auto& piece : schedule.locals) {
        EXPECT_EQ(elements(piece, piece.source, from, rank), elements(piece, piece.target, to, rank));
      }
      const Cost cost = schedule.cost({1});
      Index kept = 0;
      for_each_index(to.box(rank), [&](const Dims& index) { kept += holds(from.box(rank), index) ? 1 : 0; });
      EXPECT_EQ(cost.bytes_local, kept);
      EXPECT_EQ(cost.bytes_in, to.box(rank).shape().size() - kept);
    }
    EXPECT_EQ(sent, received);
  }
}

TEST(Planner, HidesNoGather) {
  const Grid grid({{"x", 4}, {"y", 2}});
  const Layout from(Partition(grid, P("y", none, "x")), {16, 16, 16});
  const Layout to(Partition(grid, P(none, axes("x", "y"), none)), {16, 16, 16});
  for (int rank = 0; rank < 8; ++rank)
    EXPECT_EQ(reshard_schedule(from, to, rank).cost({1}).bytes_in, 16 * 2 * 16 * 7 / 8);
}

TEST(Planner, CountsBytesPast32Bits) {
  const Grid grid({{"x", 2}});
  const Dims shape{4096, 4096, 4096};
  const Cost cost =
      reshard_schedule({Partition(grid, P("x")), shape}, {Partition(grid, P(none, "x")), shape}, 1).cost({8});
  EXPECT_EQ(cost.bytes_out, Index{1} << 37);
  EXPECT_EQ(cost.bytes_in, Index{1} << 37);
  EXPECT_EQ(cost.bytes_local, Index{1} << 37);
}

TEST(Planner, APencilTransposeOn131072RanksHasOnePiecePerPeer) {
  const Grid grid({{"x", 512}, {"y", 256}});
  const Dims shape{16384, 16384, 16384};
  const detail::CommSchedule schedule =
      reshard_schedule({Partition(grid, P("x", "y", none)), shape}, {Partition(grid, P("x", none, "y")), shape}, 77777);
  EXPECT_EQ(schedule.sends.size(), 255U);
  EXPECT_EQ(schedule.receives.size(), 255U);
  EXPECT_EQ(schedule.cost({8}).peers_out, 255);
}

}  // namespace kshard::test
