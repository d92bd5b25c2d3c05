#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

Array<char, 1> array_of_bytes(Index bytes) { return empty<char, 1>({bytes}, replicated(line())); }

std::size_t allocations_on_a_gpu(const std::function<void()>& f) {
  const ScopedGpu gpu;
  return kokkos_events_of(f).allocations.size();
}

}  // namespace

TEST(Workspace, HasOneUserAtATimeAndIsReused) {
  detail::Memory first = queue().borrow(detail::Space::device, 1000);
  const detail::Memory second = queue().borrow(detail::Space::device, 1000);
  EXPECT_FALSE(first.overlaps(second));
  const std::byte* const address = first.data();
  first = {};
  EXPECT_EQ(queue().borrow(detail::Space::device, 1000).data(), address);
}

TEST(ArrayPool, GivesTheMemoryOfADeadArrayToOneOfNearlyItsSize) {
  const auto after_8000 = [](Index bytes) {
    return allocations_on_a_gpu([&] {
      for (const Index size : {Index{8000}, bytes, Index{8000}}) array_of_bytes(size);
    });
  };
  EXPECT_EQ(after_8000(8000), 1);
  EXPECT_EQ(after_8000(7200), 1);
  EXPECT_EQ(after_8000(8001), 2);
  EXPECT_EQ(after_8000(4000), 2);
}

TEST(ArrayPool, LeavesMemoryThatAViewStillHolds) {
  const ScopedGpu gpu;
  const auto view = full<int, 1>({1000}, replicated(line()), 7).local();
  const auto other = zeros<int, 1>({1000}, replicated(line()));
  EXPECT_NE(other.local().data(), view.data());
  EXPECT_EQ(sum(from_local(view, replicated(line()))), 7000);
}

TEST(ArrayPool, TakesBackTheBlockThatAnAssignmentReplaces) {
  const ScopedGpu gpu;
  release_unused_memory();
  detail::Memory memory = context().allocate(1000, "first");
  const std::byte* const first = memory.data();
  memory = context().allocate(1000, "second");
  EXPECT_NE(memory.data(), first);
  EXPECT_EQ(context().allocate(1000, "third").data(), first);
}

TEST(ArrayPool, HandsOutZerosWhereTheyAreAskedFor) {
  const ScopedGpu gpu;
  full<int, 1>({1000}, replicated(line()), 7, Ghosts(1));
  EXPECT_TRUE(is_arange(arange<int, 1>({1000}, replicated(line()), Ghosts(1))));
  EXPECT_FALSE(any(zeros<int, 1>({1002}, replicated(line()))));
}

TEST(ArrayPool, KeepsAtMostASixteenthOfTheDevice) {
  const auto twice = [](std::size_t arrays, Index bytes) {
    return allocations_on_a_gpu([&] {
      const ScopedGpu small_pool([](detail::Tuning& tuning) { tuning.array_pool_bytes = 2500; });
      for (int round = 0; round < 2; ++round) {
        std::vector<Array<char, 1>> alive(arrays);
        for (auto& array : alive) array = array_of_bytes(bytes);
      }
    });
  };
  EXPECT_EQ(twice(2, 1000), 2);
  EXPECT_EQ(twice(5, 1000), 8);
  EXPECT_EQ(twice(1, 2501), 2);
}

TEST(ArrayPool, IsEmptiedOnRequestAndBeforeAnAllocationFails) {
  const auto around = [](const std::function<void()>& f) {
    return allocations_on_a_gpu([&] {
      array_of_bytes(1000);
      f();
      array_of_bytes(1000);
    });
  };
  EXPECT_EQ(around([] {}), 1);
  EXPECT_EQ(around(release_unused_memory), 2);
  EXPECT_EQ(around([] { EXPECT_ERROR(context().allocate(Index{1} << 60, "huge"), "cannot allocate"); }), 2);
}

}  // namespace kshard::test
