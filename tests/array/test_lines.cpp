#include "array/host_array.hpp"

namespace kshard::test {
namespace {

/// Depends on the whole line, on where that lies, and on the place in the result.
struct WeighLine {
  KOKKOS_FUNCTION void operator()(Line<double> out, Line<const double> in, Point<3> first) const {
    for (Index i = 0; i < out.size(); ++i) {
      out(i) = static_cast<double>(first[0] + 100 * first[1] + 10000 * first[2]);
      for (Index j = 0; j < in.size(); ++j) out(i) += static_cast<double>(i * j + 1) * in(j);
    }
  }
};

struct ReverseLine {
  KOKKOS_FUNCTION void operator()(Line<int> out, Line<const int> in) const {
    for (Index i = 0; i < in.size(); ++i) out[i] = in[in.size() - 1 - i];
  }
};

struct RowProduct {
  KOKKOS_FUNCTION Index operator()(Line<const int> x, Line<const int> y) const {
    Index total = 0;
    for (Index i = 0; i < x.size(); ++i) total += Index{x(i)} * y(i);
    return total;
  }
};

struct Apart {
  KOKKOS_FUNCTION double operator()(int x, float y) const { return x - double{y}; }
};

double some_value(const Dims& index) { return static_cast<double>((7 * index[0] + 3 * index[1] + index[2]) % 11); }

}  // namespace

TEST(ApplyAlongAxis, GivesTheKernelWholeLinesOnAnySharding) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    for (int round = 0; round < 16; ++round) {
      const ScopedTuning tuning(detail::on_gpu || dice.one_in(2), [&](detail::Tuning& chosen) {
        chosen.chunk_bytes = dice.one_of<Index>({64, 4096});
        chosen.chunk_message_bytes = 0;
      });
      const int axis = dice.number(0, 2);
      const HostArray whole(with_extent(dice.shape(3), axis, dice.number(1, 9)), some_value);
      const Array<double, 3> in(random_array(dice, {meshes[0], meshes[1]}, element_type<double>(), whole.shape));
      write_values(in, whole.values);
      const Dims shape = with_extent(whole.shape, axis, dice.number(0, 9));
      const auto out =
          dice.one_in(3) ? in
                         : Array<double, 3>(random_array(dice, {meshes[0], meshes[1]}, element_type<double>(), shape));
      apply_along_axis(out, in, axis, WeighLine());
      const auto expected = [&](const Dims& index) {
        Dims at = with_extent(index, axis, 0);
        Index total = at[0] + 100 * at[1] + 10000 * at[2];
        for (; at[axis] < whole.shape[axis]; ++at[axis])
          total += (index[axis] * at[axis] + 1) * static_cast<Index>(whole.at(at));
        return total;
      };
      EXPECT_TRUE(has_cells(out, owned(out, expected))) << in << " along " << axis;
    }
  }
}

TEST(ApplyAlongAxis, TakesAVectorAndRefusesOtherLines) {
  const auto a = arange<int, 1>({5}, partitioned(line())).with_names({"t"});
  apply_along_axis(a, a, "t", ReverseLine());
  EXPECT_EQ(values_of(a), (std::vector{4, 3, 2, 1, 0}));
  const auto b = zeros<int, 2>({2, 3}, partitioned(plane()));
  EXPECT_ERROR(apply_along_axis(b, transpose(b), 0, ReverseLine()),
               "shapes (2, 3) and (3, 2) may differ only on axis 0");
  EXPECT_ERROR(apply_along_axis(b, b, 2, ReverseLine()), "apply_along_axis:", "has no axis 2");
}

TEST(Pairwise, EqualsTheSerialMatrixOnAnySharding) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    in_both_styles([&] {
      for (int round = 0; round < 6; ++round) {
        const auto width = dice.one_of<Index>({0, 3, 50});
        const Array<int, 2> x(random_array(dice, meshes, element_type<int>(), {dice.number(0, 20), width}));
        const Array<int, 2> y(random_array(dice, meshes, element_type<int>(), {dice.number(0, 20), width}));
        for (const auto& rows : {x, y}) write_cells(rows, numbered(rows.shape()));
        const Mesh mesh = dice.one_of(meshes);
        const Sharding chosen(mesh, dice.partition(mesh.grid(), {x.shape()[0], y.shape()[0]}));
        const auto products = dice.one_in(2) ? pairwise(RowProduct(), x, y) : pairwise(RowProduct(), x, y, chosen);
        EXPECT_EQ(products.shape(), Shape<2>(x.shape()[0], y.shape()[0]));
        EXPECT_TRUE(has_cells(products, [&](const Dims& i) {
          Index total = 0;
          for (Index k = 0; k < width; ++k) total += (i[0] * width + k) * (i[1] * width + k);
          return total;
        }));
      }
    });
  }
}

TEST(Pairwise, TakesElementsOfVectorsAndCutsOverBothOfTheirAxes) {
  const auto apart =
      pairwise(Apart(), arange<int, 1>({3}, {plane(), P("x")}), arange<float, 1>({2}, {plane(), P("y")}));
  EXPECT_EQ(values_of(apart), (std::vector<double>{0, -1, 1, 0, 2, 1}));
  EXPECT_EQ(apart.sharding().spec(), P("x", "y"));
}

}  // namespace kshard::test
