#include "support/probes.hpp"
#include "support/ranks.hpp"

#include <map>

namespace kshard::test {
namespace {

using detail::Rule;

/// What a ghost stands for, found by walking the rules one reflection at a time.
struct Meaning {
  bool is_written = true;
  std::optional<Index> constant;
  Dims element;
  Index sign = 1;
};

Index constant_of(int axis, int end) { return 100 + 2 * axis + end; }

Index step_inward(Rule rule, Index i, Index n) {
  if (rule == Rule::periodic) return i < 0 ? i + n : i - n;
  if (rule == Rule::nearest) return i < 0 ? 0 : n - 1;
  return i < 0 ? -1 - i : 2 * n - 1 - i;
}

struct HaloCase {
  HaloCase(Dice& dice, const std::vector<Mesh>& meshes, const ElementType& type) {
    const Dims shape = dice.shape(dice.number(1, 4));
    const Mesh mesh = dice.one_of(meshes);
    const Ghosts ghosts = dice.ghosts(shape.rank(), shape.rank() > 2 ? 2 : dice.one_of<int>({2, 3, 30}));
    array = detail::allocate("halo", type, shape, {mesh, dice.partition(mesh.grid(), shape)}, ghosts,
                             detail::Zeroed::nothing);
    Dims low;
    Dims high;
    for (int d = 0; d < shape.rank(); ++d) {
      const auto up_to = [&](Index max_width) {
        return dice.one_in(4) ? dice.number(0, static_cast<int>(max_width)) : max_width;
      };
      low.push_back(up_to(ghosts.along(d).widest_low()));
      high.push_back(up_to(ghosts.along(d).widest_high()));
      const auto boundary = [&](int end) {
        return dice.one_of<Boundary>({Boundary::periodic(), Boundary::untouched(), Boundary::nearest(),
                                      Boundary::even(), Boundary::odd(), Boundary::constant(constant_of(d, end))});
      };
      options.boundaries.push_back(dice.one_in(3) ? Boundary::periodic() : AxisBoundary{boundary(0), boundary(1)});
    }
    options.widths = Ghosts::low_high(low, high);
    options.corners = !dice.one_in(3);
  }

  Meaning meaning(const Region& box, const Dims& index) const {
    Meaning result{true, {}, index, 1};
    int outside = 0;
    for (int d = 0; d < index.rank(); ++d) {
      outside += index[d] < box.lo[d] || index[d] >= box.hi[d] ? 1 : 0;
      walk(d, result);
    }
    result.is_written = result.is_written && outside > 0 && (options.corners || outside == 1) &&
                        holds(grown(box, *options.widths), index);
    return result;
  }

  void walk(int d, Meaning& result) const {
    const Index n = array.shape()[d];
    const AxisBoundary& ends = options.boundaries[static_cast<std::size_t>(d)];
    Index sign = 1;
    for (Index& i = result.element[d]; i < 0 || i >= n;) {
      const bool is_low = i < 0;
      const Rule rule = (is_low ? ends.low : ends.high).rule();
      if (rule == Rule::constant) {
        result.constant = sign * constant_of(d, is_low ? 0 : 1);
        return;
      }
      if (rule == Rule::untouched || n == 0) {
        result.is_written = false;
        return;
      }
      if (rule == Rule::odd) sign = -sign;
      i = step_inward(rule, i, n);
    }
    result.sign *= sign;
  }

  AnyArray array;
  HaloOptions options;
};

void for_random_halos(const std::function<void(Dice&, const HaloCase&)>& f) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    SCOPED_TRACE(to_string(meshes.front().transport()));
    for (int i = 0; i < 40; ++i) {
      f(dice, HaloCase(dice, meshes,
                       dice.one_of<ElementType>({element_type<std::int8_t>(), element_type<short>(),
                                                 element_type<int>(), element_type<Index>(), element_type<float>(),
                                                 element_type<double>(), element_type<Kokkos::complex<float>>()})));
    }
  }
}

