#include "comm/mesh_state.hpp"
#include "comm/vector_sum.hpp"
#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

/// A vector of each rank's own, which a kernel has yet to write.
template <class T>
Array<T, 1> own_vector(const Mesh& mesh, Index length, const std::function<T(Index)>& value) {
  std::vector<T> values;
  values.reserve(static_cast<std::size_t>(length));
  for (Index i = 0; i < length; ++i) values.push_back(value(i));
  const auto vector = zeros<T, 1>({length}, replicated(mesh));
  queue().upload(vector.erased().state().memory.data(), values.data(), length * Index{sizeof(T)});
  return vector;
}

template <class T>
std::vector<T> own_values(const Array<T, 1>& vector) {
  const auto host = to_host(vector);
  return {host.data(), host.data() + host.size()};
}

void all_reduce(const AnyArray& vector, const AxisList& axes) {
  all_reduce_sum(detail::network_of(vector.mesh()), axes, vector.state().memory, vector.element_type());
}

Index term(int rank, Index i) { return (Index{1} << rank % 40) * (i + 1); }

Index total_along(const Grid& grid, const AxisList& axes, Index i) {
  Index total = 0;
  for (int member = 0; member < grid.block_count(axes); ++member) {
    total += term(grid.with_block(world_rank(), axes, member), i);
  }
  return total;
}

void expect_sums(const Mesh& mesh, const AxisList& axes, Index length) {
  const Grid& grid = mesh.grid();
  const auto own_term = [](Index i) { return term(world_rank(), i); };
  std::vector<Index> expected;
  expected.reserve(static_cast<std::size_t>(length));
  for (Index i = 0; i < length; ++i) expected.push_back(total_along(grid, axes, i));
  const auto reduced = own_vector<Index>(mesh, length, own_term);
  all_reduce(reduced.erased(), axes);
  EXPECT_EQ(own_values(reduced), expected);

  const Index members = grid.block_count(axes);
  const auto bound = [&](int member) { return length * member * member / (members * members); };
  const auto scattered = own_vector<Index>(mesh, length, own_term);
  reduce_scatter_sum(detail::network_of(mesh), axes, scattered.erased().state().memory, element_type<Index>(), bound);
  const std::vector<Index> values = own_values(scattered);
  const int me = grid.block_of(world_rank(), axes);
  EXPECT_TRUE(std::equal(values.begin() + bound(me), values.begin() + bound(me + 1), expected.begin() + bound(me)));
}

}  // namespace

TEST(VectorSum, AddsAlongAnyAxesOnEveryTransport) {
  const ScopedGpu gpu;
  for (const Transport transport : transports()) {
    const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transport, 48});
    for (const AxisList& axes : {AxisList{0}, AxisList{1}, AxisList{1, 0}}) {
      for (const Index length : {0, 1, 5, 53}) {
        SCOPED_TRACE(to_string(transport) + ", length " + std::to_string(length));
        expect_sums(mesh, axes, length);
      }
    }
  }
}

TEST(VectorSum, GivesEveryRankTheSameBits) {
  for (const Transport transport : transports()) {
    const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport});
    const auto vector =
        own_vector<float>(mesh, 40, [](Index i) { return 1 / static_cast<float>(3 + i + world_rank()); });
    all_reduce(vector.erased(), {0});
    std::vector<float> of_rank_0 = own_values(vector);
    MPI_Bcast(of_rank_0.data(), 40, MPI_FLOAT, 0, MPI_COMM_WORLD);
    EXPECT_EQ(own_values(vector), of_rank_0);
  }
}

TEST(VectorSum, SendsTheFewestBytesInFewMessagesOfBoundedSize) {
  Index steps = 0;
  while (Index{1} << steps < world_size()) ++steps;
  for (const Transport transport : transports()) {
    const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport, Index{64} * world_size()});
    const auto counts_for = [&](Index length) {
      const auto vector = ones<double, 1>({length}, replicated(mesh));
      return mpi_calls_of([&] { all_reduce(vector.erased(), {0}); });
    };
    const MpiCounts of_many = counts_for(Index{40} * world_size());
    EXPECT_EQ(of_many.bytes_sent, Index{2} * 40 * (world_size() - 1) * 8);
    EXPECT_EQ(mesh.bytes_sent(), of_many.bytes_sent);
    EXPECT_EQ(mesh.bytes_received(), of_many.bytes_sent);
    EXPECT_LE(of_many.largest_send, 64 * world_size());
    EXPECT_EQ(of_many.all_reduces, 0);
    EXPECT_LE(counts_for(1).sends, steps);
    EXPECT_LE(counts_for(world_size()).sends, 4 * steps);
  }
}

TEST(VectorSum, AllocatesNothingOnceWarmAndWaitsOnlyForMessages) {
  NEED_SEVERAL_RANKS();
  const ScopedGpu gpu;
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    const Mesh mesh(MPI_COMM_WORLD, {{"x", automatic}}, {transport});
    const auto vector = ones<double, 1>({100}, replicated(mesh));
    all_reduce(vector.erased(), {0});
    const KokkosEvents events = kokkos_events_of([&] {
      all_reduce(vector.erased(), {0});
      queue().synchronize(detail::WaitFor::result);
    });
    EXPECT_EQ(events.allocations, std::vector<std::string>());
    EXPECT_EQ(events.fences, std::vector<std::string>());
    EXPECT_EQ(events.waits_for_results + events.waits_for_counts + events.other_waits, 1);
    EXPECT_EQ(events.kernels.empty(), transport != Transport::gpu_aware);
    EXPECT_TRUE(transport != Transport::staged || events.waits_for_messages == 1);
    EXPECT_EQ(own_values(vector), std::vector<double>(100, world_size() * world_size()));
  }
}

}  // namespace kshard::test
