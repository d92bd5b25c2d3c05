#include "comm/mesh_state.hpp"
#include "comm/settings.hpp"
#include "core/dispatch.hpp"
#include "core/strided.hpp"
#include "support/ranks.hpp"
#include "vendor/device.hpp"

#include <cstring>

namespace kshard::test {
namespace {

void encode(Index value, const ElementType& type, std::byte* element) {
  if (type.scalar == Scalar::opaque) {
    auto state = static_cast<std::uint64_t>(value);
    for (Index i = 0; i < type.bytes; ++i) {
      state *= 0x9E3779B97F4A7C15U;  // mixes, and leaves 0 as zero bytes
      element[i] = static_cast<std::byte>(state >> 56U);
    }
    return;
  }
  detail::dispatch(type.scalar, [&](auto tag) {
    const auto number = detail::Convert<typename decltype(tag)::Type>()(value);
    std::memcpy(element, &number, sizeof number);
  });
}

Region storage_region(const AnyArray& array) { return grown(array.box(), array.state().ghosts); }

detail::Strided on_host(std::vector<std::byte>& bytes, const AnyArray& array) {
  const Dims& extents = array.state().storage.extents;
  bytes.resize(static_cast<std::size_t>(extents.size() * array.element_type().bytes));
  return detail::dense(bytes.data(), detail::Space::host, array.element_type(), extents);
}

/// Compares as numbers where the bytes may rightly differ, in the sign of a zero.
bool is_same(const ElementType& type, const std::byte* a, const std::byte* b) {
  if (type.scalar == Scalar::opaque) return std::equal(a, a + type.bytes, b);
  return detail::dispatch(type.scalar, [&](auto tag) {
    typename decltype(tag)::Type numbers[2];
    std::memcpy(static_cast<void*>(numbers), a, sizeof numbers[0]);
    std::memcpy(static_cast<void*>(numbers + 1), b, sizeof numbers[1]);
    return numbers[0] == numbers[1];
  });
}

}  // namespace

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

const Mesh& line() {
  static const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}});
  return mesh;
}

const Mesh& plane() {
  static const Mesh mesh = Mesh::xy(MPI_COMM_WORLD);
  return mesh;
}

Mesh cartesian_plane(bool x_is_periodic, bool y_is_periodic) {
  const int sizes[] = {plane().size("x"), plane().size("y")};
  const int periods[] = {x_is_periodic ? 1 : 0, y_is_periodic ? 1 : 0};
  MPI_Comm cart = MPI_COMM_NULL;
  PMPI_Cart_create(MPI_COMM_WORLD, 2, sizes, periods, 0, &cart);
  Mesh mesh = Mesh::from_cart(cart, {"x", "y"});
  PMPI_Comm_free(&cart);
  return mesh;
}

std::vector<Transport> transports() {
  if (!detail::on_gpu) return {Transport::mpi, Transport::shared_memory, Transport::staged, Transport::gpu_aware};
  if (detail::own_abilities().mpi_reads_gpu_memory) return {Transport::staged, Transport::gpu_aware};
  return {Transport::staged};
}

std::vector<std::vector<Mesh>> random_meshes(Dice& dice) {
  const Reordered reversed(-world_rank());
  std::vector<std::vector<Mesh>> groups;
  for (const Transport transport : transports()) {
    const Index tiny = Index{16} * dice.number(1, 20);
    groups.push_back({Mesh(MPI_COMM_WORLD, dice.axes(world_size()), {transport}),
                      Mesh(MPI_COMM_WORLD, dice.axes(world_size()), {transport, detail::on_gpu ? 8 * tiny : tiny}),
                      Mesh::zy(reversed.comm(), automatic, automatic, {transport, 1000})});
  }
  return groups;
}

ScopedTuning::ScopedTuning(bool as_gpu, const std::function<void(detail::Tuning&)>& change) {
  detail::Tuning tuning(ExecutionSpace(), as_gpu);
  if (change) change(tuning);
  context().set_tuning(tuning);
}

