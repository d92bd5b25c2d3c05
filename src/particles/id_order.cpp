#include "core/fail.hpp"
#include "particles/id_order.hpp"

#include <kshard/array/detail/allocate.hpp>
#include <kshard/core/detail/box_loop.hpp>
#include <kshard/core/detail/fold.hpp>
#include <kshard/particles/files.hpp>

#include <numeric>

namespace kshard::detail::swarm {
namespace {

struct IdRange {
  Index least = std::numeric_limits<Index>::max();
  Index most = std::numeric_limits<Index>::min();
};

struct Widen {
  using Value = IdRange;
  IdRange identity;

  KOKKOS_FUNCTION static IdRange combine(const IdRange& a, const IdRange& b) {
    return {a.least < b.least ? a.least : b.least, a.most < b.most ? b.most : a.most};
  }
};

struct EachId {
  const Index* ids;

  KOKKOS_FUNCTION IdRange operator()(Index row) const { return {ids[row], ids[row]}; }
};

struct RepeatedId {
  const Index* ids;
  const Row* order;
  IdRange nothing;

  KOKKOS_FUNCTION IdRange operator()(Index i) const {
    const Index id = ids[order[i]];
    return i > 0 && id == ids[order[i - 1]] ? IdRange{id, id} : nothing;
  }
};

template <class F>
IdRange range_over(Index count, const F& f) {
  return fold(unconverted_queue(), "kshard::particles::id_range", Widen(), BoxLoop<1, F>({{0}, {count}}, f));
}

/// For each block but the last, the least id that a later one is to hold. It bisects all of them at once, so that the
/// shares are even however the ids are spread.
std::vector<Index> find_splitters(const Communicator& communicator, const Index* ids, const RowList& order,
                                  const Cuts& shares, const IdRange& range) {
  const auto count = static_cast<std::size_t>(communicator.size() - 1);
  std::vector<Index> lo(count, range.least);
  std::vector<Index> hi(count, range.most);
  std::vector<Index> middle(count);
  while (lo != hi) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t distance = static_cast<std::uint64_t>(hi[i]) - static_cast<std::uint64_t>(lo[i]);
      middle[i] = hi[i] - static_cast<Index>(distance / 2);
    }
    std::vector<Index> below = count_below(ids, order, middle);
    call_and_wait(MPI_Iallreduce, MPI_IN_PLACE, below.data(), communicator.size() - 1, MPI_INT64_T, MPI_SUM,
                  communicator.comm());
    for (std::size_t i = 0; i < count; ++i) {
      if (below[i] <= shares.end(static_cast<int>(i))) {
        lo[i] = middle[i];
      } else {
        hi[i] = middle[i] - 1;
      }
    }
  }
  return lo;
}

}  // namespace

IdOrder::IdOrder(std::string_view call, const Store& store) : call_(call), store_(store), total_(store.global_size()) {
  const Communicator& communicator = network_of(store.mesh()).all();
  const auto* const ids = store.ids().memory.as<Index>();
  const IdRange own = range_over(store.size(), EachId{ids});
  const IdRange range =
      total_ == 0 ? IdRange{0, 0} : IdRange{~communicator.largest(~own.least), communicator.largest(own.most)};
  leaving_ = sort_by_key(ids, store.size(), own.least, own.most);

  const Layout rows = particles::by_rows(store.mesh()).layout({total_});
  std::vector<Index> sent =
      count_below(ids, leaving_, find_splitters(communicator, ids, leaving_, rows.cuts(0), range));
  sent.push_back(store.size());
  std::adjacent_difference(sent.begin(), sent.end(), sent.begin());
  std::vector<int> owners(sent.size());
  for (int rank = 0; rank < communicator.size(); ++rank) owners[static_cast<std::size_t>(rows.block(rank, 0))] = rank;
  shipping_.emplace(store.mesh(), std::move(owners), std::move(sent));

  const Index count = shipping_->arrivals();
  if (communicator.largest(count) > max_rows) fail("{}: many particles have the same id", call);
  const Memory held = collect(store.ids());
  arrived_ = sort_by_key(held.as<Index>(), count, range.least, range.most);
  const IdRange repeated = range_over(count, RepeatedId{held.as<Index>(), arrived_.data(), {}});
  communicator.agree(call, [&] {
    store.expect_no_lost_write();
    if (repeated.least <= repeated.most) fail("several particles have the id {}", repeated.least);
  });
}

Memory IdOrder::collect(const Column& column) const {
  Cargo cargo{column.row_bytes(), {}, {}};
  network_of(store_.mesh()).all().agree(call_, [&] {
    cargo.source = Memory(Space::device, store_.size() * cargo.row_bytes, "kshard::particles::leaving");
    cargo.target = Memory(Space::device, shipping_->arrivals() * cargo.row_bytes, "kshard::particles::arrived");
  });
  gather_rows(cargo.source.data(), column.memory.data(), cargo.row_bytes, leaving_.data(), store_.size());
  shipping_->deliver({cargo}, 0);
  return cargo.target;
}

AnyArray IdOrder::arrange(const Column& column) const {
  const Memory rows = collect(column);
  AnyArray array = allocate(call_, column.type, cells_of(column, total_).extents, particles::by_rows(store_.mesh()), {},
                            Zeroed::nothing);
  gather_rows(array.state().interior.data, rows.data(), column.row_bytes(), arrived_.data(), arrived_.size());
  return array;
}

}  // namespace kshard::detail::swarm
