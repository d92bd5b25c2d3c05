#include "core/fail.hpp"
#include "particles/id_order.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/particles/files.hpp>
#include <kshard/particles/migrate.hpp>

namespace kshard {
namespace detail::swarm {
namespace {

std::string path_in(const std::string& group, const std::string& name) {
  return group.empty() || group.back() == '/' ? group + name : group + '/' + name;
}

/// Makes a set of arrays that come one at a time, so that only one is held beside it.
class Assembly {
 public:
  Assembly(const char* call, const ElementType& real, const Dims& shape, const Sharding& sharding)
      : call_(call), store_(call, real, shape, sharding) {}

  void take(const std::string& name, const AnyArray& array) {
    if (array.rank() > 2 || (total_ && array.shape()[0] != *total_)) {
      fail("{}: field '{}' has the shape {}, which is not a value or a row for each {}", call_, name,
           to_string(array.shape()), total_ ? fmt::format("of {} particles", *total_) : "particle");
    }
    const Sharding rows = particles::by_rows(store_.mesh());
    const bool is_by_rows = array.mesh() == store_.mesh() && equivalent(array.sharding(), rows, array.shape());
    const AnyArray own = is_by_rows ? array : move_to_new(resharding(array), rows);
    if (!std::exchange(total_, array.shape()[0])) store_.resize(call_, own.box().shape()[0]);

    const Dims row = array.rank() == 2 ? Dims{array.shape()[1]} : Dims{};
    if (store_.find(name) == nullptr) store_.add(call_, name, array.element_type(), row);
    const Column& column = store_.column(call_, name, array.element_type(), array.rank());
    if (column.row != row) fail("{}: field '{}' has {} components, not {}", call_, name, row[0], column.row[0]);
    if (store_.size() > 0) copy(unconverted_queue(), cells_of(column, store_.size()), own.state().interior);
  }

  Store finish() {
    migrate(call_, store_, {});
    sort_by_cell(store_);
    return std::move(store_);
  }

 private:
  const char* call_;
  Store store_;
  std::optional<Index> total_;
};

}  // namespace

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
  Assembly assembly("from_tree", real, shape, sharding);
  for (const std::string& name : fields.paths()) assembly.take(name, fields.at(name));
  return assembly.finish();
}

void save(io::File& file, const std::string& group, const Store& store, const io::SaveOptions& options) {
  std::vector<std::string> names;
  for (const Column& column : store.columns()) {
    if (column.type.scalar == Scalar::opaque) fail("particles::save: field '{}' does not hold numbers", column.name);
    names.push_back(column.name);
  }
  if (options.reverse_axes || options.chunks) fail("particles::save: fields take neither reverse_axes nor chunks");
  const IdOrder order("particles::save", store);
  const Dims& shape = store.layout().shape();
  file.transaction([&] {
    for (const Column& column : store.columns()) file.save(path_in(group, column.name), order.arrange(column), options);
    file.set_attributes(group.empty() ? "/" : group,
                        {{"fields", names}, {"nodes", std::vector<Index>(shape.begin(), shape.end())}});
  });
}

Store load(const ElementType& real, const io::File& file, const std::string& group, const Sharding& sharding,
           const io::LoadOptions& options) {
  const char* const call = "particles::load";
  if (options.reverse_axes || options.step || options.box) fail("{}: fields take no reverse_axes, step or box", call);
  const io::Attributes attributes = file.attributes(group.empty() ? "/" : group);
  if (attributes.count("fields") == 0 || attributes.count("nodes") == 0) {
    fail("{}: '{}' holds no particles, as it lacks the attribute 'fields' or 'nodes'", call, group);
  }
  const std::vector<Index> nodes = in_call(call, [&] { return attributes.at("nodes").integers(); });
  if (nodes.size() != 3) fail("{}: the attribute 'nodes' of '{}' has {} numbers, not 3", call, group, nodes.size());

  Assembly assembly(call, real, {nodes[0], nodes[1], nodes[2]}, sharding);
  const auto take = [&](const std::string& name, std::optional<ElementType> type) {
    const io::DatasetInfo info = file.info(path_in(group, name));
    if (!info.type || info.shape.empty() || info.shape.size() > 2) fail("{}: {} is no field", call, to_string(info));
    assembly.take(name, file.load(info.name, type.value_or(*info.type), static_cast<int>(info.shape.size()),
                                  particles::by_rows(sharding.mesh()), {}, options));
  };
  take("id", element_type<Index>());
  take("position", real);
  for (const std::string& name : in_call(call, [&] { return attributes.at("fields").texts(); })) {
    if (name != "id" && name != "position") take(name, std::nullopt);
  }
  return assembly.finish();
}

}  // namespace detail::swarm

Sharding particles::by_rows(const Mesh& mesh) {
  SpecEntry all;
  for (const MeshAxis& axis : mesh.grid().axes()) all.names.push_back(axis.name);
  return {mesh, P(all)};
}

}  // namespace kshard
