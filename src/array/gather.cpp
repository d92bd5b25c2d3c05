#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"

#include <kshard/array/gather.hpp>
#include <kshard/layout/detail/slabs.hpp>

namespace kshard::detail {
namespace {

void expect_root(std::string_view call, const Mesh& mesh, int root) {
  if (root < 0 || root >= mesh.size())
    fail("{}: the root is {}, but the ranks go from 0 to {}", call, root, mesh.size() - 1);
}

}  // namespace

bool is_widely_replicated(const AnyArray& array) { return array.mesh().size() > 4 && is_replicated(array.layout()); }

void broadcast_into(const AnyArray& array, const Strided& cells, int root) {
  constexpr Index piece_bytes = Index{4} << 20;
  Queue& queue = queue_of(array);
  Network& network = network_of(array.mesh());
  const ElementType& type = array.element_type();
  const Slabs pieces(array.shape(), piece_bytes / type.bytes);
  const Memory buffer = queue.borrow(Space::host, pieces.largest() * type.bytes);
  for (Index number = 0; number < pieces.count(); ++number) {
    const Region region = pieces[number];
    const Strided piece = dense(buffer.data(), Space::host, type, region.shape());
    const Index bytes = bytes_of(piece.extents, type);
    if (array.mesh().rank() == root) copy(queue, piece, part_of(cells, region));
    network.all().broadcast(piece.data, bytes, root);
    (array.mesh().rank() == root ? network.bytes_sent : network.bytes_received) += bytes;
    copy(queue, part_of(array.state().interior, region), piece);
  }
}

Memory gather(const AnyArray& array, std::optional<int> root) {
  const std::string_view call = root ? "gather" : "all_gather";
  const ProfilingRegion region(call);
  const Mesh& mesh = array.mesh();
  network_of(mesh).enter(call, "of", array, "to rank", root.value_or(0));
  expect_root(call, mesh, root.value_or(0));
  const Index bytes = bytes_of(array.shape(), array.element_type());
  const bool receives = !root || *root == mesh.rank();
  Memory whole = allocate_everywhere(call, mesh, Space::host, receives ? bytes : 0, bytes, "kshard::gather");

  const Layout target =
      root ? Layout::on_one_rank(array.shape(), mesh.size(), *root) : replicated(mesh).layout(array.shape());
  Transfer::of(mesh, plan_reshard(storage_of(array), {target, {}}, mesh.rank()),
               {{array.element_type(), array.state().memory, whole}}, {Space::device, Space::host})
      .run();
  return whole;
}

AnyArray scatter(const Strided& view, int root, const Sharding& sharding, const Ghosts& ghosts) {
  const ProfilingRegion region("scatter");
  const Mesh& mesh = sharding.mesh();
  const Communicator& all = network_of(mesh).all();
  network_of(mesh).enter("scatter", "of rank", view.extents.rank(), "from rank", root);
  expect_root("scatter", mesh, root);
  all.agree("scatter", [&] {
    if (mesh.rank() == root && !is_dense(view)) fail("the View is padded or a part of a larger one; give a dense one");
  });
  Dims shape = view.extents;
  all.broadcast(&shape[0], shape.rank() * Index{sizeof(Index)}, root);
  AnyArray array = allocate("scatter", view.type, shape, sharding, ghosts, Zeroed::ghosts);
  // A kernel may be writing the View, if it is pinned or managed memory.
  if (mesh.rank() == root) queue_of(mesh).synchronize(WaitFor::other);
  if (is_widely_replicated(array)) {
    broadcast_into(array, dense(view.data, Space::host, view.type, shape), root);
    return array;
  }
  const Layout source = Layout::on_one_rank(shape, mesh.size(), root);
  CommSchedule schedule = plan_transfer({source, {}}, storage_of(array), identity_map(shape), mesh.rank());
  Transfer::of(mesh, std::move(schedule), {{view.type, span_of(view), array.state().memory}},
               {Space::host, Space::device})
      .run();
  return array;
}

}  // namespace kshard::detail
