#include "core/event.hpp"
#include "core/late_work.hpp"
#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

using detail::Queue;
using detail::Space;
using detail::WaitFor;

/// One number in device memory, and one in pinned memory.
struct Cell {
  detail::Memory device = queue().borrow(Space::device, sizeof(int));
  detail::Memory pinned = queue().borrow(Space::pinned, sizeof(int));

  Cell() {
    set(queue(), 1);
    queue().synchronize(WaitFor::other);
    seen() = 0;
  }

  void set(Queue& on, int value) const { on.upload(device.data(), &value, sizeof value); }
  void fetch(Queue& on) const { on.copy(pinned.data(), device.data(), sizeof(int)); }
  int& seen() const { return *pinned.as<int>(); }

  int read(Queue& on) const {
    fetch(on);
    on.synchronize(WaitFor::other);
    return seen();
  }
};

struct AddOne {
  GlobalView<double, 1> cells;

  KOKKOS_FUNCTION void operator()(Index i) const { cells(i) += 1; }
};

}  // namespace

TEST(Queues, AreOrderedByEvents) {
  const Cell cell;
  Queue& second = context().second_queue();
  cell.set(queue(), 2);
  detail::Event written;
  written.record(queue());
  second.wait_for(written);
  EXPECT_EQ(cell.read(second), 2);

  cell.set(second, 3);
  queue().wait_for(second);
  EXPECT_EQ(cell.read(queue()), 3);
}

TEST(Events, AreReachedInTheEndWithoutAWait) {
  const Cell cell;
  detail::Event fetched;
  EXPECT_TRUE(fetched.is_reached());
  cell.fetch(queue());
  fetched.record(queue());
  while (!fetched.is_reached()) {
  }
  EXPECT_EQ(cell.seen(), 1);
}

TEST(Contexts, AreSharedByTheMeshesOfAnInstance) {
  MeshOptions options;
  options.execution_space = line().execution_space();
  const Mesh mesh(MPI_COMM_WORLD, line().grid().axes(), options);
  EXPECT_EQ(mesh, line());
  EXPECT_EQ(&detail::queue_of(mesh), &queue());
  EXPECT_NE(on_another_instance(line()), line());
}

TEST(Contexts, KeepTheirOwnPools) {
  const ScopedGpu gpu;
  const Mesh other = on_another_instance(line());
  const auto allocate = [](const Mesh& mesh) { return empty<double, 1>({1000}, replicated(mesh)).local().data(); };
  const double* const first = allocate(other);
  EXPECT_NE(allocate(line()), first);
  EXPECT_EQ(allocate(other), first);
}

TEST(ForEach, WithoutAnInstanceIsOrderedWithEveryMesh) {
  const Mesh other = on_another_instance(line());
  const auto ones_there = ones<double, 1>({5}, replicated(other));
  const auto u = ones_there.clone();
  for_each("add", u.box(), AddOne{u.global()});
  EXPECT_EQ(sum(u), 10);
}

#if KOKKOS_VERSION >= 40000
TEST(Contexts, RunOnTheUsersInstance) {
  const auto instances = Kokkos::Experimental::partition_space(ExecutionSpace(), std::vector{1, 1});
  if (instances[1] == ExecutionSpace()) GTEST_SKIP() << "this backend has one instance";
  MeshOptions options;
  options.execution_space = instances[1];
  const Mesh mesh(MPI_COMM_WORLD, line().grid().axes(), options);
  EXPECT_TRUE(mesh.execution_space() == instances[1]);
  EXPECT_NE(mesh, line());
  const auto u = ones<double, 1>({5}, replicated(mesh));
  for_each("add", mesh.execution_space(), u.box(), AddOne{u.global()});
  EXPECT_EQ(sum(u), 10);
}
#endif

#if KSHARD_PROTECT_MEMORY
TEST(LateWork, ShowsAMissingWaitOfTheHost) {
  const Cell cell;
  cell.fetch(queue());
  EXPECT_EQ(cell.seen(), 0);
  queue().synchronize(WaitFor::other);
  EXPECT_EQ(cell.seen(), 1);
}

TEST(LateWork, ShowsAReadThatDoesNotWaitForTheWrite) {
  const Cell cell;
  cell.set(queue(), 2);
  EXPECT_EQ(cell.read(context().second_queue()), 1);
  EXPECT_EQ(cell.read(queue()), 2);
}

TEST(LateWork, ShowsAWriteThatDoesNotWaitForTheRead) {
  const Cell cell;
  cell.fetch(context().second_queue());
  cell.set(queue(), 2);
  queue().synchronize(WaitFor::other);
  context().second_queue().synchronize(WaitFor::other);
  EXPECT_EQ(cell.seen(), 2);
}

TEST(LateWork, RunsNoFurtherThanTheEventThatIsWaitedFor) {
  const Cell cell;
  cell.set(queue(), 2);
  detail::Event written;
  written.record(queue());
  cell.set(queue(), 3);
  context().second_queue().wait_for(written);
  EXPECT_EQ(cell.read(context().second_queue()), 2);
  EXPECT_EQ(cell.read(queue()), 3);
}

TEST(LateWork, ComesBeforeAUsersOwnKernel) {
  const auto u = ones<double, 1>({5}, replicated(line())).clone();
  Kokkos::parallel_for("add", 5, AddOne{u.global()});
  EXPECT_EQ(sum(u), 10);
}

TEST(LateWork, IsNotPutOffWhileAViewIsAdopted) {
  const Kokkos::View<double*> view("view", 5);
  const auto adopted = from_local(view, replicated(line()));
  reshard_into(adopted, ones<double, 1>({5}, replicated(line())));
  EXPECT_EQ(view(4), 1);
}
#endif

}  // namespace kshard::test
