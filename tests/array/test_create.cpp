#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

struct FlatIndex3 {
  Shape<3> shape;

  KOKKOS_FUNCTION Index operator()(Index i, Index j, Index k) const { return (i * shape[1] + j) * shape[2] + k; }
};

void number_on_device(const Box<3>& box, const ShardView<double, 3>& shard, const Shape<3>& shape) {
  const FlatIndex3 number{shape};
  for_each(
      "number", box, KOKKOS_LAMBDA(Index i, Index j, Index k) {
        shard(i - box.lo[0], j - box.lo[1], k - box.lo[2]) = static_cast<double>(number(i, j, k));
      });
}

struct Particle {
  float position[3];
  char kind;
};

struct MakeParticle {
  KOKKOS_FUNCTION Particle operator()(Index i) const { return {{static_cast<float>(i), 0, 0}, 'p'}; }
};

CellValue everywhere(Index value) {
  return [value](const Dims&) { return value; };
}

}  // namespace

TEST(Create, ConstantsFillTheGhostsToo) {
  in_both_styles([] {
    const Sharding s = partitioned(plane());
    EXPECT_TRUE(has_cells(zeros<double, 3>({7, 5, 9}, s, Ghosts(1)), everywhere(0)));
    EXPECT_TRUE(has_cells(ones<Kokkos::complex<float>, 2>({2, 1}, s, Ghosts(2, 0)), everywhere(1)));
    const auto a = full<std::uint8_t, 5>({3, 4, 2, 1, 3}, s, 9, Ghosts(1));
    EXPECT_TRUE(has_cells(a, everywhere(9)));
    EXPECT_TRUE(has_cells(zeros_like(a), everywhere(0)));
    fill(a, 4);
    EXPECT_TRUE(has_cells(a, everywhere(4)));
  });
}

TEST(Create, FunctionsAndCallbacksGiveTheSameOnAnySharding) {
  Dice dice;
  in_both_styles([&] {
    for (int i = 0; i < 20; ++i) {
      const Shape<3> shape = i == 0 ? Shape<3>{7, 5, 9} : dice.shape(3).as_shape<3>();
      const Sharding s = i == 0 ? partitioned(plane()) : Sharding(plane(), dice.partition(plane().grid(), shape));
      const Ghosts ghosts(dice.widths(3, 2));
      int calls = 0;
      const auto on_device = [&](const Box<3>& box, const ShardView<double, 3>& shard) {
        ++calls;
        number_on_device(box, shard, shape);
      };
      const auto on_host = [&](const Box<3>& box, const HostShardView<int, 3>& shard) {
        ++calls;
        for_each_index({box.lo, box.hi}, [&](const Dims& at) {
          shard(at[0] - box.lo[0], at[1] - box.lo[1], at[2] - box.lo[2]) = static_cast<int>(flat(at, shape));
        });
      };
      EXPECT_TRUE(is_arange(arange<Kokkos::complex<double>, 3>(shape, s, ghosts)));
      EXPECT_TRUE(is_arange(from_function<float, 3>(shape, s, FlatIndex3{shape}, ghosts)));
      EXPECT_TRUE(is_arange(from_callback<double, 3>(shape, s, on_device, ghosts)));
      EXPECT_TRUE(is_arange(from_host_callback<int, 3>(shape, s, on_host, ghosts)));
      EXPECT_EQ(calls, 2);
    }
  });
}

TEST(Create, AllocatesOnlyTheShard) {
  Array<double, 2> a;
  const KokkosEvents events = kokkos_events_of([&] { a = arange<double, 2>({840, 840}, partitioned(plane())); });
  EXPECT_EQ(events.allocations, std::vector<std::string>{"kshard::array"});
  EXPECT_NEAR(static_cast<double>(events.allocated_bytes), 840.0 * 840 * 8 / world_size(), 300000);
}

TEST(Create, AnEmptyArrayMayHaveHugeExtents) {
  const auto nothing = zeros<float, 3>({0, Index{1} << 40, Index{1} << 40}, partitioned(line()));
  EXPECT_EQ(nothing.size(), 0);
  EXPECT_EQ(nothing.box().hi[2], Index{1} << 40);
}

TEST(Create, DeviceArangeHoldsEachOwner) {
  const Mesh mesh = Mesh::zy(MPI_COMM_WORLD);
  const auto ranks = all_gather(device_arange(mesh));
  for_each_index(whole_of({mesh.size("z"), mesh.size("y")}),
                 [&](const Dims& at) { EXPECT_EQ(ranks(at[0], at[1]), at[1] * mesh.size("z") + at[0]); });
  EXPECT_EQ(device_arange(line()).shape(), (Shape<2>{world_size(), 1}));
  EXPECT_ERROR((device_arange<int, 1>(mesh)), "device_arange<int, 2>");
}