template <int Rank>
void expect_periodic_ghosts(const Shape<Rank>& shape, int rows, Index width) {
  const auto a = arange<double, Rank>(shape, partitioned(Mesh::xy(MPI_COMM_WORLD, rows)), Ghosts(width));
  fill_halo(a);
  EXPECT_TRUE(has_cells(a, [&](Dims index) {
    for (int d = 0; d < Rank; ++d) index[d] = (index[d] + width * shape[d]) % shape[d];
    return flat(index, shape);
  }));
}

void difference(const Box<2>& box, const GlobalView<int, 2>& out, const GlobalView<int, 2>& in) {
  for_each(
      "difference", box, KOKKOS_LAMBDA(Index i, Index j) { out(i, j) += in(i + 2, j - 1) - in(i, j); });
}

}  // namespace

TEST(Halo, FillsEveryGhostAsItsBoundariesSay) {
  for_random_halos([](Dice& dice, const HaloCase& c) {
    const Dims& shape = c.array.shape();
    write_cells(c.array, owned(c.array, numbered(shape)));
    if (dice.one_in(2)) {
      fill_halo(c.array, c.options);
    } else {
      HaloPlan plan(c.array, c.options);
      plan.start(c.array);
      plan.finish();
    }
    EXPECT_TRUE(has_cells(c.array, [&](const Dims& index) {
      if (holds(c.array.box(), index)) return flat(index, shape);
      const Meaning ghost = c.meaning(c.array.box(), index);
      return ghost.is_written ? ghost.constant.value_or(ghost.sign * flat(ghost.element, shape)) : unwritten;
    }));
  });
}

TEST(Halo, AccumulateIsTheAdjointOfFill) {
  for_random_halos([](Dice& dice, const HaloCase& c) {
    const Layout& layout = c.array.layout();
    const int me = c.array.mesh().rank();
    const auto before = [&](const Region& box, const Dims& index) {
      return (flat(index, layout.shape()) + box.hi[0]) % 5;
    };
    write_cells(c.array, [&](const Dims& index) { return before(c.array.box(), index); });
    if (dice.one_in(2)) {
      accumulate_halo(c.array, c.options);
    } else {
      AccumulateHaloPlan plan(c.array, c.options);
      plan.start(c.array);
      plan.finish();
    }

    std::map<Index, Index> added;
    for (int rank = 0; rank < world_size(); ++rank) {
      if (layout.replica(rank) != layout.replica(me)) continue;
      const Region box = layout.box(rank);
      for_each_index(grown(box, c.array.ghosts().for_shard(layout, rank)), [&](const Dims& index) {
        const Meaning ghost = c.meaning(box, index);
        if (ghost.is_written && !ghost.constant)
          added[flat(ghost.element, layout.shape())] += ghost.sign * before(box, index);
      });
    }
    EXPECT_TRUE(has_cells(c.array, [&](const Dims& index) {
      const Region& box = c.array.box();
      if (holds(box, index)) return before(box, index) + added[flat(index, layout.shape())];
      return c.meaning(box, index).is_written ? 0 : before(box, index);
    }));
  });
}

TEST(Halo, AccumulateGivesTheSameBitsOnEveryTransport) {
  std::vector<float> first;
  for (const Transport transport : transports()) {
    for (const Index message_bytes : {Index{automatic}, Index{64}}) {
      const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transport, message_bytes});
      const auto a = random::normal<float, 2>(random::key(1), {5, 4}, partitioned(mesh), Ghosts(6));
      fill_halo(a, {{}, true, {Boundary::even()}});
      accumulate_halo(a);
      if (first.empty()) first = values_of(a);
      EXPECT_EQ(values_of(a), first);
    }
  }
}

TEST(Halo, IsRightWithOneNeighborOnBothSides) {
  for (const int rows : {1, 2}) {
    if (world_size() % rows == 0) expect_periodic_ghosts<2>({6, 6}, rows, 1);
  }
}

