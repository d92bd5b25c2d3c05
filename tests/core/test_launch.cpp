#include "support/ranks.hpp"

namespace kshard::test {
namespace {

/// Counts the visits to each index of a box, at a place that shows what the index was.
template <int Rank>
struct CountVisits {
  View<int, 1> counts;
  Box<Rank> box;
  int weight;

  template <class... Indices>
  KOKKOS_FUNCTION void operator()(Indices... indices) const {
    Point<Rank> index{indices...};
    const bool is_inside = box.contains(index);
    for (int d = 0; d < Rank; ++d) index[d] -= box.lo[d];
    Kokkos::atomic_add(&counts(is_inside ? flat_index(index, box.shape()) : box.size()), weight);
  }
};

template <int Rank>
void expect_one_visit_each(const Box<Rank>& box) {
  const View<int, 1> counts("counts", static_cast<std::size_t>(box.size() + 1));
  for_each("count", box, CountVisits<Rank>{counts, box, 1});
  for_each_simd("count", box, CountVisits<Rank>{counts, box, 1000});
  const auto seen = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), counts);
  EXPECT_EQ(std::count(seen.data(), seen.data() + box.size(), 1001), box.size()) << box;
  EXPECT_EQ(seen(box.size()), 0) << box;
}

}  // namespace

TEST(ForEach, VisitsEachIndexOnce) {
  constexpr Index far = Index{1} << 40;
  in_every_launch([] {
    expect_one_visit_each<1>({{-3}, {1000}});
    expect_one_visit_each<2>({{far, -far}, {far + 7, -far + 33}});
    expect_one_visit_each<3>({{0, 0, 0}, {5, 1, 3}});
    expect_one_visit_each<4>({{1, 2, 3, 4}, {4, 5, 9, 5}});
    expect_one_visit_each<5>({{0, 0, 0, 0, 0}, {2, 3, 4, 5, 6}});
    expect_one_visit_each<1>({{far}, {far + 5003}});
    expect_one_visit_each<2>({{-9, 0}, {1022, 3}});
    expect_one_visit_each<3>({{-1, -1, -1}, {10, 2, 1602}});
    expect_one_visit_each<2>({{0, 0}, {5, 0}});
    expect_one_visit_each<2>({{4, 0}, {2, 9}});
  });
}

TEST(Divisor, DividesExactlyUpTo63Bits) {
  Dice dice;
  for (int i = 0; i < 100000; ++i) {
    const Index max = std::numeric_limits<Index>::max() >> dice.number(0, 60);
    const Index value = std::max<Index>((max >> dice.number(0, 62)) - dice.number(0, 3), 1);
    const Index n = std::max<Index>((dice.one_in(2) ? max : max / value * value) - dice.number(0, 1), 0);
    Index quotient = n;
    const Index remainder = detail::Divisor(value, max).divide(quotient);
    ASSERT_TRUE(quotient == n / value && remainder == n % value) << n << " / " << value;
  }
}

TEST(Divisor32, DividesExactlyUpTo31Bits) {
  Dice dice;
  constexpr int max = std::numeric_limits<int>::max();
  for (int i = 0; i < 100000; ++i) {
    const int value =
        std::max((dice.one_in(2) ? max : dice.number(1, max)) >> dice.number(0, 30), 3) - dice.number(0, 2);
    const int n = dice.one_in(2) ? dice.number(1, max) : max / value * value - dice.number(0, 1);
    auto quotient = static_cast<unsigned>(n);
    const unsigned remainder = detail::Divisor32(value).divide(quotient);
    ASSERT_TRUE(Index{quotient} == n / value && Index{remainder} == n % value) << n << " / " << value;
  }
}

}  // namespace kshard::test
