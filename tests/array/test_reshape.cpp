#include "array/host_array.hpp"

namespace kshard::test {
namespace {

/// Deals the prime factors of a size out among some axes.
Dims random_shape_of(Dice& dice, Index size) {
  Dims shape = Dims::filled(dice.number(1, max_rank), 1);
  if (size == 0) shape[0] = 0;
  for (Index prime = 2; size > 1; prime += size % prime == 0 ? 0 : 1) {
    if (size % prime != 0) continue;
    shape[dice.number(0, shape.rank() - 1)] *= prime;
    size /= prime;
  }
  return shape;
}

}  // namespace

TEST(Reshape, KeepsTheRowMajorOrderBetweenAnyShardings) {
  for_random_samples(16, {element_type<int>()}, [](Dice& dice, const Sample& s) {
    write_cells(s.array, owned(s.array, numbered(s.whole.shape)));
    const Dims shape = random_shape_of(dice, s.whole.shape.size());
    const AnyArray fresh = detail::reshape(s.array, shape, std::nullopt);
    EXPECT_TRUE(has_cells(fresh, numbered(shape)));
    const AnyArray target = random_array(dice, s.meshes, s.array.element_type(), shape);
    detail::reshape_into(target, s.array);
    EXPECT_TRUE(has_cells(target, owned(target, numbered(shape))));
  });
}

TEST(Reshape, KeepsTheCutsAndNamesOfAnAxisThatStays) {
  const auto a = arange<int, 3>({9, 4, 6}, partitioned(line())).with_names({"x", "y", "z"});
  const Index sent = line().bytes_sent();
  const auto b = reshape<2>(a, {9, automatic});
  EXPECT_EQ(line().bytes_sent(), sent);
  EXPECT_EQ(b.shape(), Shape<2>(9, 24));
  EXPECT_EQ(b.names(), (AxisNames{"x", ""}));
  fill(b, 0);
  EXPECT_TRUE(is_arange(a));
  EXPECT_TRUE(is_arange(reshape<2>(a, {8, 27}, {plane(), P("y", "x")})));
  EXPECT_ERROR(reshape<2>(a, {5, automatic}),
               "reshape: shape (9, 4, 6) has 216 elements, which do not fill shape (5, -1)");
  EXPECT_ERROR(reshape<2>(a, {-1, -1}), "only one may be automatic");
}

TEST(Rearranging, FlipsDiffersAndJoinsAsSerialCodeDoes) {
  for_random_samples(8, {element_type<std::int16_t>(), element_type<double>()}, [](Dice& dice, const Sample& s) {
    const Index n = s.whole.shape[s.axis];
    const auto moved = [&](const Dims& index, Index to) { return s.whole.at(with_extent(index, s.axis, to)); };
    EXPECT_TRUE(has_values(detail::flip(s.array, s.axis),
                           {s.whole.shape, [&](const Dims& i) { return moved(i, n - 1 - i[s.axis]); }}));
    const auto [later, earlier] = detail::later_and_earlier(s.array, s.axis);
    const Dims shorter = with_extent(s.whole.shape, s.axis, std::max<Index>(n - 1, 0));
    EXPECT_TRUE(has_values(later, {shorter, [&](const Dims& i) { return moved(i, i[s.axis] + 1); }}));
    EXPECT_TRUE(has_values(earlier, {shorter, [&](const Dims& i) { return s.whole.at(i); }}));

    const Index more = dice.number(0, 5);
    const AnyArray other =
        random_array(dice, s.meshes, s.array.element_type(), with_extent(s.whole.shape, s.axis, more));
    const HostArray joined(with_extent(s.whole.shape, s.axis, 2 * n + more), [&](const Dims& i) {
      const Index at = i[s.axis];
      return at < n ? moved(i, at) : (at < n + more ? unwritten : moved(i, at - n - more));
    });
    EXPECT_TRUE(has_values(detail::concatenate({s.array, other, s.array}, s.axis), joined));
  });
}

TEST(Rearranging, PadsAndTakesTrianglesAsSerialCodeDoes) {
  for_random_samples(8, {element_type<std::int16_t>(), element_type<double>()}, [](Dice& dice, const Sample& s) {
    const Dims& shape = s.whole.shape;
    const Dims low = dice.widths(shape.rank(), 2);
    const Dims high = dice.widths(shape.rank(), 2);
    const bool wraps = shape.size() > 0 && dice.one_in(2);
    const Ghosts widths = Ghosts::low_high(low, high);
    const HostArray padded(grown(whole_of(shape), widths).shape(), [&](Dims index) {
      for (int d = 0; d < shape.rank(); ++d)
        index[d] = wraps ? detail::wrap(index[d] - low[d], shape[d]) : index[d] - low[d];
      return holds(whole_of(shape), index) ? s.whole.at(index) : 9;
    });
    EXPECT_TRUE(has_values(detail::pad(s.array, widths, wraps ? Boundary::periodic() : Boundary::constant(9)), padded));

    if (shape.rank() == 1) return;
    const int diagonal = dice.number(-4, 4);
    const int sign = dice.one_in(2) ? 1 : -1;
    const HostArray triangle(shape, [&](const Dims& i) {
      return sign * (i[i.rank() - 1] - i[i.rank() - 2] - diagonal) > 0 ? 0 : s.whole.at(i);
    });
    EXPECT_TRUE(has_values(detail::triangle("tril", s.array, diagonal, sign), triangle));
  });
}

TEST(Rearranging, RefusesWhatHasNoResult) {
  const auto a = arange<int, 2>({2, 3}, partitioned(plane()));
  EXPECT_EQ(values_of(pad(a, Ghosts(0, 1), Boundary::odd())), (std::vector{0, 0, 1, 2, -2, -3, 3, 4, 5, -5}));
  EXPECT_EQ(values_of(diff(evaluate(a > 0))), (std::vector{true, false, false, false}));
  EXPECT_ERROR(concatenate({a, transpose(a)}, 1), "concatenate: shapes (2, 3) and (3, 2) may differ only on axis 1");
  EXPECT_ERROR(pad(a, Ghosts(1), Boundary::untouched()), "pad:", "cannot be untouched");
  EXPECT_ERROR(pad(zeros<int, 1>({0}, partitioned(line())), Ghosts(1), Boundary::even()), "only a constant");
  EXPECT_EQ(sum(pad(a, Ghosts(200), Boundary::nearest())), 201 * (201 * 10 + 5));
  EXPECT_ERROR(pad(a, Ghosts(1000), Boundary::periodic()), "would be repeated over 2^16 times");
  EXPECT_ERROR(flip(a, 2), "flip:", "has no axis 2");
  EXPECT_ERROR(diff(a, "t"), "diff:", "'t'");
}

}  // namespace kshard::test
