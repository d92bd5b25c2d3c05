#include "array/host_array.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

AnyArray random_vector(Dice& dice, const Sample& s, const ElementType& type, const std::vector<double>& values) {
  AnyArray vector = random_array(dice, s.meshes, type, {static_cast<Index>(values.size())});
  write_values(vector, values);
  return vector;
}

HostArray picked(const Sample& s, const std::vector<double>& indices) {
  return {with_extent(s.whole.shape, s.axis, static_cast<Index>(indices.size())), [&](const Dims& index) {
            const auto wanted = static_cast<Index>(indices[static_cast<std::size_t>(index[s.axis])]);
            return s.whole.at(with_extent(index, s.axis, detail::wrap(wanted, s.whole.shape[s.axis])));
          }};
}

}  // namespace

TEST(Take, PicksAnyIndicesAlongAnyAxis) {
  std::vector<ElementType> types = real_types();
  types.push_back(element_type<Kokkos::complex<double>>());
  for_random_samples(12, types, [](Dice& dice, const Sample& s) {
    const auto extent = static_cast<int>(s.whole.shape[s.axis]);
    const int spread = dice.one_in(3) ? 1 : extent;
    std::vector<double> indices(static_cast<std::size_t>(extent == 0 ? 0 : dice.number(0, 40)));
    for (double& index : indices) index = dice.number(-spread, spread - 1);
    const ElementType type = dice.one_in(2) ? element_type<std::int8_t>() : element_type<Index>();
    EXPECT_TRUE(has_values(detail::take(s.array, random_vector(dice, s, type, indices), s.axis), picked(s, indices)));
  });
}

TEST(Take, ServesOneOwnersSlicesToAllInBoundedWorkspace) {
  const Index rows = world_size();
  const auto a = arange<double, 2>({rows, 100000}, partitioned(line()));
  const auto firsts = zeros<int, 1>({rows}, partitioned(line()));
  queue().release_workspace();
  Array<double, 2> copies;
  const KokkosEvents events = kokkos_events_of([&] { copies = take(a, firsts); });
  EXPECT_EQ(max(abs(copies - arange<double, 2>({1, 100000}, replicated(line())))), 0);
  if (line().transport() == Transport::shared_memory) {  // whose messages need no buffers
    EXPECT_LT(events.allocated_bytes, 6 * a.box().size() * 8);
  }
}

TEST(Take, RefusesAnIndexOutOfRangeOnEveryRank) {
  const Sharding s = partitioned(line());
  const auto a = arange<int, 2>({4, 3}, s);
  EXPECT_ERROR(take(a, from_values<int, 1>({3}, s, {0, 1, 4})), "take: the index 4 is outside axis 0 of shape (4, 3)");
  EXPECT_ERROR(take(a, from_values<int, 1>({2}, s, {-4, 0}), 1), "the index -4 is outside axis 1");
  EXPECT_ERROR(take(a, full<std::uint64_t, 1>({1}, s, UINT64_MAX)), "the index 18446744073709551615 is outside");
  EXPECT_ERROR(take(a, zeros<int, 1>({1}, s), 2), "take:", "has no axis 2");
}

TEST(Compress, KeepsWhatTheMaskPicksInOrder) {
  for_random_samples(10, real_types(), [](Dice& dice, const Sample& s) {
    const int rarity = dice.one_of<int>({1, 2, 9});
    std::vector<double> mask;
    std::vector<double> indices;
    for (int i = 0; i < s.whole.shape[s.axis]; ++i) {
      mask.push_back(dice.one_in(rarity) ? 1 : 0);
      if (mask.back() == 1) indices.push_back(i);
    }
    EXPECT_TRUE(has_values(detail::compress(random_vector(dice, s, element_type<bool>(), mask), s.array, s.axis),
                           picked(s, indices)));

    std::vector<double> kept;
    const HostArray everywhere(s.whole.shape, [&](const Dims& index) {
      if (!dice.one_in(rarity)) return 0;
      kept.push_back(s.whole.at(index));
      return 1;
    });
    const AnyArray full_mask = random_array(dice, s.meshes, element_type<bool>(), s.whole.shape);
    write_values(full_mask, everywhere.values);
    const HostArray expected({static_cast<Index>(kept.size())},
                             [&](const Dims& i) { return kept[static_cast<std::size_t>(i[0])]; });
    EXPECT_TRUE(has_values(detail::compress_all(full_mask, s.array), expected));
  });
}

TEST(Compress, PicksRowsByAVectorAndRefusesAnotherLength) {
  const auto a = arange<int, 2>({4, 2}, partitioned(plane()));
  EXPECT_EQ(values_of(compress(sum(a, 1) > 5, a)), (std::vector{4, 5, 6, 7}));
  EXPECT_ERROR(compress(ones<bool, 1>({3}, replicated(plane())), a),
               "the mask has 3 elements, and axis 0 of shape (4, 2) has 4");
  EXPECT_ERROR(compress(ones<bool, 2>({2, 4}, replicated(plane())), a), "the mask has shape (2, 4)");
  NEED_SEVERAL_RANKS();
  const auto mask = zeros<bool, 1>({4}, replicated(line()));
  fill(mask, world_rank() == 1);
  EXPECT_ERROR(compress(mask, zeros<int, 1>({4}, replicated(line()))), "have other values in it");
}

}  // namespace kshard::test
