#include "support/probes.hpp"
#include "support/ranks.hpp"

#include <set>

namespace kshard::test {
namespace {

/// Makes a numbered source for each case, on random meshes of every transport and with elements of random size.
void for_random_sources(int cases, const std::function<void(Dice&, const std::vector<Mesh>&, const AnyArray&)>& f) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    SCOPED_TRACE(to_string(meshes.front().transport()));
    for (int i = 0; i < cases; ++i) {
      const ElementType type{Scalar::opaque, dice.one_of<Index>({1, 2, 3, 4, 8, 12, 16, 40})};
      const AnyArray source = random_array(dice, meshes, type, dice.shape(dice.number(1, 5)));
      write_cells(source, owned(source, numbered(source.shape()), -1));
      SCOPED_TRACE(to_string(source));
      f(dice, meshes, source);
    }
  }
}

/// A random slice, as subscripts and as the indices that they select of each axis.
struct Selection {
  Selection(Dice& dice, const Dims& from) {
    for (int d = 0; d < from.rank(); ++d) {
      const int n = static_cast<int>(from[d]);
      std::vector<Index>& list = indices.emplace_back();
      if (n > 0 && dice.one_in(4) && (shape.rank() > 0 || d + 1 < from.rank())) {
        list.push_back(dice.number(0, n - 1));
        subscripts.emplace_back(list[0] - (dice.one_in(2) ? n : 0));
        continue;
      }
      const int lo = dice.number(0, n / 2);
      const int hi = dice.number(n / 2, n);
      const int step = dice.one_of<int>({1, 1, 2, 3, -1, -2});
      for (int i = step > 0 ? lo : hi - 1; i >= lo && i < hi; i += step) list.push_back(i);
      subscripts.emplace_back(step > 0 ? Range(lo, hi, step) : Range(hi - 1 - n, lo - 1 - n, step));
      shape.push_back(static_cast<Index>(list.size()));
    }
  }

  Dims in_whole(const Dims& in_part) const {
    Dims index;
    int kept = 0;
    for (std::size_t d = 0; d < indices.size(); ++d) {
      index.push_back(
          indices[d][std::holds_alternative<Range>(subscripts[d]) ? static_cast<std::size_t>(in_part[kept++]) : 0]);
    }
    return index;
  }

  std::vector<Subscript> subscripts;
  std::vector<std::vector<Index>> indices;
  Dims shape;
};

}  // namespace

TEST(Reshard, IsExactBetweenAnyShardingsAndReceivesNoMoreThanTheShard) {
  for_random_sources(40, [](Dice& dice, const std::vector<Mesh>& meshes, const AnyArray& source) {
    const AnyArray target = random_array(dice, meshes, source.element_type(), source.shape());
    const Cost cost = detail::reshard_cost(source, target.sharding(), target.ghosts());
    const Index sent = source.mesh().bytes_sent();
    const Index received = source.mesh().bytes_received();
    detail::move_into(target, detail::resharding(source));
    EXPECT_TRUE(has_cells(target, owned(target, numbered(source.shape()))));
    EXPECT_EQ(source.mesh().bytes_sent() - sent, cost.bytes_out);
    EXPECT_EQ(source.mesh().bytes_received() - received, cost.bytes_in);
    EXPECT_EQ(cost.bytes_in + cost.bytes_local, target.box().shape().size() * source.element_type().bytes);
  });
}

TEST(Transpose, IsExactForAnyPermutation) {
  for_random_sources(25, [](Dice& dice, const std::vector<Mesh>& meshes, const AnyArray& source) {
    const std::vector<int> order = dice.permutation(source.rank());
    Dims shape;
    for (const int d : order) shape.push_back(source.shape()[d]);
    const AnyArray target = random_array(dice, meshes, source.element_type(), shape);
    detail::move_into(target, detail::transposing(source, {order.begin(), order.end()}));
    EXPECT_TRUE(has_cells(target, owned(target, [&](const Dims& index) {
                            Dims from = index;
                            for (int d = 0; d < index.rank(); ++d) from[order[static_cast<std::size_t>(d)]] = index[d];
                            return flat(from, source.shape());
                          })));
  });
}

