#include "support/ranks.hpp"

#include <numeric>

namespace kshard::test {
namespace {

/// 3 rows on every rank but the last, which has 1.
std::size_t own_rows() { return world_rank() == world_size() - 1 ? 1 : 3; }

/// A host View of the given layout whose cells hold their row-major index in the array of all ranks' rows.
template <class Layout>
Kokkos::View<double**, Layout, Kokkos::HostSpace> numbered_rows() {
  Kokkos::View<double**, Layout, Kokkos::HostSpace> view("rows", own_rows(), 2);
  for_each_index(whole_of({static_cast<Index>(own_rows()), 2}), [&](const Dims& at) {
    view(at[0], at[1]) = static_cast<double>((Index{3} * world_rank() + at[0]) * 2 + at[1]);
  });
  return view;
}

}  // namespace

TEST(FromLocal, SharesUnevenBlocksWithoutACopy) {
  Array<double, 2> a;
  {
    const View<double, 2> mine("mine", own_rows(), 2);
    Kokkos::deep_copy(mine, numbered_rows<Kokkos::LayoutRight>());
    a = from_local(mine, partitioned(line()));
    EXPECT_EQ(a.local().data(), mine.data());
  }
  EXPECT_EQ(a.shape(), (Shape<2>{3 * world_size() - 2, 2}));
  EXPECT_TRUE(is_arange(reshard(a, {plane(), P("y", "x")})));
  EXPECT_EQ(zeros_like(a).box(), a.box());
}

TEST(FromLocal, ExtentsIncludeTheGhosts) {
  const auto model = arange<int, 3>({7, 2, 3}, partitioned(plane()), Ghosts(2, 1, 0));
  const auto shared = from_local(View<const int, 3>(model.local()), partitioned(plane()), Ghosts(2, 1, 0));
  EXPECT_EQ(shared.shape(), model.shape());
  EXPECT_TRUE(is_arange(shared));
}

TEST(FromLocal, ALayoutLeftViewIsSharedWithItsAxesReversed) {
  const Kokkos::View<double**, Kokkos::LayoutLeft, MemorySpace> mine("mine", own_rows(), 2);
  Kokkos::deep_copy(mine, numbered_rows<Kokkos::LayoutLeft>());
  const auto a = from_local_transposed(mine, from_local_copy(mine, partitioned(line())).shape(), partitioned(line()));
  EXPECT_EQ(a.local().data(), mine.data());
  EXPECT_TRUE(is_arange(transpose(a)));
}

TEST(FromLocal, CopiesKeepTheAxisOrderOfAnyLayoutAndSpace) {
  in_both_styles([] {
    const auto left = numbered_rows<Kokkos::LayoutLeft>();
    const auto a = from_local_copy(left, partitioned(line()));
    EXPECT_TRUE(is_arange(a));

    const Kokkos::View<double***> larger("larger", own_rows(), 3, 2);
    const auto strided = Kokkos::subview(larger, Kokkos::ALL, 1, Kokkos::ALL);
    copy_to_local(strided, a);
    const auto b = zeros<double, 2>(a.shape(), a.sharding(), Ghosts(1));
    copy_from_local(b, strided);
    EXPECT_TRUE(is_arange(b));

    Kokkos::deep_copy(left, 0);
    copy_to_local(left, b);
    EXPECT_EQ(left(0, 1), 6 * world_rank() + 1);
    EXPECT_EQ(to_host(b)(0, 1), 6 * world_rank() + 1);
    EXPECT_ERROR(copy_from_local(b, View<double, 2>("other", 9, 9)), "copy_from_local: the View has extents (9, 9)");
  });
}

TEST(FromLocal, ACopyMayOverlapItsSource) {
  const auto a = arange<int, 1>({50}, replicated(line()), Ghosts(1));
  copy_from_local(a, Kokkos::subview(a.local(), std::pair(0, 50)));
  EXPECT_TRUE(has_cells(a, owned(
                               a, [](const Dims& at) { return std::max<Index>(at[0] - 1, 0); }, 0)));
}

TEST(FromLocal, BlocksThatDoNotFitAreTheSameErrorOnEveryRank) {
  const Sharding rows = partitioned(line());
  EXPECT_ERROR(from_local(View<int, 2>("thin", 3, 1), rows, Ghosts(1)), "no room for Ghosts(1)");
  const View<int, 2> wide("wide", 3, 4);
  EXPECT_ERROR(from_local(View<int, 2>(Kokkos::subview(wide, Kokkos::ALL, std::pair(0, 2))), rows),
               "use from_local_copy");
  NEED_SEVERAL_RANKS();
  const View<int, 2> odd("odd", own_rows(), world_rank() == 1 ? 3 : 2);
  EXPECT_ERROR(from_local(odd, rows), "from_local: on rank 1: the View has 3 owned cells on axis 1", "rank 0 has 2");
  EXPECT_ERROR(from_local_copy(odd, rows), "on rank 1");
  std::vector<Index> bounds(static_cast<std::size_t>(world_size()) + 1);
  EXPECT_ERROR(from_local(wide, rows.with_cuts(0, bounds)), "the Views cut dimension 0");
}

TEST(Gather, AndScatterAreExactOnAnyShardingRootAndTransport) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    for (int i = 0; i < 12; ++i) {
      const Dims shape = i == 0 ? Dims{2, 3, 1} : dice.shape(3);
      const Array<short, 3> a(random_array(dice, meshes, element_type<short>(), shape));
      write_cells(a, owned(a, numbered(shape)));
      const int root = dice.number(0, world_size() - 1);
      const HostView<short, 3> whole = gather(a, root);
      const std::vector<short> everyone = values_of(a);

      std::vector<short> expected(static_cast<std::size_t>(shape.size()));
      std::iota(expected.begin(), expected.end(), short{0});
      EXPECT_EQ(everyone, expected);
      EXPECT_EQ(std::vector(whole.data(), whole.data() + whole.size()),
                a.mesh().rank() == root ? expected : std::vector<short>());
      EXPECT_TRUE(is_arange(scatter(whole, root, {a.mesh(), dice.partition(a.mesh().grid(), shape)}, Ghosts(1))));
    }
  }
}

TEST(Gather, RefusesARootThatIsNotThere) {
  const auto a = zeros<float, 1>({4}, partitioned(line()));
  EXPECT_ERROR(gather(a, world_size()), "gather: the root is");
  EXPECT_ERROR(scatter(HostView<float, 1>(), -1, a.sharding()), "scatter: the root is -1");
}

}  // namespace kshard::test
