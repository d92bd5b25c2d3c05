#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"

#include <kshard/array/gather.hpp>

namespace kshard::detail {
namespace {

void expect_root(std::string_view call, const Mesh& mesh, int root) {
  if (root < 0 || root >= mesh.size())
    fail("{}: the root is {}, but the ranks go from 0 to {}", call, root, mesh.size() - 1);
}

}  // namespace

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
  const Layout source = Layout::on_one_rank(shape, mesh.size(), root);
  CommSchedule schedule = plan_transfer({source, {}}, storage_of(array), identity_map(shape), mesh.rank());
  Transfer::of(mesh, std::move(schedule), {{view.type, span_of(view), array.state().memory}},
               {Space::host, Space::device})
      .run();
  return array;
}

}  // namespace kshard::detail
