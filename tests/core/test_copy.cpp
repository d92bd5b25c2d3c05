#include "core/strided.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

using detail::Space;

/// Elements of a given shape whose axes lie in memory in a random order, with gaps.
struct Scattered {
  Scattered(Dice& dice, Space space, const ElementType& type, const Dims& extents)
      : cells{nullptr, space, type, extents, extents} {
    Index size = dice.one_in(8) ? 2 : 1;
    for (const int d : dice.permutation(extents.rank())) {
      cells.strides[d] = size;
      size *= extents[d] + dice.number(0, 1);
    }
    memory = detail::Memory(space, size * type.bytes, "scattered");
    cells.data = memory.data();
    bytes.resize(static_cast<std::size_t>(memory.bytes()));
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(dice.number(0, 255));
    detail::copy(all(cells.data, space), all(bytes.data(), Space::host));
  }

  detail::Strided all(std::byte* data, Space space) const { return detail::dense(data, space, {}, {memory.bytes()}); }

  std::byte* at(const Dims& index) {
    Index offset = 0;
    for (int d = 0; d < index.rank(); ++d) offset += index[d] * cells.strides[d];
    return bytes.data() + offset * cells.type.bytes;
  }

  detail::Strided cells;
  detail::Memory memory;
  std::vector<std::byte> bytes;
};

void expect_exact_copy(Dice& dice, Index element_bytes, const Dims& extents) {
  const ElementType type{Scalar::opaque, element_bytes};
  Scattered source(dice, dice.one_in(3) ? Space::host : Space::device, type, extents);
  Scattered target(dice, dice.one_in(3) ? Space::host : Space::device, type, extents);
  detail::copy(target.cells, source.cells);

  for_each_index(whole_of(extents),
                 [&](const Dims& index) { std::copy_n(source.at(index), type.bytes, target.at(index)); });
  std::vector<std::byte> result(target.bytes.size());
  detail::copy(target.all(result.data(), Space::host), target.all(target.cells.data, target.cells.space));
  EXPECT_TRUE(result == target.bytes) << element_bytes << " bytes " << extents << source.cells.strides
                                      << target.cells.strides;
}

}  // namespace

TEST(Copy, MovesExactlyTheElementsBetweenAnyLayoutsAndSpaces) {
  Dice dice;
  in_both_styles([&] {
    for (int i = 0; i < 400; ++i) {
      expect_exact_copy(dice, dice.one_of<Index>({1, 2, 3, 4, 8, 12, 16, 24, 80}), dice.shape(dice.number(1, 5)));
    }
  });
}

TEST(Copy, IsExactPastTheSizesOfTilesStripsThreadsAndStaging) {
  Dice dice;
  in_both_styles([&] {
    for (int i = 0; i < 12; ++i) {
      expect_exact_copy(dice, dice.one_of<Index>({4, 8, 12, 16}),
                        {dice.number(100, 700), dice.number(1, 3), dice.number(100, 700)});
    }
    for (int i = 0; i < 3; ++i) expect_exact_copy(dice, 1031, {131, 129});
  });
}

TEST(Workspace, IsLentOnceAtATimeAndReused) {
  detail::Memory first = detail::borrow(Space::device, 1000);
  const detail::Memory second = detail::borrow(Space::device, 1000);
  EXPECT_FALSE(first.overlaps(second));
  const std::byte* const address = first.data();
  first = {};
  EXPECT_EQ(detail::borrow(Space::device, 1000).data(), address);
}

}  // namespace kshard::test