TEST(Create, AnyTriviallyCopyableTypeIsStoredAndMoved) {
  const auto particles = from_function<Particle, 1>({11}, partitioned(line()), MakeParticle());
  const std::vector<Particle> moved = values_of(roll(particles, 3, 0));
  EXPECT_EQ(moved[3].position[0], 0);
  EXPECT_EQ(moved[2].position[0], 10);
  EXPECT_EQ(moved[10].kind, 'p');
}

TEST(Create, ACallbackThatThrowsOnOneRankThrowsOnAll) {
  const int culprit = world_size() / 2;
  const auto callback = [&](const Box<2>&, const auto&) {
    if (world_rank() >= culprit) throw std::logic_error("no data for " + std::to_string(world_rank()));
  };
  const std::string message = "no data for " + std::to_string(culprit);
  EXPECT_ERROR((from_callback<float, 2>({8, 8}, partitioned(plane()), callback)), "from_callback", message);
  in_both_styles([&] {
    EXPECT_ERROR((from_host_callback<float, 2>({8, 8}, partitioned(plane()), callback)), message);
  });
}

TEST(Create, RefusesWhatCannotBeAnArray) {
  const Sharding s = partitioned(plane());
  EXPECT_ERROR((zeros<float, 2>({4, -4}, s)), "zeros: shape (4, -4) has a negative extent");
  EXPECT_ERROR((zeros<float, 1>({4}, s)), "zeros: spec P(x,y) has 2 entries");
  EXPECT_ERROR((empty<float, 2>({Index{1} << 32, Index{1} << 32}, s)), "overflows");
  EXPECT_ERROR((empty<double, 2>({Index{1} << 31, Index{1} << 31}, s)), "overflows", "bytes");
  EXPECT_ERROR((empty<float, 2>({4, 4}, s, Ghosts(Index{1} << 40))), "overflows");
  EXPECT_ERROR((ones<float, 2>({4, 4}, s, Ghosts(1, 1, 1))), "ones: Ghosts(1, 1, 1) has 3 widths");
}

TEST(Create, AShardThatCannotBeAllocatedIsAnErrorOnEveryRank) {
  constexpr Index huge = Index{1} << 46;
  EXPECT_ERROR((zeros<char, 1>({huge * world_size()}, partitioned(line()))), "zeros: cannot allocate 64.0 TiB");
  NEED_SEVERAL_RANKS();
  std::vector<Index> bounds(static_cast<std::size_t>(world_size()) + 1, huge);
  bounds[0] = bounds[1] = 0;
  EXPECT_ERROR((zeros<char, 1>({huge}, partitioned(line()).with_cuts(0, bounds))), "on rank 1: cannot allocate");
  EXPECT_TRUE(is_arange(arange<int, 1>({5}, partitioned(line()))));
}

TEST(Array, IsAShallowHandleWhoseViewsKeepTheStorageAlive) {
  auto a = arange<int, 2>({7, 8}, partitioned(plane()), Ghosts(2, 1));
  const Array<const int, 2> reader = a;
  const Array<int, 2> copy = reader.clone();
  fill(a, 5);
  EXPECT_TRUE(has_cells(reader.erased(), everywhere(5)));
  EXPECT_TRUE(is_arange(copy));
  EXPECT_EQ(copy.ghosts(), Ghosts(2, 1));

  const int before = a.local().use_count();
  const auto views = std::tuple(a.local(), a.interior(), a.global());
  EXPECT_EQ(a.local().use_count(), before + 3);
  EXPECT_EQ(static_cast<Index>(a.local().extent(0)), a.box().extent(0) + 4);
  EXPECT_EQ(static_cast<Index>(a.interior().extent(1)), a.box().extent(1));
  EXPECT_EQ(a.interior().data(), a.local().data() + 2 * a.local().extent(1) + 1);
}

TEST(Array, KnowsItsOwnersAndNames) {
  const auto a = empty<float, 2>({9, 7}, partitioned(plane())).with_names({"row", ""});
  for_each_index(whole_of(a.shape()), [&](const Dims& index) {
    EXPECT_TRUE(a.box(a.owner(index.as_shape<2>())).contains(index.as_shape<2>()));
  });
  EXPECT_EQ(a.box(), a.box(world_rank()));
  EXPECT_EQ(empty_like(a).names(), (AxisNames{"row", ""}));
  EXPECT_EQ(visualize(a), visualize(a.sharding(), a.shape()));
  EXPECT_ERROR(a.with_names({"n", "n"}), "two axes are named 'n'");
  EXPECT_ERROR((Array<float, 2>().shape()), "holds nothing");
  EXPECT_ERROR((Array<int, 2>{AnyArray(a)}), "float32 (9, 7)", "not an array of int32");
}

}  // namespace kshard::test
