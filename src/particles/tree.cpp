#include "core/fail.hpp"
#include "particles/id_order.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/particles/migrate.hpp>
#include <kshard/particles/tree.hpp>

namespace kshard {
namespace detail::swarm {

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

}  // namespace detail::swarm

Sharding particles::by_rows(const Mesh& mesh) {
  SpecEntry all;
  for (const MeshAxis& axis : mesh.grid().axes()) all.names.push_back(axis.name);
  return {mesh, P(all)};
}

}  // namespace kshard
