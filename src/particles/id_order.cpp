#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "particles/id_order.hpp"

#include <kshard/array/detail/allocate.hpp>
#include <kshard/array/detail/movement.hpp>
#include <kshard/particles/migrate.hpp>
#include <kshard/particles/tree.hpp>

namespace kshard::detail::swarm {
namespace {

/// The complement of the smallest id and the largest id, so that one maximum finds both.
struct IdRange {
  const Index* ids;

  KOKKOS_FUNCTION Values<Index, 2> operator()(Index row) const { return {~ids[row], ids[row]}; }
};

/// Whether an id is repeated, and the complement of the smallest such one.
struct RepeatedId {
  const Index* ids;
  const Row* order;

  KOKKOS_FUNCTION Values<Index, 2> operator()(Index i) const {
    const Index id = ids[order[i]];
    if (i > 0 && id == ids[order[i - 1]]) return {1, ~id};
    return {0, INT64_MIN};
  }
};

/// For each block but the last, the smallest id that a later one is to hold. It bisects all of them at once, so that
/// the shares are even however the ids are spread.
std::vector<Index> find_splitters(const Store& store, const RowList& order, const Cuts& shares, Index min_id,
                                  Index max_id) {
  const auto count = static_cast<std::size_t>(shares.blocks() - 1);
  std::vector<Index> lo(count, min_id);
  std::vector<Index> hi(count, max_id);
  std::vector<Index> middle(count);
  while (lo != hi) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t distance = static_cast<std::uint64_t>(hi[i]) - static_cast<std::uint64_t>(lo[i]);
      middle[i] = hi[i] - static_cast<Index>(distance / 2);
    }
    std::vector<Index> below = count_below(store.queue(), store.ids().memory.as<Index>(), order, middle);
    network_of(store.mesh()).all().sum(below.data(), shares.blocks() - 1);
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
  Queue& queue = store.queue();
  Values<Index, 2> range = largest_over(queue, "kshard::particles::id_range", store.size(), IdRange{ids});
  leaving_ = sort_by_key(queue, ids, store.size(), ~range[0], range[1]);
  communicator.largest(range.values, 2);
  const Index max_id = range[1];
  const Index min_id = total_ == 0 ? max_id : ~range[0];

  const Layout rows = particles::by_rows(store.mesh()).layout({total_});
  std::vector<Index> ends =
      count_below(queue, ids, leaving_, find_splitters(store, leaving_, rows.cuts(0), min_id, max_id));
  ends.push_back(store.size());
  std::vector<int> owners(ends.size());
  for (int rank = 0; rank < communicator.size(); ++rank) owners[static_cast<std::size_t>(rows.block(rank, 0))] = rank;
  distributor_.emplace(store.mesh(), owners, ends, 0);

  const Index count = distributor_->arrivals();
  if (communicator.largest(count) > max_rows) fail("{}: many particles have the same id", call);
  const Memory held = collect(store.ids());
  arrived_ = sort_by_key(queue, held.as<Index>(), count, min_id, max_id);
  const auto repeated =
      largest_over(queue, "kshard::particles::repeated_id", count, RepeatedId{held.as<Index>(), arrived_.data()});
  communicator.agree(call, [&] {
    store.expect_no_lost_write();
    if (repeated[0] > 0) fail("several particles have the id {}", ~repeated[1]);
  });
}

Memory IdOrder::collect(const Column& column) const {
  Field field{{Scalar::opaque, column.row_bytes()}, {}, {}};
  network_of(store_.mesh()).all().agree(call_, [&] {
    field.source = Memory(Space::device, store_.size() * field.type.bytes, "kshard::particles::leaving");
    field.target = Memory(Space::device, distributor_->arrivals() * field.type.bytes, "kshard::particles::arrived");
  });
  gather_rows(store_.queue(), field.source.data(), column.memory.data(), field.type.bytes, leaving_);
  distributor_->deliver({field});
  return field.target;
}

AnyArray IdOrder::arrange(const Column& column) const {
  const Memory rows = collect(column);
  AnyArray array = allocate(call_, column.type, cells_of(column, total_).extents, particles::by_rows(store_.mesh()), {},
                            Zeroed::nothing);
  gather_rows(store_.queue(), array.state().interior.data, rows.data(), column.row_bytes(), arrived_);
  return array;
}

Store assemble(const char* call, Store store, const std::vector<std::string>& names,
               FunctionRef<AnyArray(const std::string&)> array_of, ErrorCode code) {
  const Sharding rows = particles::by_rows(store.mesh());
  std::optional<Index> total;
  for (const std::string& name : names) {
    const AnyArray array = array_of(name);
    if (array.rank() > 2 || (total && array.shape()[0] != *total)) {
      fail(code, "{}: field '{}' has the shape {}, which is not a value or a row for each {}", call, name,
           to_string(array.shape()), total ? fmt::format("of {} particles", *total) : "particle");
    }
    const bool is_by_rows = array.mesh() == store.mesh() && equivalent(array.sharding(), rows, array.shape());
    const AnyArray own = is_by_rows ? array : move_to_new(resharding(array), rows);
    if (!std::exchange(total, array.shape()[0])) store.resize(call, own.box().shape()[0]);

    const Dims row = array.rank() == 2 ? Dims{array.shape()[1]} : Dims{};
    if (store.find(name) == nullptr) store.add(call, name, array.element_type(), row);
    const Column& column = store.column(call, name, array.element_type(), array.rank());
    if (column.row != row) fail(code, "{}: field '{}' has {} components, not {}", call, name, row[0], column.row[0]);
    if (store.size() > 0) copy(store.queue(), cells_of(column, store.size()), own.state().interior);
  }
  migrate(call, store, {});
  sort_by_cell(store);
  return store;
}

Tree to_tree(const Store& store) {
  const IdOrder order("to_tree", store);
  Tree tree;
  for (const Column& column : store.columns()) tree.set(column.name, order.arrange(column));
  return tree;
}

Store from_tree(const ElementType& real, const Tree& fields, const Dims& shape, const Sharding& sharding) {
  for (const char* name : {"position", "id"}) {
    if (!fields.is_leaf(name)) fail("from_tree: particles need an array '{}'", name);
  }
  const auto array_of = [&](const std::string& name) { return fields.at(name); };
  return assemble("from_tree", {"from_tree", real, shape, sharding}, fields.paths(), array_of,
                  ErrorCode::invalid_argument);
}

}  // namespace kshard::detail::swarm

kshard::Sharding kshard::particles::by_rows(const Mesh& mesh) {
  SpecEntry all;
  for (const MeshAxis& axis : mesh.grid().axes()) all.names.push_back(axis.name);
  return {mesh, P(all)};
}
