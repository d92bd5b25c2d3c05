#include "support/ranks.hpp"

#include <Kokkos_OffsetView.hpp>

#include <cmath>
#include <cstring>

namespace kshard::test {
namespace {

constexpr int blank = -7;

bool is_first() { return world_rank() == 0; }
bool is_last() { return world_rank() == world_size() - 1; }

template <class T>
View<T, 1> view_of(std::vector<T> values) {
  View<T, 1> view("values", values.size());
  Kokkos::deep_copy(view, HostView<T, 1>(values.data(), values.size()));
  return view;
}

std::vector<int> contents(const View<int, 1>& view) {
  std::vector<int> values(view.size());
  Kokkos::deep_copy(HostView<int, 1>(values.data(), values.size()), view);
  return values;
}

/// Each rank has four cells, and holds their five faces and one ghost. `value` gets a face's global index.
std::vector<int> faces(const std::function<int(int)>& value) {
  std::vector<int> values;
  for (int i = -1; i < 6; ++i) values.push_back(value(4 * world_rank() + i));
  return values;
}

View<int, 1> numbered_faces() {
  return view_of(faces([](int i) { return i < 4 * world_rank() || i > 4 * world_rank() + 4 ? blank : i; }));
}

/// This rank's 2 x 3 cells of `plane()` hold 100 x + y, within one ghost along x and two along y.
template <class Layout>
Kokkos::View<int**, Layout, MemorySpace> block_of_plane() {
  const Kokkos::View<int**, Layout, Kokkos::HostSpace> host("host", 4, 7);
  Kokkos::deep_copy(host, blank);
  for_each_index(whole_of({2, 3}), [&](const Dims& at) {
    host(at[0] + 1, at[1] + 2) = 100 * (2 * plane().coordinate("x") + static_cast<int>(at[0])) +
                                 3 * plane().coordinate("y") + static_cast<int>(at[1]);
  });
  Kokkos::View<int**, Layout, MemorySpace> view("block", 4, 7);
  Kokkos::deep_copy(view, host);
  return view;
}

Shape<2> shape_of_plane() { return {2 * plane().size("x"), 3 * plane().size("y")}; }

using OffsetFaces = Kokkos::Experimental::OffsetView<int*, Kokkos::LayoutRight, MemorySpace>;

OffsetFaces faces_from(int first) {
  OffsetFaces view(numbered_faces(), {first});
  return view;
}

struct Padded {
  char tag;
  double value;
};

}  // namespace

TEST(Staggered, AFaceHeldTwiceCountsOnce) {
  const int n = 4 * world_size() + 1;
  for (const Ghosts& ghosts : {Ghosts::low_high(1, 2), Ghosts::low_high(1, is_last() ? 1 : 2), Ghosts::low_high(2, 1),
                               Ghosts::low_high(is_first() ? 1 : 2, 1)}) {
    const View<int, 1> view = numbered_faces();
    const auto a = from_local(view, {n}, partitioned(line()), ghosts);
    EXPECT_EQ(a.local().data(), view.data());
    EXPECT_EQ(sum(a), n * (n - 1) / 2);
    EXPECT_TRUE(is_arange(reshard(a, replicated(line()))));
    EXPECT_EQ(zeros_like(a).local().size(), view.size());
    EXPECT_EQ(from_local(a.local(), a.sharding(), a.ghosts()).box(), a.box());
    EXPECT_EQ(a.box().lo[0] - a.ghosts().low(0), 4 * world_rank() - 1);

    fill_halo(a, {{}, true, {Boundary::constant(99)}});
    EXPECT_EQ(contents(view), faces([&](int i) { return i < 0 || i >= n ? 99 : i; }));
  }
}

TEST(Staggered, OnAPeriodicAxisTheLastFaceIsTheFirst) {
  const int n = 4 * world_size();
  const View<int, 1> view = numbered_faces();
  const auto a = from_local(view, {n}, partitioned(line()), Ghosts::low_high(1, 2));
  fill_halo(a);
  EXPECT_EQ(contents(view), faces([&](int i) { return (i + n) % n; }));
  EXPECT_EQ(inner_box(a), (Box<1>{{4 * world_rank() + 1}, {4 * world_rank() + 2}}));
}

TEST(Staggered, PartialSumsOnASharedFaceReachItsOwner) {
  const auto a = from_local(view_of<int>({0, 1, 2, 2, 2, 1, 0}), {4 * world_size() + 1}, partitioned(line()),
                            Ghosts::low_high(1, 2));
  accumulate_halo(a);
  std::vector<int> cells_around(static_cast<std::size_t>(a.size()), 2);
  cells_around.front() = cells_around.back() = 1;
  EXPECT_EQ(values_of(a), cells_around);
}

TEST(Staggered, AShapeThatTheViewsDoNotMakeIsAnErrorThatSaysWhatToWrite) {
  const Sharding blocks = partitioned(line());
  const int n = 4 * world_size();
  EXPECT_ERROR(from_local(numbered_faces(), {n}, blocks, Ghosts(1)), "held twice", "Ghosts::low_high(1, 2)");
  EXPECT_ERROR(from_local(numbered_faces(), {n + 2}, blocks, Ghosts::low_high(1, 2)), "make an array of shape");
  EXPECT_ERROR(from_local_copy(numbered_faces(), {5 * world_size() + 1}, blocks, Ghosts(1)), "make an array of shape");
  NEED_SEVERAL_RANKS();
  EXPECT_ERROR(from_local(numbered_faces(), {n + 1}, blocks, Ghosts(1)), "held twice", "Ghosts::low_high(1, 2)");
  EXPECT_ERROR(from_local(numbered_faces(), {n + world_rank()}, blocks, Ghosts::low_high(1, 2)), "on rank 0 it is");
  if (world_size() == 2) return;
  EXPECT_ERROR(from_local(numbered_faces(), blocks, Ghosts(world_rank() == 1 ? 2 : 1)), "on rank 1",
               "only in the ghosts beyond");
}

TEST(LayoutLeft, EachBlockLandsWhereItsRankLies) {
  const auto view = block_of_plane<Kokkos::LayoutLeft>();
  const Kokkos::View<decltype(view)::value_type**, Kokkos::LayoutLeft, MemorySpace> bare("bare", view.extent(0) - 2,
                                                                                         view.extent(1) - 4);
  const auto ghosted = from_local_transposed(view, shape_of_plane(), {plane(), P("x", "y")}, Ghosts(1, 2));
  EXPECT_EQ(ghosted.local().data(), view.data());
  Kokkos::deep_copy(bare, Kokkos::subview(view, std::pair<std::size_t, std::size_t>(1, view.extent(0) - 1),
                                          std::pair<std::size_t, std::size_t>(2, view.extent(1) - 2)));
  for (const auto& a : {ghosted, from_local_transposed(bare, partitioned(plane()))}) {
    const auto whole = reshard(a, replicated(plane()));
    EXPECT_EQ(whole.shape(), (Shape<2>{shape_of_plane()[1], shape_of_plane()[0]}));
    EXPECT_TRUE(has_cells(whole, [](const Dims& at) { return 100 * at[1] + at[0]; }));
  }
  EXPECT_ERROR(from_local_transposed(view, {plane(), P("y", "x")}, Ghosts(2, 1)), "the View's axes",
               "from_local_transposed(view, shape, sharding, ghosts)");
  EXPECT_ERROR(from_local_transposed(view, partitioned(plane()), Ghosts(1, 2)), "the View's axes");
  EXPECT_ERROR(from_local_transposed(bare, partitioned(line())), "the View's axes");
}

TEST(LayoutLeft, BoundariesGoByName) {
  const Shape<2> n = shape_of_plane();
  const auto a =
      from_local_transposed(block_of_plane<Kokkos::LayoutLeft>(), n, partitioned(plane()), Ghosts(1, 2), {"x", "y"});
  fill_halo(a, {{}, true, {{"x", Boundary::constant(5), Boundary::constant(6)}}});
  EXPECT_TRUE(has_cells(a, [&](const Dims& at) -> Index {
    if (at[1] < 0) return 5;
    return at[1] >= n[0] ? 6 : 100 * at[1] + (at[0] + n[1]) % n[1];
  }));
  EXPECT_ERROR(fill_halo(a, {{}, true, {{"z", Boundary::even()}}}), "no axis is named 'z'");
  EXPECT_ERROR(fill_halo(a, {{}, true, {{"x", Boundary::even()}, Boundary::even()}}), "name all, or none");
}

TEST(Adoption, TheViewIncludesItsGhostsInEveryCall) {
  const auto left = block_of_plane<Kokkos::LayoutLeft>();
  const auto shared = from_local(block_of_plane<Kokkos::LayoutRight>(), partitioned(plane()), Ghosts(1, 2));
  const auto copied = from_local_copy(left, partitioned(plane()), Ghosts(1, 2));
  const auto assigned = zeros_like(shared);
  copy_from_local(assigned, left);
  for (const auto& a : {shared, copied, assigned}) {
    EXPECT_EQ(a.shape(), shape_of_plane());
    EXPECT_TRUE(has_cells(a, owned(
                                 a, [](const Dims& at) { return 100 * at[0] + at[1]; }, blank)));
  }
  copy_to_local(left, ones<int, 2>(shared.shape(), shared.sharding(), shared.ghosts()));
  EXPECT_EQ(sum(from_local_copy(left, partitioned(plane()))), 4 * 7 * world_size());
}

TEST(Adoption, TheGhostsBeyondACommunicatorsWallsStay) {
  const Shape<2> n = shape_of_plane();
  for (const bool y_is_periodic : {false, true}) {
    const auto a = from_local(block_of_plane<Kokkos::LayoutRight>(), partitioned(cartesian_plane(false, y_is_periodic)),
                              Ghosts(1, 2));
    fill_halo(a);
    EXPECT_TRUE(has_cells(a, [&](const Dims& at) {
      const Dims place{at[0], y_is_periodic ? (at[1] + n[1]) % n[1] : at[1]};
      return holds(whole_of(n), place) ? 100 * place[0] + place[1] : blank;
    }));
    fill_halo(a, {{}, true, {Boundary::periodic()}});
    EXPECT_TRUE(has_cells(a, [&](const Dims& at) { return 100 * ((at[0] + n[0]) % n[0]) + (at[1] + n[1]) % n[1]; }));
  }
}

TEST(Adoption, TakesOffsetViewsWithLocalOrGlobalIndices) {
  const Sharding blocks = partitioned(line());
  const int n = 4 * world_size() + 1;
  for (const int first : {-1, 0, 4 * world_rank() - 1, 4 * world_rank()}) {
    const OffsetFaces view = faces_from(first);
    const auto a = from_local(view, {n}, blocks, Ghosts::low_high(1, 2));
    EXPECT_EQ(a.local().data(), view.data());
    EXPECT_TRUE(is_arange(reshard(a, blocks)));
  }
  EXPECT_EQ(from_local_copy(faces_from(-1), {5 * world_size()}, blocks).ghosts(), Ghosts(1));
  EXPECT_ERROR(from_local(faces_from(-1), blocks), "begins at (-1)", "Ghosts(1)");
  NEED_SEVERAL_RANKS();
  EXPECT_ERROR(from_local(faces_from(4 * world_rank() - 1), blocks, Ghosts(1)), "OffsetViews on axis 0", "held twice");
}

TEST(Replicas, ThatDifferAreAnError) {
  if (plane().size("y") == 1) GTEST_SKIP();
  const Sharding rows(plane(), P("x"));
  in_both_styles([&] {
    const auto swapped = view_of(is_last() ? std::vector{1.0, 2.0} : std::vector{2.0, 1.0});
    EXPECT_ERROR(from_local(swapped, rows), "mesh axis 'y'", "yet to be filled");
    EXPECT_ERROR(from_local_transposed(swapped, rows), "mesh axis 'y'");
    EXPECT_ERROR(from_local_copy(view_of<int>({7, is_last() ? 1 << 30 : 0}), replicated(plane())), "values differ");
    const auto own_rank = [](const Box<1>& /*box*/, const auto& cells) { cells(0) = world_rank(); };
    EXPECT_ERROR((from_host_callback<int, 1>({1}, replicated(line()), own_rank)), "same value for the same box");
  });
}

TEST(Replicas, MayDifferInGhostsAndInTheBitsOfNanAndZero) {
  const float sign = is_last() ? -1.0F : 1.0F;
  const auto rank = static_cast<float>(world_rank());
  const auto view = view_of<float>({rank, std::copysign(std::nanf(""), sign), sign * 0.0F, 3, rank});
  in_both_styles([&] { EXPECT_EQ(get_element(from_local(view, replicated(plane()), Ghosts(1)), {2}), 3); });
  EXPECT_EQ(sum(from_local(View<double, 1>("to be filled", 3), replicated(plane()))), 0);
}

TEST(Replicas, OfStructsAreComparedWithoutTheirPadding) {
  std::vector<Padded> values(1);
  std::memset(values.data(), world_rank(), sizeof(Padded));
  values[0].tag = 'a';
  values[0].value = 2;
  const HostView<Padded, 1> view(values.data(), 1);
  EXPECT_EQ(to_host(from_local_copy(view, replicated(line())))(0).value, 2);
  if (world_size() == 1 || detail::value_bits<Padded>().empty()) return;
  values[0].value = world_rank();
  EXPECT_ERROR(from_local_copy(view, replicated(line())), "values differ");
}

}  // namespace kshard::test
