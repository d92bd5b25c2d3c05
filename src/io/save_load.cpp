#include "array/gather.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "io/dataset_reader.hpp"
#include "io/dataset_writer.hpp"

#include <kshard/io/save_load.hpp>
#include <kshard/layout/detail/slabs.hpp>

namespace kshard::detail {
namespace {

constexpr int root = 0;

void expect_slab_bytes(std::string_view call, Index bytes) {
  if (bytes < 1 || bytes > (Index{128} << 20)) fail("{}: slab_bytes must be from 1 to 2^27, not {}", call, bytes);
}

/// Runs `f` on the root, and throws on every rank if it fails.
template <class F>
void on_root(std::string_view call, const Mesh& mesh, const F& f) {
  network_of(mesh).all().agree_with(root, call, f);
}

/// Calls `f(region, buffer)` for each slab of an array. Only the root's buffer holds anything.
template <class F>
void for_each_slab(std::string_view call, const AnyArray& array, Index slab_bytes, const F& f) {
  const Index element_bytes = array.element_type().bytes;
  const Slabs slabs(array.shape(), slab_bytes / element_bytes);
  const Index bytes = slabs.largest() * element_bytes;
  const Memory buffer = allocate_everywhere(call, array.mesh(), Space::host, array.mesh().rank() == root ? bytes : 0,
                                            bytes, "kshard::slab");
  for (Index slab = 0; slab < slabs.count(); ++slab) f(slabs[slab], buffer);
}

}  // namespace

void save(const std::string& path, const std::string& name, const AnyArray& array, const io::SaveOptions& options) {
  constexpr std::string_view call = "save";
  const Mesh& mesh = array.mesh();
  network_of(mesh).check([&] { return fmt::format("save of {} as '{}' in '{}'", to_string(array), name, path); });
  expect_slab_bytes(call, options.slab_bytes);

  const h5::Silence silence;
  std::optional<DatasetWriter> writer;
  on_root(call, mesh, [&] { writer.emplace(path, name, array.element_type(), array.shape()); });
  for_each_slab(call, array, options.slab_bytes, [&](const Region& slab, const Memory& buffer) {
    gather_region(array, slab, root, buffer);
    on_root(call, mesh, [&] { writer->write(slab, buffer.data()); });
  });
  on_root(call, mesh, [&] { writer->commit(); });
}

AnyArray load(const std::string& path, const std::string& name, const ElementType& type, int rank,
              const Sharding& sharding, const Ghosts& ghosts, const io::LoadOptions& options) {
  constexpr std::string_view call = "load";
  const Mesh& mesh = sharding.mesh();
  network_of(mesh).check([&] { return fmt::format("load of '{}' in '{}' with {} axes", name, path, rank); });
  expect_slab_bytes(call, options.slab_bytes);

  const h5::Silence silence;
  std::optional<DatasetReader> reader;
  Dims shape = Dims::filled(rank, 0);
  on_root(call, mesh, [&] { shape = reader.emplace(path, name, type, rank, options.allow_narrowing).shape(); });
  call_and_wait(MPI_Ibcast, &shape[0], rank, MPI_INT64_T, root, network_of(mesh).all().comm());
  AnyArray array = allocate(call, type, shape, sharding, ghosts, Zeroed::ghosts);
  for_each_slab(call, array, options.slab_bytes, [&](const Region& slab, const Memory& buffer) {
    on_root(call, mesh, [&] { reader->read(slab, buffer.data()); });
    scatter_region(array, slab, root, buffer);
  });
  // Another rank may go on to write the file itself.
  on_root(call, mesh, [&] { reader.reset(); });
  return array;
}

}  // namespace kshard::detail
