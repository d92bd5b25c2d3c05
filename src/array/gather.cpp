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

void move_once(const AnyArray& array, const Plan& plan, Route route, const Memory& source, const Memory& target) {
  const auto exchange = std::make_shared<Exchange>(array.mesh().state().network, plan,
                                                   std::vector<ElementType>{array.element_type()}, route);
  exchange->bind(0, source, target);
  exchange->run();
}

}  // namespace

Memory gather(const AnyArray& array, std::optional<int> root) {
  const std::string_view call = root ? "gather" : "all_gather";
  const Mesh& mesh = array.mesh();
  network_of(mesh).enter(call, "of", array, "to rank", root.value_or(0));
  expect_root(call, mesh, root.value_or(0));
  const Index bytes = bytes_of(array.shape(), array.element_type());
  const bool receives = !root || *root == mesh.rank();
  Memory whole = allocate_everywhere(call, mesh, Space::host, receives ? bytes : 0, bytes, "kshard::gather");

  const Layout target =
      root ? Layout::on_one_rank(array.shape(), mesh.size(), *root) : replicated(mesh).layout(array.shape());
  move_once(array, plan_reshard(storage_of(array), {target, {}}, mesh.rank()), {Space::device, Space::host},
            array.state().memory, whole);
  return whole;
}

AnyArray scatter(const Strided& view, int root, const Sharding& sharding, const Ghosts& ghosts) {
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
  unconverted_queue().synchronize(
      WaitFor::other);  // a kernel may be writing the View, if it is pinned or managed memory
  const Layout source = Layout::on_one_rank(shape, mesh.size(), root);
  const Plan plan = plan_transfer({source, {}}, storage_of(array), identity_map(shape), mesh.rank());
  move_once(array, plan, {Space::host, Space::device}, span_of(view), array.state().memory);
  return array;
}

}  // namespace kshard::detail