TEST(Roll, IsExactForAnyShiftsAlsoInPlace) {
  for_random_sources(20, [](Dice& dice, const std::vector<Mesh>& meshes, const AnyArray& source) {
    const Dims& shape = source.shape();
    Dims shifts;
    for (int d = 0; d < shape.rank(); ++d) shifts.push_back(dice.number(-70, 70));
    const bool in_place = dice.one_in(3);
    const AnyArray target = in_place ? source : random_array(dice, meshes, source.element_type(), shape);
    detail::move_into(target, detail::rolling(source, shifts));
    const auto rolled = [&](Dims index) {
      for (int d = 0; d < shape.rank(); ++d) index[d] = (index[d] - shifts[d] + 70 * shape[d]) % shape[d];
      return flat(index, shape);
    };
    EXPECT_TRUE(has_cells(target, owned(target, rolled, in_place ? -1 : unwritten)));
  });
}

TEST(Slice, IsExactOutOfAnArrayAndBackIntoAnother) {
  for_random_sources(25, [](Dice& dice, const std::vector<Mesh>& meshes, const AnyArray& source) {
    const Selection selection(dice, source.shape());
    const auto origin = [&](const Dims& index) { return flat(selection.in_whole(index), source.shape()); };
    const AnyArray part = random_array(dice, meshes, source.element_type(), selection.shape);
    detail::move_into(part, detail::slicing(source, selection.subscripts));
    EXPECT_TRUE(has_cells(part, owned(part, origin)));

    std::set<Index> selected;
    for_each_index(whole_of(selection.shape), [&](const Dims& index) { selected.insert(origin(index)); });
    const AnyArray target = random_array(dice, meshes, source.element_type(), source.shape());
    detail::move_into(target, detail::assigning(target, selection.subscripts, part));
    EXPECT_TRUE(has_cells(target, owned(target, [&](const Dims& index) {
                            return selected.count(flat(index, source.shape())) > 0 ? flat(index, source.shape())
                                                                                   : unwritten;
                          })));
  });
}

TEST(Reshard, IsExactOverManyFullMessagesInBoundedMemory) {
  for (const Transport transport : transports()) {
    const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport, 100000});
    const auto rows = arange<int, 2>({701, 1103}, {mesh, P("x")}, Ghosts(1));
    const Sharding columns(mesh, P(none, "x"));
    EXPECT_LE(reshard_cost(rows, columns).workspace_bytes, (transport == Transport::staged ? 16 : 8) * 100000);
    EXPECT_TRUE(is_arange(reshard(rows, columns)));
    EXPECT_TRUE(is_arange(transpose(transpose(rows, {1, 0}, rows.sharding()), {1, 0}, rows.sharding())));
  }
}

TEST(Reshard, AnAllGatherSendsEachPeerOneMessage) {
  const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {Transport::staged});
  const auto a = arange<double, 2>({world_size(), 3}, partitioned(mesh));
  const MpiCounts counts = mpi_calls_of([&] { EXPECT_TRUE(is_arange(reshard(a, replicated(mesh)))); });
  EXPECT_EQ(counts.sends, world_size() - 1);
  EXPECT_EQ(counts.bytes_sent, (world_size() - 1) * 3 * 8);
}

