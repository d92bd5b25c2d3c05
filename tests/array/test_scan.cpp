#include "array/host_array.hpp"
#include "array/storage.hpp"

#include <numeric>

namespace kshard::test {

TEST(Scan, SumsEqualTheSerialOnes) {
  std::vector<ElementType> types = real_types();
  types.push_back(element_type<Kokkos::complex<float>>());
  for_random_samples(14, types, [](Dice&, const Sample& s) {
    const HostArray expected = s.whole.by_lines(s.axis, s.whole.shape[s.axis], [](std::vector<double> line) {
      std::partial_sum(line.begin(), line.end(), line.begin());
      return line;
    });
    const AnyArray sums = detail::scan(detail::Scan::sum, s.array, s.axis);
    EXPECT_TRUE(has_values(sums, expected, 1e-30));
    if (sums.element_type() != s.array.element_type()) return;
    detail::scan_into(detail::Scan::sum, s.array, s.array, s.axis);
    EXPECT_TRUE(has_values(s.array, expected, 1e-30));
  });
}

TEST(Scan, ProductsEqualTheSerialOnes) {
  for_random_samples(6, {element_type<double>()}, [](Dice&, const Sample& s) {
    const HostArray expected = s.whole.by_lines(s.axis, s.whole.shape[s.axis], [](std::vector<double> line) {
      std::partial_sum(line.begin(), line.end(), line.begin(), std::multiplies<>());
      return line;
    });
    EXPECT_TRUE(has_values(detail::scan(detail::Scan::product, s.array, s.axis), expected, 1e-13));
  });
}

TEST(Products, DoNotDependOnWhetherTheirPartsOverflow) {
  in_both_styles([] {
    for (const Index columns : {1, 9}) {
      const Sharding rows = partitioned(line());
      const auto counted = arange<double, 2>({1000, columns}, rows);
      EXPECT_EQ(get_element(prod(counted, 0), {0}), 0);
      EXPECT_EQ(max(slice(cumprod(counted, 0), whole, 0)), 0);

      // The partial products swing between 2^-1000 and 2^1000.
      const auto row = evaluate(floor(counted / columns));
      const auto swings = evaluate(
          where(row == 0, 0x1p-1000, where(floor((row - 1) / 2) / 2 == floor((row - 1) / 4), 0x1p1000, 0x1p-1000)));
      EXPECT_EQ(values_of(prod(swings, 0)), std::vector<double>(static_cast<std::size_t>(columns), 1));
      const auto running = cumprod(swings, 0);
      EXPECT_EQ(min(running), 0x1p-1000);
      EXPECT_EQ(max(running), 0x1p1000);
      using Complex = Kokkos::complex<double>;
      EXPECT_EQ(prod(swings * Complex(0, 1)), Complex(1));
    }
    EXPECT_EQ(prod(full<double, 1>({40}, partitioned(line()), 1e100)), HUGE_VAL);
    EXPECT_EQ(prod(full<float, 1>({40}, partitioned(line()), 1e-30F)), 0);
    EXPECT_TRUE(std::isnan(prod(from_values<double, 1>({3}, partitioned(line()), {0, 2, HUGE_VAL}))));
  });
}

TEST(Scan, TakesLongLinesAndLargeShards) {
  in_both_styles([] {
    const Index n = 20011;
    EXPECT_TRUE(
        all(cumsum(ones<float, 1>({n}, partitioned(line())), 0) == arange<int, 1>({n}, partitioned(line())) + 1));
  });
  if (world_size() > 2) return;
  const auto a = ones<double, 3>({Index{33} * world_size(), 130, 517},
                                 partitioned(line()));  // 17 MiB, which is written past the cache
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_EQ(mean(cumsum(a, axis)), static_cast<double>(a.shape()[axis] + 1) / 2);
  }
}

TEST(Scan, PassesManyLinesFromRankToRank) {
  const ScopedTuning small_parts(detail::on_gpu, [](detail::Tuning& t) { t.chunk_bytes = 8; });
  for (const Index length : {3, 10}) {  // which leaves some ranks nothing
    for (const Sharding& sharding : {Sharding(line(), P(none, "x")), Sharding(plane(), P("y", "x"))}) {
      const auto a = arange<double, 3>({3, length, 16001}, sharding);
      const auto place = evaluate(floor(a / 16001) - length * floor(a / (16001 * length)));
      const auto expected = evaluate((place + 1) * (a - 16001 * place / 2));
      EXPECT_TRUE(all(cumsum(a, 1) == expected));
      const AnyArray borrowed = detail::borrow_array(element_type<double>(), a.shape(), sharding);
      detail::scan_into(detail::Scan::sum, borrowed, a.erased(), 1);  // its empty shards have no address
      EXPECT_TRUE(all(Array<double, 3>(borrowed) == expected));
      cumsum_into(a, a, 1);
      EXPECT_TRUE(all(a == expected));
    }
  }
}

TEST(Scan, AccumulatesFloatsInDoubleAndLeavesGhosts) {
  const auto a = from_values<float, 1>({3}, partitioned(line()), {0x1p24F, 1, 1});
  const auto out = full<float, 1>({3}, partitioned(line()), -7, Ghosts(1));
  cumsum_into(out, a, 0);
  EXPECT_TRUE(has_cells(out, owned(out, [](const Dims& i) { return (1 << 24) + i[0] / 2 * 2; })));
  EXPECT_ERROR(cumprod(a, 1), "cumprod: shape (3) has no axis 1");
  EXPECT_ERROR(cumprod_into(zeros<float, 1>({4}, partitioned(line())), a, 0), "cumprod:", "must have one shape");
}

}  // namespace kshard::test