TEST(Halo, MayBeWiderThanAShardOrTheDomain) {
  expect_periodic_ghosts<2>({8, 8}, world_size(), 3);
  expect_periodic_ghosts<2>({8, 8}, world_size(), 11);
}

TEST(Halo, ReachesPastEmptyAndOneCellShards) {
  expect_periodic_ghosts<3>({6, 10, 10}, world_size(), 2);
  expect_periodic_ghosts<2>({3, 5}, world_size() == 6 ? 3 : 1, 1);
}

TEST(Halo, SeveralArraysShareOneMessagePerPeer) {
  const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transports().front()});
  const auto bytes = arange<std::uint8_t, 1>({21}, partitioned(mesh), Ghosts(1));
  const auto waves = arange<Kokkos::complex<double>, 2>({14, 3}, partitioned(mesh), Ghosts(2, 0));
  EXPECT_EQ(mpi_calls_of([&] { fill_halo({bytes, waves}); }).sends, std::min(world_size() - 1, 2));
  EXPECT_TRUE(has_cells(bytes, [](const Dims& at) { return (at[0] + 21) % 21; }));
  EXPECT_TRUE(has_cells(waves, [](const Dims& at) { return (at[0] + 14) % 14 * 3 + at[1]; }));

  fill(bytes, 1);
  fill(waves, Kokkos::complex<double>(1, 2));
  accumulate_halo({bytes, waves});
  EXPECT_EQ(sum(bytes), static_cast<std::uint64_t>(21 + 2 * world_size()));
  EXPECT_EQ(sum(waves).imag(), 2 * 3 * (14 + 4 * world_size()));
}

TEST(Halo, InnerCellsCanBeComputedMeanwhile) {
  for (const Index n : {3, 20}) {
    const auto u = arange<int, 2>({n, n}, partitioned(plane()), Ghosts(2, 1));
    const auto result = zeros<int, 2>(u.shape(), u.sharding());
    HaloPlan plan(u);
    plan.start(u);
    difference(inner_box(u), result.global(), u.global());
    plan.finish();
    for (const Box<2>& rim : rim_boxes(u)) difference(rim, result.global(), u.global());
    EXPECT_TRUE(has_cells(
        result, [&](const Dims& at) { return (at[0] + 2) % n * n + (at[1] + n - 1) % n - at[0] * n - at[1]; }));
    EXPECT_EQ(inner_box(u, Ghosts(0)), u.box());
    EXPECT_EQ(inner_box(u).extent(0), std::max<Index>(u.box().extent(0) - 4, 0));
  }
}

TEST(Halo, NamesWhatIsWrong) {
  const auto a = zeros<unsigned, 2>({8, 8}, partitioned(plane()), Ghosts(1));
  const auto with = [](const std::vector<AxisBoundary>& boundaries) { return HaloOptions{{}, true, boundaries}; };
  EXPECT_ERROR(fill_halo(zeros<int, 1>({8}, partitioned(line()))), "fill_halo", "has no ghosts");
  EXPECT_ERROR(fill_halo(a, {Ghosts(1, 2), true, {}}), "widths Ghosts(1, 2) exceed");
  EXPECT_ERROR(fill_halo(a, with({Boundary::even(), Boundary::even(), Boundary::even()})), "3 boundaries", "2 axes");
  EXPECT_ERROR(fill_halo(a, with({Boundary::odd()})), "uint32 cannot be negated");
  EXPECT_ERROR(fill_halo(a, with({Boundary::constant(0.5)})), "uint32 cannot hold the constant 0.5");
  EXPECT_ERROR(accumulate_halo(zeros<bool, 2>({8, 8}, a.sharding(), Ghosts(1))),
               "accumulate_halo: bool cannot be added");
  EXPECT_ERROR(accumulate_halo({a, a}), "array 1 is given twice");
  EXPECT_ERROR(fill_halo(std::vector<AnyArray>()), "no arrays");
}

}  // namespace kshard::test
