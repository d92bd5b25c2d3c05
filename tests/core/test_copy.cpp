#include "core/strided.hpp"
#include "support/probes.hpp"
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
    // Knuth's linear congruential generator, since a draw of the dice for each byte would take most of the time.
    auto state = static_cast<std::uint64_t>(dice.number(0, 1 << 30));
    for (std::byte *byte = bytes.data(), *end = byte + bytes.size(); byte != end; ++byte) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      *byte = static_cast<std::byte>(state >> 56U);
    }
    detail::copy(queue(), all(cells.data, space), all(bytes.data(), Space::host));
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
  detail::copy(queue(), target.cells, source.cells);

  for_each_index(whole_of(extents),
                 [&](const Dims& index) { std::copy_n(source.at(index), type.bytes, target.at(index)); });
  std::vector<std::byte> result(target.bytes.size());
  detail::copy(queue(), target.all(result.data(), Space::host), target.all(target.cells.data, target.cells.space));
  EXPECT_TRUE(result == target.bytes) << element_bytes << " bytes " << extents << source.cells.strides
                                      << target.cells.strides;
}

}  // namespace

TEST(Copy, MovesExactlyTheElementsBetweenAnyLayoutsAndSpaces) {
  Dice dice;
  in_every_launch([&] {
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

TEST(Copy, TransposesNarrowAndOddShapesInEveryWord) {
  Dice dice;
  in_every_launch([&] {
    for (int i = 0; i < 150; ++i) {
      const auto narrow = dice.one_of<Index>({2, 3, 8, 9, 31, 33, 65});
      expect_exact_copy(dice, dice.one_of<Index>({1, 2, 3, 4, 6, 8, 12, 16, 24, 28}),
                        {narrow, dice.number(1, 2), dice.number(2, 300)});
    }
  });
}

TEST(Copy, FromHostToHostLaunchesNoKernel) {
  const ScopedGpu gpu;
  int source[] = {1, 2, 3, 4, 5, 6};
  std::vector<int> target(6);
  const auto transpose = [&] {
    detail::copy(queue(), detail::dense(target.data(), Space::host, element_type<int>(), {3, 2}),
                 {reinterpret_cast<std::byte*>(source), Space::host, element_type<int>(), {3, 2}, {1, 3}});
  };
  EXPECT_EQ(kokkos_events_of(transpose).kernels, std::vector<std::string>());
  EXPECT_EQ(target, (std::vector{1, 4, 2, 5, 3, 6}));
}

TEST(Copy, MovesManyRowsInOneKernel) {
  constexpr Index rows = 300;
  constexpr Index length = 37;
  const ScopedGpu gpu;
  const auto source = arange<int, 2>({rows, length}, replicated(line()));
  const auto target = zeros_like(source);
  const auto swap_rows = [&] {
    detail::Copier copier(queue(), true);
    for (Index row = 0; row < rows; ++row) {
      copier.add({4 * length * (row * 7 % rows), 4 * length * row, 4 * length},
                 {source.erased().state().memory.data(), target.erased().state().memory.data()});
    }
    copier.flush();
  };
  const std::vector<std::string> kernels = kokkos_events_of(swap_rows).kernels;
  EXPECT_EQ(std::count(kernels.begin(), kernels.end(), "kshard::copy"), 1);
  const auto swapped = [](const Dims& index) { return index[0] * 7 % rows * length + index[1]; };
  EXPECT_TRUE(has_cells(target.erased(), swapped));

  fill(target, 0);
  const ScopedGpu short_launches([](detail::Tuning& tuning) { tuning.cells_per_launch = 1000; });
  swap_rows();
  EXPECT_TRUE(has_cells(target.erased(), swapped));
}

}  // namespace kshard::test