void in_both_styles(detail::FunctionRef<void()> f) {
  for (const bool as_gpu : {false, true}) {
    if (detail::on_gpu && !as_gpu) continue;
    SCOPED_TRACE(as_gpu ? "as on a GPU" : "as on a CPU");
    const ScopedTuning tuning(as_gpu);
    f();
  }
}

void in_every_launch(detail::FunctionRef<void()> f) {
  in_both_styles(f);
  SCOPED_TRACE("in short launches");
  const ScopedGpu gpu([](detail::Tuning& tuning) { tuning.cells_per_launch = 1500; });
  f();
}

Mesh on_another_instance(const Mesh& model) {
  static std::vector<std::shared_ptr<const ExecutionSpace>> instances;  // a context does not own a GPU's stream
  if (instances.empty()) Kokkos::push_finalize_hook([] { instances.clear(); });
  instances.push_back(detail::device::make_instance(ExecutionSpace()));
  Mesh mesh(model.comm(), model.grid().axes(), {model.transport()});
  detail::network_of(mesh).own_context = detail::Context::make(*instances.back());
  detail::network_of(mesh).context().set_tuning(context().tuning());
  return mesh;
}

Reordered::Reordered(int key) { MPI_Comm_split(MPI_COMM_WORLD, 0, key, &comm_); }
Reordered::~Reordered() { MPI_Comm_free(&comm_); }

ScopedVariable::ScopedVariable(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* const before = std::getenv(name_.c_str())) before_ = before;
  setenv(name_.c_str(), value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() { before_ ? setenv(name_.c_str(), before_->c_str(), 1) : unsetenv(name_.c_str()); }

void write_cells(const AnyArray& array, const CellValue& value) {
  std::vector<std::byte> bytes;
  const detail::Strided cells = on_host(bytes, array);
  std::byte* element = bytes.data();
  for_each_index(storage_region(array), [&](const Dims& index) {
    encode(value(index), cells.type, element);
    element += cells.type.bytes;
  });
  detail::copy(detail::queue_of(array.mesh()), array.state().storage, cells);
}

testing::AssertionResult has_cells(const AnyArray& array, const CellValue& value) {
  std::vector<std::byte> bytes;
  const detail::Strided cells = on_host(bytes, array);
  detail::copy(detail::queue_of(array.mesh()), cells, array.state().storage);
  std::vector<std::byte> expected(static_cast<std::size_t>(cells.type.bytes));
  const std::byte* element = bytes.data();
  testing::AssertionResult result = testing::AssertionSuccess();
  for_each_index(storage_region(array), [&](const Dims& index) {
    encode(value(index), cells.type, expected.data());
    if (result && !is_same(cells.type, element, expected.data())) {
      result = testing::AssertionFailure() << "cell " << index << " of " << to_string(array) << " with "
                                           << to_string(array.ghosts()) << " is not " << value(index);
    }
    element += cells.type.bytes;
  });
  return result;
}

CellValue owned(const AnyArray& array, CellValue value, Index in_ghosts) {
  return [box = array.box(), value = std::move(value), in_ghosts](const Dims& index) {
    return holds(box, index) ? value(index) : in_ghosts;
  };
}

CellValue numbered(const Dims& shape) {
  return [shape](const Dims& index) { return flat(index, shape); };
}

AnyArray random_array(Dice& dice, const std::vector<Mesh>& meshes, const ElementType& type, const Dims& shape) {
  const Mesh mesh = dice.one_of(meshes);
  const Sharding sharding(mesh, dice.partition(mesh.grid(), shape));
  const Ghosts ghosts = dice.ghosts(shape.rank(), dice.one_in(2) ? 0 : 2);
  AnyArray array = detail::allocate("random_array", type, shape, sharding, ghosts, detail::Zeroed::nothing);
  write_cells(array, [](const Dims&) { return unwritten; });
  return array;
}

}  // namespace kshard::test
