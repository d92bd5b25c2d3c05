// Sizes past 32-bit counts. They need about 12 GB of memory and 2 GB of disk.

#include "support/ranks.hpp"

#include <filesystem>

namespace kshard::test {
namespace {

struct Pattern {
  template <class... Indices>
  KOKKOS_FUNCTION Index operator()(Indices... indices) const {
    Index mixed = 0;
    ((mixed = mixed * 1021 + indices), ...);
    return mixed % 251;
  }
};

template <class T, int Rank>
struct DiffersFromPattern {
  GlobalView<T, Rank> array;

  template <class... Indices>
  KOKKOS_FUNCTION bool operator()(Indices... indices) const {
    return static_cast<Index>(array(indices...)) != Pattern()(indices...);
  }
};

template <class T, int Rank>
Index count_wrong(const Array<T, Rank>& a) {
  return reduce_indices(Sum(), DiffersFromPattern<T, Rank>{a.global()}, a);
}

}  // namespace

TEST(Sizes, ARowOfMoreThan2To31ElementsIsReplicated) {
  constexpr Index length = (Index{1} << 31) + 8;
  const auto cut = from_function<std::uint8_t, 2>({1, length}, {line(), P(none, "x")}, Pattern());
  const auto everywhere = reshard(cut, replicated(line()));
  EXPECT_EQ(count_wrong(everywhere), 0);
  const HostView<std::uint8_t, 2> tail = to_host(slice(everywhere, whole, Range(-8, none)));
  for (Index j = 0; j < 8; ++j) EXPECT_EQ(tail(0, j), Pattern()(0, length - 8 + j));
  set_element(everywhere, {0, length - 2}, 255);
  EXPECT_EQ(argmax(everywhere), length - 2);
}

TEST(Sizes, MoreThan2GibibytesPassBetweenTwoRanksAndThroughAFile) {
  NEED_RANKS(2);
  const Sharding rows(Mesh(MPI_COMM_WORLD, {{"x", 2}}, {transports().front(), Index{1} << 30}), P("x"));
  auto a = from_function<double, 3>({1025, 512, 512}, rows.with_cuts(0, {0, 1025, 1025}), Pattern());
  a = reshard(a, rows.with_cuts(0, {0, 0, 1025}));
  io::save("large.h5", "a", a);
  a = {};
  EXPECT_EQ(count_wrong(io::load<double, 3>("large.h5", "a", rows.with_cuts(0, {0, 0, 1025}))), 0);
  if (world_rank() == 0) std::filesystem::remove("large.h5");
}

}  // namespace kshard::test