TEST(Movement, ResultsInheritShardingAndNames) {
  const auto a = arange<int, 3>({6, 5, 4}, partitioned(plane())).with_names({"a", "b", "c"});
  const Index sent = plane().bytes_sent();
  const auto turned = transpose(a, {"c", 0, -2});
  EXPECT_EQ(plane().bytes_sent(), sent);
  EXPECT_EQ(turned.sharding().spec(), P(none, "x", "y"));
  EXPECT_EQ(turned.names(), (AxisNames{"c", "a", "b"}));
  EXPECT_EQ(transpose(a).shape(), (Shape<3>{4, 5, 6}));

  const Array<int, 2> part = slice(a, -1, Range(none, none, -2), Range(1, 99));
  EXPECT_EQ(part.sharding().spec(), P("y"));
  EXPECT_EQ(part.names(), (AxisNames{"b", "c"}));
  EXPECT_EQ(values_of(part), (std::vector{117, 118, 119, 109, 110, 111, 101, 102, 103}));
  EXPECT_EQ(values_of(slice(roll(a, 1, "c"), 0, 0)), (std::vector{3, 0, 1, 2}));
  EXPECT_EQ(values_of(slice(roll(a, {1, 0, -1}), 1, 0, whole)), (std::vector{1, 2, 3, 0}));
}

TEST(Movement, ElementsAndSlicesCanBeSet) {
  in_both_styles([] {
    const auto a = zeros<double, 2>({3, 5}, {plane(), P(none, "y")}, Ghosts(1));
    fill_slice(a, 2, whole, Range(4, none, -3));
    set_element(a, {-1, 0}, 7);
    assign_slice(a, arange<double, 1>({2}, partitioned(line())), Range(0, 2), 2);
    assign_slice(a, slice(a, 2, Range(0, 2)), 0, Range(3, 5));
    EXPECT_EQ(values_of(a), (std::vector<double>{0, 2, 0, 7, 2, 0, 2, 1, 0, 2, 7, 2, 0, 0, 2}));
    EXPECT_EQ(get_element(a, {2, 0}), 7);
    EXPECT_EQ(get_element(a, {-2, -3}), 1);
  });
}

TEST(Movement, StackJoinsAlongANewAxis) {
  const auto a = arange<int, 1>({3}, partitioned(line()));
  const auto b = full<int, 1>({3}, replicated(plane()), 9);
  EXPECT_EQ(values_of(stack({a, b})), (std::vector{0, 1, 2, 9, 9, 9}));
  const auto pairs = stack(std::vector{a, b}, -1);
  EXPECT_EQ(values_of(pairs), (std::vector{0, 9, 1, 9, 2, 9}));
  EXPECT_EQ(pairs.sharding().spec(), P("x"));
}

TEST(Movement, NamesWhatIsWrong) {
  const auto a = zeros<float, 2>({4, 6}, partitioned(plane()));
  const auto b = zeros<float, 2>({6, 4}, partitioned(plane()));
  EXPECT_ERROR(reshard_into(b, a), "reshard: the result has shape (4, 6), but the target has (6, 4)");
  EXPECT_ERROR(transpose(a, {0, 0}), "transpose: axis 0 is given twice");
  EXPECT_ERROR(transpose(a, {1}), "1 axes are given");
  EXPECT_ERROR(roll(a, 1, 2), "roll: shape (4, 6) has no axis 2");
  EXPECT_ERROR(roll(a, 1, "time"), "no axis is named 'time'");
  EXPECT_ERROR(slice(a, 4), "slice: index 4 lies outside axis 0");
  EXPECT_ERROR(slice(a, Range(0, 4, 0)), "step");
  EXPECT_ERROR(assign_slice(a, b, Range(0, 2)), "the slice has shape (2, 6), but the source has (6, 4)");
  EXPECT_ERROR(get_element(a, {0, 6}), "get_element: index 6");
  EXPECT_ERROR(stack({a, b}), "stack: shapes (4, 6) and (6, 4) differ");
  EXPECT_ERROR(stack({a, a}, 3), "no axis 3");
  NEED_SEVERAL_RANKS();
  EXPECT_ERROR(reshard(a, replicated(Mesh::xy(MPI_COMM_SELF))), "different processes");
}

}  // namespace kshard::test
